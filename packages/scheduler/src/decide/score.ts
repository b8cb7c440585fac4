import type { Placement } from '@coracle/api';
import type { Cluster } from '../cluster/cluster.ts';
import type { NodeInfo } from '../cluster/node-info.ts';
import { scorePlugins } from '../plugins/index.ts';
import type { PendingPod } from '../plugins/plugin.ts';

const MAX_RANKED_NODES = 3;

/** The best few nodes, the best first. Of equals, the one listed first wins. */
export function scoreNodes(
  pending: PendingPod,
  nodeInfos: readonly NodeInfo[],
  cluster: Cluster,
): Placement['ranking'] {
  const results: { name: string; weight: number; scores: number[] }[] = [];
  for (const plugin of scorePlugins) {
    const scores = plugin.score(pending, nodeInfos, cluster);
    if (scores) results.push({ name: plugin.name, weight: plugin.weight, scores });
  }
  const pointsOf = ({ weight, scores }: (typeof results)[number], index: number) => weight * (scores[index] ?? 0);

  const best: { node: string; index: number; total: number }[] = [];
  nodeInfos.forEach((nodeInfo, index) => {
    let total = 0;
    for (const result of results) total += pointsOf(result, index);
    if (total <= (best[MAX_RANKED_NODES - 1]?.total ?? -1)) return;
    best.push({ node: nodeInfo.name, index, total });
    best.sort((a, b) => b.total - a.total).splice(MAX_RANKED_NODES);
  });

  return best.map(({ node, index, total }) => ({
    node,
    total: Math.round(total),
    scores: Object.fromEntries(results.map((result) => [result.name, Math.round(pointsOf(result, index))])),
  }));
}
