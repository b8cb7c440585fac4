// Finds a peer group's pods and a pod's groups by label, so that a change costs the same however many there are.
import {
  DNS_POD,
  DNS_STAND_IN,
  isPodTerminal,
  matchesSelector,
  Namespaces,
  NetworkPolicies,
  type NetworkPolicy,
  namedPortOf,
  type PeerGroup,
  type Pod,
  Pods,
  type PolicySubject,
  parseIpv4,
  peerGroupsOf,
} from '@coracle/api';
import type { Informers } from '@coracle/client';
import type { Member } from './slices.ts';

const ANYWHERE = '*';

/** A pod must have every label of a selector, so any one of them finds it. */
function keyOfGroup({ namespace = ANYWHERE, podSelector: { matchLabels = {} } }: PeerGroup): string {
  const [label] = Object.entries(matchLabels);
  return label ? `${namespace} ${label.join('=')}` : namespace;
}

/** All the keys that a group of this pod could have. */
function keysOfPod({ metadata: { namespace = '', labels = {} } }: PolicySubject): string[] {
  return [namespace, ANYWHERE].flatMap((scope) => [
    scope,
    ...Object.entries(labels).map((label) => `${scope} ${label.join('=')}`),
  ]);
}

/** A pod that has ended keeps its address in its status, while another pod may be using it. */
export function addressOf(pod: Pod): string | undefined {
  const { podIP } = pod.status;
  return podIP && !pod.spec.hostNetwork && !isPodTerminal(pod) && parseIpv4(podIP) !== undefined ? podIP : undefined;
}

export class Membership {
  readonly #informers: Informers;
  readonly #groups = new WeakMap<NetworkPolicy, Map<string, PeerGroup>>();
  readonly #policiesWith: (groupId: string) => NetworkPolicy[];
  readonly #policiesAt: (key: string) => NetworkPolicy[];
  /** Made for the first group, since most clusters have none and an index of all pods is large. */
  #podsAt: ((key: string) => Pod[]) | undefined;

  constructor(informers: Informers) {
    this.#informers = informers;
    const policies = informers.of(NetworkPolicies);
    this.#policiesWith = policies.index((policy) => this.groupsOfPolicy(policy).keys());
    this.#policiesAt = policies.index((policy) => Array.from(this.groupsOfPolicy(policy).values(), keyOfGroup));
  }

  groupsOfPolicy(policy: NetworkPolicy): Map<string, PeerGroup> {
    const groups = this.#groups.get(policy) ?? new Map(peerGroupsOf(policy).map((group) => [group.id, group]));
    this.#groups.set(policy, groups);
    return groups;
  }

  /** Nothing, if no policy has it any more. */
  group(id: string): PeerGroup | undefined {
    const [policy] = this.#policiesWith(id);
    return policy && this.groupsOfPolicy(policy).get(id);
  }

  /** The ids of the groups that hold this pod, or would if its namespace had other labels. */
  candidatesFor(pod: Pod): string[] {
    if (!this.#podsAt || !addressOf(pod)) return [];
    const keys = new Set(keysOfPod(pod));
    const groups = [...new Set([...keys].flatMap(this.#policiesAt))].flatMap((policy) => [
      ...this.groupsOfPolicy(policy).values(),
    ]);
    return groups.filter((group) => keys.has(keyOfGroup(group)) && selectsWithin(group, pod)).map(({ id }) => id);
  }

  membersOf(group: PeerGroup): Member[] {
    this.#podsAt ??= this.#informers.of(Pods).index((pod) => (addressOf(pod) ? keysOfPod(pod) : []));
    const candidates = this.#podsAt(keyOfGroup(group)).map((pod): [PolicySubject, string] => [
      pod,
      addressOf(pod) ?? '',
    ]);
    return [...candidates, [DNS_POD, DNS_STAND_IN] as const]
      .filter(([pod]) => selectsWithin(group, pod) && this.#selectsNamespace(group, pod.metadata.namespace ?? ''))
      .map(([pod, address]) => ({
        address,
        port: group.port && namedPortOf(pod, group.port.name, group.port.protocol),
      }));
  }

  #selectsNamespace({ namespace, namespaceSelector }: PeerGroup, name: string): boolean {
    if (!namespaceSelector) return name === namespace;
    const found = this.#informers.of(Namespaces).get(name);
    return found !== undefined && matchesSelector(namespaceSelector, found.metadata.labels);
  }
}

/** Whatever its namespace. */
function selectsWithin({ podSelector, port }: PeerGroup, pod: PolicySubject): boolean {
  return (
    matchesSelector(podSelector, pod.metadata.labels) &&
    (!port || namedPortOf(pod, port.name, port.protocol) !== undefined)
  );
}
