// Every node reads every list, and a few lines of policy can ask for all pods many times over. So each namespace has an
// allowance. A group beyond it gets no list, and since policies only ever allow, that closes and never opens.
import { type NetworkPolicy, type PeerGroup, peerGroupsOf } from '@coracle/api';

export const LIMITS = {
  groups: 2000,
  /** A pod counts once for each group that it is in. */
  addresses: 25_000,
  /** When a pod comes or goes, each of its groups needs a write, and other namespaces' lists wait behind them. */
  groupsOfOnePod: 100,
} as const;

export interface Allowance {
  /** The groups that get lists, by id. */
  readonly listed: ReadonlyMap<string, PeerGroup>;
  /** The first that does not fit. It may later, if it or an earlier one shrinks. */
  readonly excess?: PeerGroup | undefined;
  /** Those with a group that gets no list. */
  readonly cutShort: readonly NetworkPolicy[];
}

const known = new WeakMap<NetworkPolicy, PeerGroup[]>();

export function groupsOfPolicy(policy: NetworkPolicy): PeerGroup[] {
  const groups = known.get(policy) ?? peerGroupsOf(policy);
  known.set(policy, groups);
  return groups;
}

/** For one namespace's policies, the oldest first. Nothing after the excess is measured, which bounds the work too. */
export function allowanceOf(
  policies: readonly NetworkPolicy[],
  addressesOf: (group: PeerGroup) => readonly string[],
): Allowance {
  const listed = new Map<string, PeerGroup>();
  const isCutShort = (policy: NetworkPolicy) => groupsOfPolicy(policy).some(({ id }) => !listed.has(id));
  const groupsAt = new Map<string, number>();
  let [addresses, mostGroups] = [0, 0];
  for (const policy of policies) {
    for (const group of groupsOfPolicy(policy)) {
      if (listed.has(group.id)) continue;
      for (const address of addressesOf(group)) {
        const count = (groupsAt.get(address) ?? 0) + 1;
        groupsAt.set(address, count);
        mostGroups = Math.max(mostGroups, count);
        addresses++;
      }
      if (listed.size >= LIMITS.groups || addresses > LIMITS.addresses || mostGroups > LIMITS.groupsOfOnePod)
        return { listed, excess: group, cutShort: policies.filter(isCutShort) };
      listed.set(group.id, group);
    }
  }
  return { listed, cutShort: [] };
}
