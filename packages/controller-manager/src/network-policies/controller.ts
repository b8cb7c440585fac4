// Resolves the selectors in NetworkPolicies to addresses, for the nodes. See peer-groups.ts in the `api` package.
// Kubernetes leaves all of NetworkPolicy to a network plugin, whose agents read every pod.
import {
  type Draft,
  type EndpointSlice,
  EndpointSlices,
  equalJson,
  matchesSelector,
  type Namespace,
  Namespaces,
  NetworkPolicies,
  type NetworkPolicy,
  type PeerGroup,
  type Pod,
  Pods,
  peerGroupListedBy,
} from '@coracle/api';
import { type Change, onChange, type Trigger } from '@coracle/client';
import type { Context, Reconciler } from '../framework/context.ts';
import { sameContent } from '../framework/reconciling.ts';
import { groupsOfPolicy, LIMITS } from './allowance.ts';
import { Ledger } from './ledger.ts';
import { addressOf, Membership } from './membership.ts';
import { slicesOf } from './slices.ts';

const TOO_MANY = `Some of its selectors match no pod, because the policies of one namespace may have ${LIMITS.groups} different selectors, which may match ${LIMITS.addresses} pods in all, and of which ${LIMITS.groupsOfOnePod} may match the same pod. Use fewer or narrower ones`;

/** Keys are the ids of peer groups. */
export function peerGroupController({ informers, events }: Context): Reconciler {
  const [policies, slices] = [informers.of(NetworkPolicies), informers.of(EndpointSlices)];
  const membership = new Membership(informers);
  const ledger = new Ledger({
    policiesIn: (namespace) => policies.inNamespace(namespace),
    addressesOf: (group) => membership.membersOf(group).map(({ address }) => address),
  });
  const slicesOfGroup = slices.index((slice) => [peerGroupListedBy(slice)]);
  let wake: ((id: string, cause: string) => void) | undefined;

  function groupsMovedByPolicy({ object, previous = object }: Change<NetworkPolicy>): string[] {
    ledger.policiesChanged(object.metadata.namespace);
    return [object, previous].flatMap(groupsOfPolicy).map(({ id }) => id);
  }

  function withNewMembers(groups: PeerGroup[]): string[] {
    for (const { id } of groups) ledger.membersChanged(id);
    return groups.map(({ id }) => id);
  }

  function groupsMovedByPod({ type, object, previous = object }: Change<Pod>): string[] {
    const isSame =
      addressOf(object) === addressOf(previous) && equalJson(object.metadata.labels, previous.metadata.labels);
    if (type === 'modified' && isSame) return [];
    return withNewMembers([object, previous].filter(addressOf).flatMap((pod) => ledger.candidatesFor(pod)));
  }

  function groupsMovedByNamespace({ type, object, previous = object }: Change<Namespace>): string[] {
    if (type === 'modified' && equalJson(object.metadata.labels, previous.metadata.labels)) return [];
    const selects = ({ namespaceSelector }: PeerGroup) =>
      [object, previous].some(({ metadata }) => matchesSelector(namespaceSelector, metadata.labels));
    return withNewMembers(ledger.groups().filter(selects));
  }

  /** One group's growth may take another's lists away. */
  function settleAllowances(): void {
    const { moved, cutShort } = ledger.settle();
    for (const id of moved) wake?.(id, '');
    for (const policy of cutShort) events.warning(policy, 'TooManyPeers', TOO_MANY);
  }

  const onSettlement: Trigger = {
    synced: Promise.resolve(),
    subscribe(given) {
      wake = given;
      return () => {};
    },
  };

  return {
    triggers: [
      onSettlement,
      onChange(policies, groupsMovedByPolicy),
      onChange(informers.of(Pods), groupsMovedByPod),
      onChange(informers.of(Namespaces), groupsMovedByNamespace),
      onChange(slices, ({ object, previous = object }) =>
        [object, previous].flatMap((slice) => peerGroupListedBy(slice) ?? []),
      ),
    ],
    async reconcile(id, { client }) {
      settleAllowances();
      const group = ledger.listed(id);
      const wanted = new Map(
        (group ? slicesOf(group, membership.membersOf(group)) : []).map((slice) => [slice.metadata?.name, slice]),
      );
      const existing = new Map(slicesOfGroup(id).map((slice) => [slice.metadata.name, slice]));
      // In this order, an address that moves is in its new slice before it leaves the old.
      for (const [name = '', slice] of wanted) if (!existing.has(name)) await client.create(EndpointSlices, slice);
      for (const [name, slice] of existing) {
        const next = wanted.get(name);
        if (next && !listsSame(slice, next)) await client.update(EndpointSlices, { ...next, metadata: slice.metadata });
      }
      for (const [name, slice] of existing) if (!wanted.has(name)) await client.delete(EndpointSlices, slice.metadata);
    },
  };
}

function listsSame(a: Draft<EndpointSlice>, b: Draft<EndpointSlice>): boolean {
  return sameContent([a.endpoints, a.ports], [b.endpoints, b.ports]);
}
