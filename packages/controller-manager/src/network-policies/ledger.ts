// Which peer groups get lists, as the namespaces' policies and the groups' members change.
import { type NetworkPolicy, oldestFirst, type PeerGroup, type PolicySubject } from '@coracle/api';
import { type Allowance, allowanceOf } from './allowance.ts';
import { keyOfGroup, keysOfPod, selectsWithin } from './membership.ts';

/** A group that is within some namespace's allowance, or is the first beyond it. */
interface Entry {
  readonly group: PeerGroup;
  readonly namespaces: Set<string>;
  /** Unknown since its members last changed. */
  addresses?: readonly string[] | undefined;
}

export interface Sources {
  policiesIn(namespace: string): NetworkPolicy[];
  addressesOf(group: PeerGroup): string[];
}

export interface Settlement {
  /** The ids of the groups that may have gained or lost their lists. */
  readonly moved: string[];
  /** The policies that have come to lack a list. */
  readonly cutShort: NetworkPolicy[];
}

export class Ledger {
  readonly #sources: Sources;
  readonly #entries = new Map<string, Entry>();
  readonly #entriesAt = new Map<string, Set<Entry>>();
  readonly #allowances = new Map<string, Allowance>();
  readonly #inOrder = new Map<string, NetworkPolicy[]>();
  readonly #unsettled = new Set<string>();

  constructor(sources: Sources) {
    this.#sources = sources;
  }

  /** All whose members matter. */
  groups(): PeerGroup[] {
    return Array.from(this.#entries.values(), ({ group }) => group);
  }

  /** Those that hold this pod, or would if its namespace had other labels. */
  candidatesFor(pod: PolicySubject): PeerGroup[] {
    if (this.#entries.size === 0) return [];
    const entries = keysOfPod(pod).flatMap((key) => [...(this.#entriesAt.get(key) ?? [])]);
    return entries.map(({ group }) => group).filter((group) => selectsWithin(group, pod));
  }

  /** The group, if it is to have lists. Call `settle` first. */
  listed(id: string): PeerGroup | undefined {
    const { group, namespaces = [] } = this.#entries.get(id) ?? {};
    for (const namespace of namespaces) if (this.#allowances.get(namespace)?.listed.has(id)) return group;
    return undefined;
  }

  policiesChanged(namespace: string): void {
    this.#inOrder.delete(namespace);
    this.#unsettled.add(namespace);
  }

  membersChanged(id: string): void {
    const entry = this.#entries.get(id);
    if (!entry?.addresses) return;
    entry.addresses = undefined;
    for (const namespace of entry.namespaces) this.#unsettled.add(namespace);
  }

  /** Brings the allowances up to date with the changes. */
  settle(): Settlement {
    const settlements = Array.from(this.#unsettled, (namespace) => this.#settle(namespace));
    this.#unsettled.clear();
    return {
      moved: settlements.flatMap(({ moved }) => moved),
      cutShort: settlements.flatMap(({ cutShort }) => cutShort),
    };
  }

  #settle(namespace: string): Settlement {
    const policies = this.#inOrder.get(namespace) ?? this.#sources.policiesIn(namespace).sort(oldestFirst);
    const before = this.#allowances.get(namespace) ?? allowanceOf([], () => []);
    const after = allowanceOf(policies, (group) => {
      const entry = this.#enter(group, namespace);
      entry.addresses ??= this.#sources.addressesOf(group);
      return entry.addresses;
    });
    this.#inOrder.set(namespace, policies);
    this.#allowances.set(namespace, after);
    if (policies.length === 0) for (const map of [this.#inOrder, this.#allowances]) map.delete(namespace);

    const gained = [...after.listed.keys()].filter((id) => !before.listed.has(id));
    const lost = [...before.listed.keys()].filter((id) => !after.listed.has(id));
    for (const id of before.excess ? [...lost, before.excess.id] : lost)
      if (!after.listed.has(id) && id !== after.excess?.id) this.#withdraw(id, namespace);
    const told = new Set(before.cutShort);
    return { moved: [...gained, ...lost], cutShort: after.cutShort.filter((policy) => !told.has(policy)) };
  }

  #enter(group: PeerGroup, namespace: string): Entry {
    let entry = this.#entries.get(group.id);
    if (!entry) {
      const key = keyOfGroup(group);
      entry = { group, namespaces: new Set() };
      this.#entries.set(group.id, entry);
      this.#entriesAt.set(key, (this.#entriesAt.get(key) ?? new Set<Entry>()).add(entry));
    }
    entry.namespaces.add(namespace);
    return entry;
  }

  #withdraw(id: string, namespace: string): void {
    const entry = this.#entries.get(id);
    if (!entry?.namespaces.delete(namespace) || entry.namespaces.size > 0) return;
    const key = keyOfGroup(entry.group);
    this.#entries.delete(id);
    this.#entriesAt.get(key)?.delete(entry);
    if (this.#entriesAt.get(key)?.size === 0) this.#entriesAt.delete(key);
  }
}
