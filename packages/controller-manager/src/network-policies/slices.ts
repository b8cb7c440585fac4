// Lays a peer group's addresses out in EndpointSlices.
import {
  type Draft,
  type EndpointSlice,
  PEERS_LABEL,
  PEERS_NAMESPACE,
  type PeerGroup,
  type Pod,
  parseIpv4,
} from '@coracle/api';
import { MANAGED_BY } from '../endpoints/slice-plan.ts';

/** On average. A slice may have 1,000. */
const ADDRESSES_PER_SLICE = 250;

export interface Member {
  readonly address: string;
  /** In the group of a named port. */
  readonly port?: number | undefined;
  /** The cluster's DNS has none. */
  readonly pod?: Pod;
}

/** An address keeps its slice as others come and go, until the group doubles or halves. So one change is one write. */
export function slicesOf({ id, ...definition }: PeerGroup, members: readonly Member[]): Draft<EndpointSlice>[] {
  const bits = Math.max(Math.ceil(Math.log2(members.length / ADDRESSES_PER_SLICE)), 0);
  const parts = new Map<string, { port: number | undefined; members: Member[] }>();
  for (const member of members) {
    const { address, port } = member;
    // Nodes hand out the same few last bytes, so the bits are stirred first.
    const bucket = (Math.imul(parseIpv4(address) ?? 0, 0x9e3779b1) >>> 16) % 2 ** bits;
    const name = `peers-${id}-${port ?? 0}-${bucket}`;
    const part = parts.get(name) ?? { port, members: [] };
    parts.set(name, part);
    part.members.push(member);
  }
  const labels = { [PEERS_LABEL]: id, [MANAGED_BY]: 'networkpolicy.coracle.dev' };
  const annotations = { [PEERS_LABEL]: JSON.stringify(definition).slice(0, 1000) };
  return Array.from(parts, ([name, { port, members }]) => ({
    metadata: { namespace: PEERS_NAMESPACE, name, labels, annotations },
    addressType: 'IPv4',
    ports: port ? [{ name: '', port, protocol: definition.port?.protocol }] : [],
    endpoints: members.sort((a, b) => (sortKey(a) < sortKey(b) ? -1 : 1)).map(endpointOf),
  }));
}

/** Two pods may show one address for a moment. */
const sortKey = ({ address, pod }: Member) => `${address} ${pod?.metadata.uid}`;

/** By the uid, a node can tell that the address has gone to another of its pods. */
function endpointOf({ address, pod }: Member) {
  return { addresses: [address], ...(pod && { nodeName: pod.spec.nodeName, targetRef: { uid: pod.metadata.uid } }) };
}
