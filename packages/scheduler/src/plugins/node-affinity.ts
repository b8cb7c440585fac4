import { matchesNodeAffinity, matchesNodeTerm } from '@coracle/api';
import type { Host } from '../cluster/host.ts';
import { type Filter, type Objection, type Scorer, stretch } from './plugin.ts';

const reason = "node(s) didn't match Pod's node affinity/selector";

export const nodeAffinity: Filter & Scorer = {
  name: 'NodeAffinity',
  retryOn: [],
  weight: 2,

  prepare({ pod: { spec } }) {
    if (!spec.nodeSelector && !spec.affinity?.nodeAffinity) return undefined;
    const selector = Object.entries(spec.nodeSelector ?? {});
    return (host) => (matchesNodeAffinity(spec, host.node) ? undefined : [objection(selector, host)]);
  },

  score({ pod }, hosts) {
    const terms = pod.spec.affinity?.nodeAffinity?.preferredDuringSchedulingIgnoredDuringExecution;
    if (!terms) return undefined;
    const liking = ({ node }: Host) =>
      terms.reduce((sum, { preference, weight }) => sum + (matchesNodeTerm(preference, node) ? weight : 0), 0);
    return stretch(hosts.map(liking));
  },
};

function objection(selector: readonly [string, string][], { labels }: Host): Objection {
  const missing = selector.find(([key, value]) => labels[key] !== value);
  return missing ? { reason, figures: { missingLabel: missing.join('=') } } : { reason };
}
