// A node enforces the NetworkPolicies of its own pods, but may not read other nodes' pods. So a controller finds the
// pods that each selector means, and lists their addresses in EndpointSlices, which every node reads anyway.
import { createHash } from 'node:crypto';
import type { EndpointSlice, LabelSelector, NetworkPolicy, NetworkPolicyPeer } from '../objects/kinds.generated.ts';
import { rulesInForce } from './network-policy.ts';

/** Only an administrator can write here, so a node can trust what it reads. */
export const PEERS_NAMESPACE = 'kube-system';
/** Its value is the group's id. */
export const PEERS_LABEL = 'coracle.dev/peer-group';
/** Stands in a group for the cluster's DNS, whose address each node knows for itself. */
export const DNS_STAND_IN = '192.0.2.53';

/** Some pods, as policies name them. All the policies that name them alike share one group. */
export interface PeerGroup {
  readonly id: string;
  /** Either this, or those that the selector picks. */
  readonly namespace?: string | undefined;
  readonly namespaceSelector?: LabelSelector | undefined;
  readonly podSelector: LabelSelector;
  /** If set, the group is the pods that have a port of this name, each with its number. */
  readonly port?: { readonly name: string; readonly protocol: string };
}

function group(parts: Omit<PeerGroup, 'id'>): PeerGroup {
  return { id: createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 32), ...parts };
}

export function groupOfPeer(
  { metadata }: NetworkPolicy,
  { namespaceSelector, podSelector = {} }: NetworkPolicyPeer,
): PeerGroup {
  return group(namespaceSelector ? { namespaceSelector, podSelector } : { namespace: metadata.namespace, podSelector });
}

export function groupOfPort(name: string, protocol = 'TCP'): PeerGroup {
  return group({ namespaceSelector: {}, podSelector: {}, port: { name, protocol } });
}

/** Those that a node needs for this policy. For ingress, it finds a named port on its own pod. */
export function peerGroupsOf(policy: NetworkPolicy): PeerGroup[] {
  const egress = rulesInForce(policy, 'Egress');
  const peers = [...rulesInForce(policy, 'Ingress'), ...egress].flatMap((rule) => rule.peers);
  const ports = egress.flatMap((rule) => rule.ports);
  return [
    ...peers.filter(({ ipBlock }) => !ipBlock).map((peer) => groupOfPeer(policy, peer)),
    ...ports.flatMap(({ port, protocol }) => (typeof port === 'string' ? groupOfPort(port, protocol) : [])),
  ];
}

export function peerGroupListedBy({ metadata: { namespace, labels } }: EndpointSlice): string | undefined {
  return namespace === PEERS_NAMESPACE ? labels?.[PEERS_LABEL] : undefined;
}
