import { matchesSelector, type PodDisruptionBudget } from '@coracle/api';
import type { Cluster } from '../cluster/cluster.ts';
import type { Host } from '../cluster/host.ts';
import type { Tenant } from '../cluster/tenant.ts';
import type { Candidate } from '../plugins/plugin.ts';
import { fits } from './filter.ts';

export interface Preemption {
  readonly nodeName: string;
  readonly victims: readonly Tenant[];
  /** How many of the victims a disruption budget does not allow for. */
  readonly violations: number;
}

/** Once this many nodes would do, the search stops. */
const enoughOptions = 100;

/** The cheapest way to make room on one of these hosts by removing pods of lower priority. */
export function planPreemption(candidate: Candidate, hosts: readonly Host[], cluster: Cluster): Preemption | undefined {
  if (![...cluster.priorities.keys()].some((priority) => priority < candidate.tenant.priority)) return undefined;
  const budgets = [...cluster.lookups.budgets()];
  const options: Preemption[] = [];
  for (const host of hosts) {
    const option = chooseVictims(candidate, host, cluster, budgets);
    if (option) options.push(option);
    if (options.length >= enoughOptions || (options.length > 0 && !cluster.stopwatch.isEarly)) break;
  }
  return options.sort(cheapestFirst)[0];
}

/** Takes every lesser pod off the node, then lets back as many as can stay. The cluster ends as it began. */
function chooseVictims(
  candidate: Candidate,
  host: Host,
  cluster: Cluster,
  budgets: readonly PodDisruptionBudget[],
): Preemption | undefined {
  const lesser = [...host.occupancy.tenants]
    .filter((tenant) => tenant.priority < candidate.tenant.priority)
    .sort(mostImportantFirst);
  if (lesser.length === 0) return undefined;
  for (const tenant of lesser) cluster.remove(tenant.uid);
  try {
    if (!fits(candidate, host, cluster)) return undefined;
    const guarded = beyondBudget(lesser, budgets);
    const victims: Tenant[] = [];
    for (const tenant of new Set([...guarded, ...lesser])) {
      cluster.place(tenant, host.name);
      if (fits(candidate, host, cluster)) continue;
      cluster.remove(tenant.uid);
      victims.push(tenant);
    }
    return { nodeName: host.name, victims, violations: beyondBudget(victims, budgets).length };
  } finally {
    for (const tenant of lesser) cluster.place(tenant, host.name);
  }
}

/** Those whose removal, in this order, would overdraw a budget. */
function beyondBudget(tenants: readonly Tenant[], budgets: readonly PodDisruptionBudget[]): Tenant[] {
  const overdrawn = budgets.flatMap(({ metadata, spec, status }) =>
    tenants
      .filter(({ traits }) => traits.namespace === metadata.namespace && traits.presence === 'present')
      .filter(({ traits }) => matchesSelector(spec.selector, traits.labels))
      .slice(status.disruptionsAllowed),
  );
  return tenants.filter((tenant) => overdrawn.includes(tenant));
}

function mostImportantFirst(a: Tenant, b: Tenant): number {
  const isLeaving = (tenant: Tenant) => Number(tenant.traits.presence === 'leaving');
  return isLeaving(a) - isLeaving(b) || b.priority - a.priority || a.createdAt.localeCompare(b.createdAt);
}

function cheapestFirst(a: Preemption, b: Preemption): number {
  const highest = ({ victims }: Preemption) => Math.max(...victims.map((victim) => victim.priority));
  // Priorities may be negative, and one more victim must never lower the sum.
  const sum = ({ victims }: Preemption) => victims.reduce((total, victim) => total + victim.priority + 2 ** 31, 0);
  return (
    a.violations - b.violations || highest(a) - highest(b) || sum(a) - sum(b) || a.victims.length - b.victims.length
  );
}
