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
  type Pod,
  Pods,
  peerGroupListedBy,
} from '@coracle/api';
import { type Change, onChange } from '@coracle/client';
import type { Context, Reconciler } from '../framework/context.ts';
import { sameContent } from '../framework/reconciling.ts';
import { addressOf, Membership } from './membership.ts';
import { slicesOf } from './slices.ts';

/** Keys are the ids of peer groups. */
export function peerGroupController({ informers }: Context): Reconciler {
  const [policies, slices] = [informers.of(NetworkPolicies), informers.of(EndpointSlices)];
  const membership = new Membership(informers);
  const slicesOfGroup = slices.index((slice) => [peerGroupListedBy(slice)]);

  function groupsMovedByPod({ type, object, previous = object }: Change<Pod>): string[] {
    const isSame =
      addressOf(object) === addressOf(previous) && equalJson(object.metadata.labels, previous.metadata.labels);
    return type === 'modified' && isSame ? [] : [object, previous].flatMap((pod) => membership.candidatesFor(pod));
  }

  function groupsMovedByNamespace({ type, object, previous = object }: Change<Namespace>): string[] {
    if (type === 'modified' && equalJson(object.metadata.labels, previous.metadata.labels)) return [];
    const groups = policies.list().flatMap((policy) => [...membership.groupsOfPolicy(policy).values()]);
    const selects = ({ namespaceSelector }: (typeof groups)[number]) =>
      [object, previous].some(({ metadata }) => matchesSelector(namespaceSelector, metadata.labels));
    return groups.filter(selects).map(({ id }) => id);
  }

  return {
    triggers: [
      onChange(policies, ({ object, previous = object }) =>
        [object, previous].flatMap((policy) => [...membership.groupsOfPolicy(policy).keys()]),
      ),
      onChange(informers.of(Pods), groupsMovedByPod),
      onChange(informers.of(Namespaces), groupsMovedByNamespace),
      onChange(slices, ({ object, previous = object }) =>
        [object, previous].flatMap((slice) => peerGroupListedBy(slice) ?? []),
      ),
    ],
    async reconcile(id, { client }) {
      const group = membership.group(id);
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
