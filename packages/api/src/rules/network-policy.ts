// What NetworkPolicies mean. A pod that no policy selects is open. Once one selects it for a direction, only what some
// policy allows may pass in that direction: policies add up, and none can forbid. A connection needs both the egress of
// its source and the ingress of its destination. Replies always pass.
import type {
  Container,
  NetworkPolicy,
  NetworkPolicyPeer,
  NetworkPolicyPort,
  Pod,
} from '../objects/kinds.generated.ts';
import { matchesSelector } from '../selectors/label-selector.ts';
import { cidrContains, parseIpv4, tryParseCidr } from '../values/ipv4.ts';
import { isSidecar } from './pods.ts';

export type Direction = 'Ingress' | 'Egress';

/** With no peers it allows everyone, and with no ports every port. */
export interface TrafficRule {
  readonly peers: readonly NetworkPolicyPeer[];
  readonly ports: readonly NetworkPolicyPort[];
}

/** Of peers, exceptions and ports together. A larger policy still isolates its pods, but allows nothing. */
export const MAX_POLICY_SIZE = 2000;

export function sizeOfPolicy(policy: NetworkPolicy): number {
  const rules = [...writtenRules(policy, 'Ingress'), ...writtenRules(policy, 'Egress')];
  const sizeOfPeers = (peers: readonly NetworkPolicyPeer[]) =>
    peers.reduce((sum, { ipBlock }) => sum + 1 + (ipBlock?.except?.length ?? 0), 0);
  return rules.reduce((sum, { peers, ports }) => sum + Math.max(sizeOfPeers(peers) + ports.length, 1), 0);
}

function writtenRules(
  { spec: { policyTypes, ingress = [], egress = [] } }: NetworkPolicy,
  direction: Direction,
): TrafficRule[] {
  if (!policyTypes?.includes(direction)) return [];
  if (direction === 'Ingress') return ingress.map(({ from = [], ports = [] }) => ({ peers: from, ports }));
  return egress.map(({ to = [], ports = [] }) => ({ peers: to, ports }));
}

export function rulesInForce(policy: NetworkPolicy, direction: Direction): TrafficRule[] {
  if (sizeOfPolicy(policy) > MAX_POLICY_SIZE) return [];
  // A stored policy may have an empty protocol.
  const withProtocol = (port: NetworkPolicyPort) => ({ ...port, protocol: port.protocol || 'TCP' });
  return writtenRules(policy, direction).map(({ peers, ports }) => ({ peers, ports: ports.map(withProtocol) }));
}

/** What a policy can tell of a pod. */
export interface PolicySubject {
  readonly metadata: Pick<Pod['metadata'], 'namespace' | 'labels'>;
  readonly spec: { hostNetwork?: boolean; containers: WithPorts[]; initContainers?: Container[] };
}

type WithPorts = Pick<Container, 'ports'>;

/** A pod on its node's network is the node, to policies. */
export function isolates(policy: NetworkPolicy, pod: PolicySubject, direction: Direction): boolean {
  const { metadata, spec } = policy;
  if (pod.spec.hostNetwork || metadata.namespace !== pod.metadata.namespace || !spec.policyTypes?.includes(direction))
    return false;
  return matchesSelector(spec.podSelector ?? {}, pod.metadata.labels);
}

/** Each node's agent answers DNS, but to policies the cluster's DNS is this pod, as it would be elsewhere. */
export const DNS_POD: PolicySubject = {
  metadata: { namespace: 'kube-system', labels: { 'k8s-app': 'kube-dns' } },
  spec: {
    containers: [
      {
        ports: [
          { name: 'dns', containerPort: 53, protocol: 'UDP' },
          { name: 'dns-tcp', containerPort: 53, protocol: 'TCP' },
        ],
      },
    ],
  },
};

/** The number that a pod gives to a port's name. */
export function namedPortOf({ spec }: PolicySubject, name: string, protocol = 'TCP'): number | undefined {
  const containers = [...spec.containers, ...(spec.initContainers ?? []).filter(isSidecar)];
  const ports = containers.flatMap((container) => container.ports ?? []);
  return ports.find((port) => port.name === name && (port.protocol ?? 'TCP') === protocol)?.containerPort;
}

/** One end of a connection. */
export interface Party {
  readonly address: string;
  /** Absent outside the cluster. */
  readonly pod?: PolicySubject;
  readonly namespaceLabels?: Readonly<Record<string, string>>;
}

export interface Connection {
  readonly from: Party;
  readonly to: Party;
  readonly protocol: string;
  readonly port: number;
}

/** What one end makes of a connection. */
export interface Passage {
  readonly isAllowed: boolean;
  /** The names of the policies that select this end's pod. */
  readonly isolatedBy: string[];
  /** The first rule that lets it pass, by its place in `ingress` or `egress`. */
  readonly allowedBy?: { policy: string; rule: number } | undefined;
}

/** Whether a connection gets through, and by which rules. */
export function judgeConnection(policies: readonly NetworkPolicy[], connection: Connection) {
  const [egress, ingress] = [passage(policies, connection, 'Egress'), passage(policies, connection, 'Ingress')];
  const isToItself = connection.from.address === connection.to.address;
  return { isAllowed: isToItself || (egress.isAllowed && ingress.isAllowed), egress, ingress };
}

function passage(policies: readonly NetworkPolicy[], connection: Connection, direction: Direction): Passage {
  const [{ pod }, other] = direction === 'Egress' ? [connection.from, connection.to] : [connection.to, connection.from];
  const isolating = policies.filter((policy) => pod && pod !== DNS_POD && isolates(policy, pod, direction));
  const [allowedBy] = isolating.flatMap((policy) => {
    const rule = rulesInForce(policy, direction).findIndex(
      ({ peers, ports }) =>
        (peers.length === 0 || peers.some((peer) => isPeer(peer, policy, other))) &&
        (ports.length === 0 || ports.some((port) => isPort(port, connection))),
    );
    return rule < 0 ? [] : { policy: policy.metadata.name, rule };
  });
  return {
    isAllowed: isolating.length === 0 || Boolean(allowedBy),
    isolatedBy: isolating.map(({ metadata }) => metadata.name),
    allowedBy,
  };
}

function isPeer(
  { ipBlock, namespaceSelector, podSelector = {} }: NetworkPolicyPeer,
  policy: NetworkPolicy,
  party: Party,
): boolean {
  const { address, pod, namespaceLabels } = party;
  if (ipBlock) return isIn(ipBlock.cidr, address) && !ipBlock.except?.some((range) => isIn(range, address));
  if (!pod || pod.spec.hostNetwork || !matchesSelector(podSelector, pod.metadata.labels)) return false;
  return namespaceSelector
    ? matchesSelector(namespaceSelector, namespaceLabels)
    : pod.metadata.namespace === policy.metadata.namespace;
}

function isIn(text: string, address: string): boolean {
  const [range, number] = [tryParseCidr(text), parseIpv4(address)];
  return range !== undefined && number !== undefined && cidrContains(range, number);
}

function isPort({ protocol = 'TCP', port, endPort }: NetworkPolicyPort, connection: Connection): boolean {
  if (protocol !== connection.protocol) return false;
  if (typeof port === 'string')
    return connection.to.pod !== undefined && namedPortOf(connection.to.pod, port, protocol) === connection.port;
  return port === undefined || (connection.port >= port && connection.port <= (endPort ?? port));
}
