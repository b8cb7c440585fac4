// The last hops, which every connection has: from a pod, past the policies on both sides, to a socket.
import { isolates, NetworkPolicies, type Pod } from '@coracle/api';
import { lines } from '../diagnosis.ts';
import { fetchSockets, formatSocket, listeningOn, type Sockets } from '../observe/sockets.ts';
import { labelOfObject } from '../subject.ts';
import type { Path } from './path.ts';
import { judgeSide, partyOf } from './policies.ts';
import type { Reader } from './reader.ts';

/** Where a connection really goes, once any Service has rewritten it. */
export interface Destination {
  readonly address: string;
  readonly port: number;
  readonly protocol: string;
  /** Absent if the address is no pod's. */
  readonly pod: Pod | undefined;
}

/** What a walk along a path needs. */
export interface Walk {
  readonly reader: Reader;
  readonly path: Path;
  /** Pods of one namespace. Empty if they are not known. */
  readonly sources: readonly Pod[];
}

/** As an address, it stands for the loopback of either IP version. */
export const LOCALHOST = 'localhost';

const MAX_PODS_ASKED = 20;
const MAX_SOCKETS_SHOWN = 10;

async function checkPolicies({ reader, path }: Walk, source: Pod, destination: Destination): Promise<void> {
  const { address, port, protocol, pod } = destination;
  const isWithOwnNode = source.spec.hostNetwork
    ? pod?.spec.nodeName === source.spec.nodeName
    : address === source.status.hostIP;
  if (isWithOwnNode || address === source.status.podIP || pod?.metadata.uid === source.metadata.uid) {
    for (const hop of ['egress policy', 'ingress policy'] as const)
      path.pass(hop, 'a pod may always talk with itself and its node');
    return;
  }
  const from = await partyOf(reader, source.status.podIP ?? '', source);
  const connection = { from, to: await partyOf(reader, address, pod), port, protocol };
  const sides = [
    ['egress policy', 'Egress', pod ? describePod(pod) : address, source],
    ['ingress policy', 'Ingress', describePod(source), pod],
  ] as const;
  for (const [hop, direction, other, own] of sides) {
    const verdict = await judgeSide(reader, connection, direction, other);
    if (verdict.state === 'denied') path.block(hop, { ...verdict.finding, pods: own && [own.metadata.name] });
    else if (verdict.state === 'unknown') path.skip(hop, verdict.detail);
    else path.pass(hop, verdict.detail);
  }
}

/** By its maker, so that what holds for all the pods of a workload is said once. */
function describePod(pod: Pod): string {
  const { namespace, generateName } = pod.metadata;
  return `${generateName ? `the pods ${generateName}*` : labelOfObject(pod)} in ${namespace}`;
}

async function checkSockets({ reader, path }: Walk, destinations: readonly Destination[]): Promise<void> {
  const pods = [...new Set(destinations.flatMap(({ pod }) => pod ?? []))];
  const asked = pods.slice(0, MAX_PODS_ASKED);
  const seen = new Map(
    await Promise.all(asked.map(async (pod) => [pod, await fetchSockets(reader.client, pod)] as const)),
  );
  for (const destination of destinations) {
    const { pod, address } = destination;
    const sockets = pod && seen.get(pod);
    if (sockets) checkSocket(path, pod, sockets, destination);
    else
      path.skip(
        'socket',
        pod ? `only ${MAX_PODS_ASKED} of ${pods.length} pods were asked` : `${address} is not a pod's address`,
      );
  }
}

function checkSocket(path: Path, pod: Pod, seen: Sockets, destination: Destination): void {
  const { address, port, protocol } = destination;
  const asSeenFrom = (podIP: string) => listeningOn({ ...pod, status: { ...pod.status, podIP } }, seen, port, protocol);
  const overIpv6 = address === LOCALHOST ? asSeenFrom('::1') : undefined;
  const listening =
    overIpv6?.state === 'listening' ? overIpv6 : asSeenFrom(address === LOCALHOST ? '127.0.0.1' : address);
  const rows = ('sockets' in seen ? seen.sockets : []).slice(0, MAX_SOCKETS_SHOWN).map(formatSocket);
  const refuse = (reason: string, message: string) =>
    path.block('socket', { reason, message, pods: [pod.metadata.name], evidence: lines('It listens on', rows) });

  if (listening.state === 'listening') path.pass('socket', formatSocket(listening.socket));
  else if (listening.state === 'unknown') path.skip('socket', listening.reason);
  else if (listening.state === 'closed') refuse('NotListening', `Nothing in the pod listens on ${port}/${protocol}.`);
  else
    refuse(
      'BoundElsewhere',
      `The pod has ${port}/${protocol} open, but not on ${address === pod.status.podIP ? 'its own address' : address}. Make it listen on 0.0.0.0.`,
    );
}

/** From each source to every destination that `isFor` it. */
export async function arrive<T extends Destination>(
  walk: Walk,
  destinations: readonly T[],
  isFor: (source: Pod, destination: T) => boolean = () => true,
): Promise<void> {
  const { sources } = walk;
  for (const source of sources) {
    for (const destination of destinations)
      if (isFor(source, destination)) await checkPolicies(walk, source, destination);
  }
  if (sources.length === 0) await checkOpenToAll(walk, destinations);
  const reached = destinations.filter((each) => sources.length === 0 || sources.some((source) => isFor(source, each)));
  await checkSockets(walk, reached);
}

/** Where the source is not known, only a pod that no policy selects is sure to let it in. */
async function checkOpenToAll({ reader, path }: Walk, destinations: readonly Destination[]): Promise<void> {
  for (const pod of destinations.flatMap(({ pod }) => pod ?? [])) {
    const policies = await reader.list(NetworkPolicies, pod.metadata.namespace);
    if (policies && !policies.some((policy) => isolates(policy, pod, 'Ingress')))
      path.pass('ingress policy', 'none selects the pod');
    else path.skip('ingress policy', policies ? "the proxy's pods are not known" : 'you may not list NetworkPolicies');
  }
}
