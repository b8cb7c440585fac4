import type { Placement } from '@coracle/api';
import type { Cluster } from '../cluster/cluster.ts';
import type { Host } from '../cluster/host.ts';
import { scorers } from '../plugins/index.ts';
import type { Candidate } from '../plugins/plugin.ts';

const podiumSize = 3;

/** The best few hosts, the best first. Of equals, the one listed first wins. */
export function rank(candidate: Candidate, hosts: readonly Host[], cluster: Cluster): Placement['ranking'] {
  const opinions = scorers.flatMap((scorer) => {
    const scores = scorer.score(candidate, hosts, cluster);
    return scores ? { name: scorer.name, of: (index: number) => scorer.weight * (scores[index] ?? 0) } : [];
  });

  const podium: { node: string; index: number; total: number }[] = [];
  hosts.forEach((host, index) => {
    let total = 0;
    for (const opinion of opinions) total += opinion.of(index);
    if (total <= (podium[podiumSize - 1]?.total ?? -1)) return;
    podium.push({ node: host.name, index, total });
    podium.sort((a, b) => b.total - a.total).splice(podiumSize);
  });

  return podium.map(({ node, index, total }) => ({
    node,
    total: Math.round(total),
    scores: Object.fromEntries(opinions.map((opinion) => [opinion.name, Math.round(opinion.of(index))])),
  }));
}
