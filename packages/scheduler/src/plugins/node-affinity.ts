// NodeAffinity ties a pod to nodes by their labels, for a pod that needs some hardware or zone. `nodeSelector` and the
// required terms filter, and the preferred terms score.
import { matchesNodeAffinity, matchesNodeTerm } from '@coracle/api';
import type { NodeInfo } from '../cluster/node-info.ts';
import { type FilterPlugin, normalizeScores, type Reason, type ScorePlugin } from './plugin.ts';

const REASON = "node(s) didn't match Pod's node affinity/selector";

export const nodeAffinity: FilterPlugin & ScorePlugin = {
  name: 'NodeAffinity',
  retryOn: [],
  weight: 2,

  preFilter({ pod: { spec } }) {
    if (!spec.nodeSelector && !spec.affinity?.nodeAffinity) return undefined;
    const selector = Object.entries(spec.nodeSelector ?? {});
    return (nodeInfo) => (matchesNodeAffinity(spec, nodeInfo.node) ? undefined : [reasonFor(selector, nodeInfo)]);
  },

  score({ pod }, nodeInfos) {
    const terms = pod.spec.affinity?.nodeAffinity?.preferredDuringSchedulingIgnoredDuringExecution;
    if (!terms) return undefined;
    const liking = ({ node }: NodeInfo) =>
      terms.reduce((sum, { preference, weight }) => sum + (matchesNodeTerm(preference, node) ? weight : 0), 0);
    return normalizeScores(nodeInfos.map(liking));
  },
};

function reasonFor(selector: readonly [string, string][], { labels }: NodeInfo): Reason {
  const missing = selector.find(([key, value]) => labels[key] !== value);
  return missing ? { reason: REASON, figures: { missingLabel: missing.join('=') } } : { reason: REASON };
}
