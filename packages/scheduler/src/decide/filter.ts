import type { Cluster } from '../cluster/cluster.ts';
import type { NodeInfo } from '../cluster/node-info.ts';
import { filterPlugins } from '../plugins/index.ts';
import type { Filter, FilterPlugin, PendingPod, Reason } from '../plugins/plugin.ts';

export interface Refusal {
  readonly plugin: FilterPlugin;
  readonly reasons: readonly Reason[];
}

/** Gives the first filter that refuses a node. It is good only until the cluster changes. */
export type RunFilters = (nodeInfo: NodeInfo) => Refusal | undefined;

/** A refusal here holds for every node. */
export function runPreFilters(pending: PendingPod, cluster: Cluster): RunFilters | Refusal {
  const filters: { plugin: FilterPlugin; filter: Filter }[] = [];
  for (const plugin of filterPlugins) {
    const prepared = plugin.preFilter(pending, cluster);
    if (typeof prepared === 'function') filters.push({ plugin, filter: prepared });
    else if (prepared) return { plugin, reasons: [prepared] };
  }
  return (nodeInfo) => {
    cluster.stopwatch.tick();
    for (const { plugin, filter } of filters) {
      const reasons = filter(nodeInfo);
      if (reasons) return { plugin, reasons };
    }
    return undefined;
  };
}

export function fits(pending: PendingPod, nodeInfo: NodeInfo, cluster: Cluster): boolean {
  const runFilters = runPreFilters(pending, cluster);
  return typeof runFilters === 'function' && runFilters(nodeInfo) === undefined;
}
