import { matchesSelector, type PodDisruptionBudget } from '@coracle/api';
import type { Cluster } from '../cluster/cluster.ts';
import type { NodeInfo } from '../cluster/node-info.ts';
import type { PodInfo } from '../cluster/pod-info.ts';
import type { PendingPod } from '../plugins/plugin.ts';
import { fits } from './filter.ts';

export interface Preemption {
  readonly nodeName: string;
  readonly victims: readonly PodInfo[];
  /** How many of the victims a disruption budget does not allow for. */
  readonly violations: number;
}

/** Once this many nodes would do, the search stops. */
const MAX_OPTIONS = 100;

/** The cheapest way to make room on one of these nodes by removing pods of lower priority. */
export function planPreemption(
  pending: PendingPod,
  nodeInfos: readonly NodeInfo[],
  cluster: Cluster,
): Preemption | undefined {
  if (![...cluster.priorities.keys()].some((priority) => priority < pending.podInfo.priority)) return undefined;
  const budgets = [...cluster.lookups.budgets()];
  const options: Preemption[] = [];
  for (const nodeInfo of nodeInfos) {
    const option = chooseVictims(pending, nodeInfo, cluster, budgets);
    if (option) options.push(option);
    if (options.length >= MAX_OPTIONS || (options.length > 0 && !cluster.stopwatch.isEarly)) break;
  }
  return options.sort(cheapestFirst)[0];
}

/** Takes every lesser pod off the node, then lets back as many as can stay. The cluster ends as it began. */
function chooseVictims(
  pending: PendingPod,
  nodeInfo: NodeInfo,
  cluster: Cluster,
  budgets: readonly PodDisruptionBudget[],
): Preemption | undefined {
  const lesser = [...nodeInfo.usage.podInfos]
    .filter((podInfo) => podInfo.priority < pending.podInfo.priority)
    .sort(mostImportantFirst);
  if (lesser.length === 0) return undefined;
  for (const podInfo of lesser) cluster.remove(podInfo.uid);
  try {
    if (!fits(pending, nodeInfo, cluster)) return undefined;
    const guarded = beyondBudget(lesser, budgets);
    const victims: PodInfo[] = [];
    for (const podInfo of new Set([...guarded, ...lesser])) {
      cluster.place(podInfo, nodeInfo.name);
      if (fits(pending, nodeInfo, cluster)) continue;
      cluster.remove(podInfo.uid);
      victims.push(podInfo);
    }
    return { nodeName: nodeInfo.name, victims, violations: beyondBudget(victims, budgets).length };
  } finally {
    for (const podInfo of lesser) cluster.place(podInfo, nodeInfo.name);
  }
}

/** Those whose removal, in this order, would overdraw a budget. */
function beyondBudget(podInfos: readonly PodInfo[], budgets: readonly PodDisruptionBudget[]): PodInfo[] {
  const overdrawn = budgets.flatMap(({ metadata, spec, status }) =>
    podInfos
      .filter(({ traits }) => traits.namespace === metadata.namespace && traits.presence === 'present')
      .filter(({ traits }) => matchesSelector(spec.selector, traits.labels))
      .slice(status.disruptionsAllowed),
  );
  return podInfos.filter((podInfo) => overdrawn.includes(podInfo));
}

function mostImportantFirst(a: PodInfo, b: PodInfo): number {
  const isLeaving = (podInfo: PodInfo) => Number(podInfo.traits.presence === 'terminating');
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
