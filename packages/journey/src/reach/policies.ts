// What NetworkPolicies make of a connection, on each side, in words. `judgeConnection` decides.
import {
  type Connection,
  type Direction,
  DNS_POD,
  formatSelector,
  judgeConnection,
  type LabelSelector,
  MAX_POLICY_SIZE,
  Namespaces,
  NetworkPolicies,
  type NetworkPolicy,
  type NetworkPolicyPeer,
  type NetworkPolicyPort,
  type Party,
  type Passage,
  type PolicySubject,
  rulesInForce,
  sizeOfPolicy,
} from '@coracle/api';
import { keysOf, NAME_LABEL, needsNamespaceLabels } from '../diagnose/selector-keys.ts';
import { command, type Finding, kubectl } from '../diagnosis.ts';
import type { Reader } from './reader.ts';

export type SideVerdict =
  { state: 'allowed' | 'unknown'; detail: string } | { state: 'denied'; finding: Omit<Finding, 'step' | 'isStuck'> };

const MAX_RULES_SHOWN = 12;

/** Of a namespace that the asker may not read, only the label with its name is known. */
export type SeenParty = Party & { readonly hasAllLabels?: boolean };
export type SeenConnection = Connection & { readonly from: SeenParty; readonly to: SeenParty };

export async function partyOf(reader: Reader, address: string, pod: PolicySubject | undefined): Promise<SeenParty> {
  if (!pod) return { address };
  const { namespace } = pod.metadata;
  const labels = (await reader.get(Namespaces, '', namespace))?.metadata.labels;
  return { address, pod, namespaceLabels: labels ?? { [NAME_LABEL]: namespace }, hasAllLabels: labels !== undefined };
}

/** `what` names the other side for the reader. Its `address` is empty if that is not known. */
export async function judgeSide(
  reader: Reader,
  connection: SeenConnection,
  direction: Direction,
  what: string,
): Promise<SideVerdict> {
  const [{ pod }, other] = direction === 'Egress' ? [connection.from, connection.to] : [connection.to, connection.from];
  if (!pod || pod.spec.hostNetwork) return { state: 'allowed', detail: "none applies outside the pods' network" };
  const { namespace } = pod.metadata;
  const policies = await reader.list(NetworkPolicies, namespace);
  if (!policies) return { state: 'unknown', detail: `you may not list the NetworkPolicies of ${namespace}` };

  const side = direction === 'Egress' ? 'egress' : 'ingress';
  const passage = judgeConnection(policies, connection)[side];
  const isolating = policies.filter(({ metadata }) => passage.isolatedBy.includes(metadata.name));
  if (isolating.length === 0) return { state: 'allowed', detail: 'none selects the pod' };
  const doubt = doubtAbout(isolating, direction, other, passage);
  if (doubt) return { state: 'unknown', detail: doubt };
  const { allowedBy } = passage;
  if (allowedBy) return { state: 'allowed', detail: `networkpolicy/${allowedBy.policy}, ${side}[${allowedBy.rule}]` };

  const names = isolating.map(({ metadata }) => `networkpolicy/${metadata.name}`).join(', ');
  const way = `${direction === 'Egress' ? 'to' : 'from'} ${what} on ${connection.port}/${connection.protocol}`;
  const rows = isolating.flatMap((policy) => describeRules(policy, direction)).slice(0, MAX_RULES_SHOWN);
  const fix = isolating[0] && policyThatAllows(connection, direction, isolating[0], pod, other);
  return {
    state: 'denied',
    finding: {
      reason: `${direction}Denied`,
      message: `No ${side} rule of ${names} in ${namespace} allows a connection ${way}.`,
      evidence: [{ title: 'They allow', columns: ['POLICY', 'RULE', 'PEERS', 'PORTS'], rows }],
      commands: fix ? [`${command('echo', JSON.stringify(fix))} | ${kubectl(namespace, 'create', '-f', '-')}`] : [],
    },
  };
}

/** A rule that rests on something unknown may allow more, or less, than it seems to. */
function doubtAbout(
  policies: readonly NetworkPolicy[],
  direction: Direction,
  other: SeenParty,
  { allowedBy }: Passage,
) {
  const peers = policies.flatMap((policy) =>
    rulesInForce(policy, direction)
      .filter((_, index) => !allowedBy || (allowedBy.policy === policy.metadata.name && allowedBy.rule === index))
      .flatMap((rule) => rule.peers),
  );
  if (!other.address && !allowedBy && peers.some(({ ipBlock }) => ipBlock))
    return 'a rule names addresses, and the address is not known';
  if (other.pod && !other.hasAllLabels && peers.some(needsNamespaceLabels))
    return `a rule selects namespaces by label, and you may not read the namespace ${other.pod.metadata.namespace}`;
  return undefined;
}

function describeRules(policy: NetworkPolicy, direction: Direction): string[][] {
  const { name } = policy.metadata;
  const rules = rulesInForce(policy, direction);
  if (sizeOfPolicy(policy) > MAX_POLICY_SIZE) return [[name, '', `nothing: it has over ${MAX_POLICY_SIZE} parts`, '']];
  if (rules.length === 0) return [[name, '', 'nothing', '']];
  return rules.map(({ peers, ports }, index) => [
    name,
    `${direction.toLowerCase()}[${index}]`,
    peers.map(describePeer).join('; ').slice(0, 300) || 'anyone',
    ports.map(describePort).join(', ').slice(0, 300) || 'any',
  ]);
}

function describePeer({ ipBlock, namespaceSelector, podSelector = {} }: NetworkPolicyPeer): string {
  if (ipBlock) return ipBlock.except?.length ? `${ipBlock.cidr} except ${ipBlock.except.join(', ')}` : ipBlock.cidr;
  const which = (noun: string, selector: LabelSelector) =>
    keysOf(selector).length > 0 ? `${noun} with ${formatSelector(selector)}` : `all ${noun}`;
  return `${which('pods', podSelector)} in ${namespaceSelector ? which('namespaces', namespaceSelector) : 'its namespace'}`;
}

const describePort = ({ port = 'any', endPort, protocol }: NetworkPolicyPort) =>
  `${port}${endPort ? `-${endPort}` : ''}/${protocol}`;

/** These differ between the pods of one workload, or from one of its versions to the next. */
const PASSING_LABELS = /hash$|generation$|controller-uid$|-index$|pod-name$/;

/** A CronJob names each of its Jobs after the minute in which it is due. */
const namesOneRun = (key: string, value: string) => key.endsWith('job-name') && /-\d{8,}$/.test(value);

const lastingLabelsOf = ({ metadata: { labels = {} } }: PolicySubject) =>
  Object.fromEntries(
    Object.entries(labels).filter(([key, value]) => !PASSING_LABELS.test(key) && !namesOneRun(key, value)),
  );

/** It selects only pods that `isolating` does already, so it cuts nobody off. Nothing if a side cannot be singled out. */
function policyThatAllows(
  connection: Connection,
  direction: Direction,
  isolating: NetworkPolicy,
  pod: PolicySubject,
  other: Party,
) {
  const peer = peerFor(other);
  if (!peer || Object.keys(lastingLabelsOf(pod)).length === 0) return undefined;
  const { matchLabels, matchExpressions } = isolating.spec.podSelector ?? {};
  const podSelector = { matchLabels: { ...lastingLabelsOf(pod), ...matchLabels }, matchExpressions };
  const protocols = other.pod === DNS_POD ? ['UDP', 'TCP'] : [connection.protocol];
  const ports = protocols.map((protocol) => ({ protocol, port: connection.port }));
  const rule = direction === 'Egress' ? { egress: [{ to: [peer], ports }] } : { ingress: [{ from: [peer], ports }] };
  const { apiVersion, kind } = NetworkPolicies;
  return {
    apiVersion,
    kind,
    metadata: { generateName: 'allow-' },
    spec: { podSelector, policyTypes: [direction], ...rule },
  };
}

function peerFor({ address, pod }: Party): NetworkPolicyPeer | undefined {
  if (!pod || pod.spec.hostNetwork) return { ipBlock: { cidr: `${address}/32` } };
  const matchLabels = lastingLabelsOf(pod);
  if (Object.keys(matchLabels).length === 0) return undefined;
  return { namespaceSelector: { matchLabels: { [NAME_LABEL]: pod.metadata.namespace } }, podSelector: { matchLabels } };
}
