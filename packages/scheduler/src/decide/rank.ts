import type { Placement } from '@coracle/api';
import type { Cluster } from '../cluster/cluster.ts';
import type { Host } from '../cluster/host.ts';
import { scorers } from '../plugins/index.ts';
import type { Candidate } from '../plugins/plugin.ts';

const podiumSize = 3;

/** The best few hosts, the best first. Of equals, the one listed first wins. */
export function rank(candidate: Candidate, hosts: readonly Host[], cluster: Cluster): Placement['ranking'] {
  const opinions: { name: string; weight: number; scores: number[] }[] = [];
  for (const scorer of scorers) {
    const scores = scorer.score(candidate, hosts, cluster);
    if (scores) opinions.push({ name: scorer.name, weight: scorer.weight, scores });
  }
  const pointsOf = ({ weight, scores }: (typeof opinions)[number], index: number) => weight * (scores[index] ?? 0);

  const podium: { node: string; index: number; total: number }[] = [];
  hosts.forEach((host, index) => {
    let total = 0;
    for (const opinion of opinions) total += pointsOf(opinion, index);
    if (total <= (podium[podiumSize - 1]?.total ?? -1)) return;
    podium.push({ node: host.name, index, total });
    podium.sort((a, b) => b.total - a.total).splice(podiumSize);
  });

  return podium.map(({ node, index, total }) => ({
    node,
    total: Math.round(total),
    scores: Object.fromEntries(opinions.map((opinion) => [opinion.name, Math.round(pointsOf(opinion, index))])),
  }));
}
