// Finds a peer group's pods and a pod's groups by label, so that a change costs the same however many there are.
import {
  DNS_POD,
  DNS_STAND_IN,
  heldAddress,
  matchesSelector,
  Namespaces,
  namedPortOf,
  type PeerGroup,
  type Pod,
  Pods,
  type PolicySubject,
  parseIpv4,
} from '@coracle/api';
import type { Informers } from '@coracle/client';
import type { Member } from './slices.ts';

const ANYWHERE = '*';

/** A pod must have every label of a selector, so any one of them finds it. */
export function keyOfGroup({ namespace = ANYWHERE, podSelector: { matchLabels = {} } }: PeerGroup): string {
  const [label] = Object.entries(matchLabels);
  return label ? `${namespace} ${label.join('=')}` : namespace;
}

/** All the keys that a group of this pod could have. */
export function keysOfPod({ metadata: { namespace = '', labels = {} } }: PolicySubject): string[] {
  return [namespace, ANYWHERE].flatMap((scope) => [
    scope,
    ...Object.entries(labels).map((label) => `${scope} ${label.join('=')}`),
  ]);
}

/** The address by which policies know a pod. */
export function addressOf(pod: Pod): string | undefined {
  const address = heldAddress(pod);
  return address && !pod.spec.hostNetwork && parseIpv4(address) !== undefined ? address : undefined;
}

export class Membership {
  readonly #informers: Informers;
  /** Made for the first group, since most clusters have none and an index of all pods is large. */
  #podsAt: ((key: string) => Pod[]) | undefined;

  constructor(informers: Informers) {
    this.#informers = informers;
  }

  membersOf(group: PeerGroup): Member[] {
    this.#podsAt ??= this.#informers.of(Pods).index((pod) => (addressOf(pod) ? keysOfPod(pod) : []));
    const isMember = (pod: PolicySubject) =>
      selectsWithin(group, pod) && this.#selectsNamespace(group, pod.metadata.namespace ?? '');
    const portOf = (pod: PolicySubject) => group.port && namedPortOf(pod, group.port.name, group.port.protocol);
    const members = this.#podsAt(keyOfGroup(group))
      .filter(isMember)
      .map((pod): Member => ({ address: addressOf(pod) ?? '', port: portOf(pod), pod }));
    return isMember(DNS_POD) ? [...members, { address: DNS_STAND_IN, port: portOf(DNS_POD) }] : members;
  }

  #selectsNamespace({ namespace, namespaceSelector }: PeerGroup, name: string): boolean {
    if (!namespaceSelector) return name === namespace;
    const found = this.#informers.of(Namespaces).get(name);
    return found !== undefined && matchesSelector(namespaceSelector, found.metadata.labels);
  }
}

/** Whatever its namespace. */
export function selectsWithin({ podSelector, port }: PeerGroup, pod: PolicySubject): boolean {
  return (
    matchesSelector(podSelector, pod.metadata.labels) &&
    (!port || namedPortOf(pod, port.name, port.protocol) !== undefined)
  );
}
