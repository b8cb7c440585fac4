import { count } from '../cluster/amounts.ts';
import { zoneLabel } from '../cluster/cluster.ts';
import { type Scorer, stretch } from './plugin.ts';

/** Spreads the pods of one controller over nodes and zones, unless they say themselves how to spread. */
export const replicaSpread: Scorer = {
  name: 'ReplicaSpread',
  weight: 2,
  score({ pod, tenant: { traits } }, hosts, cluster) {
    if (!traits.owner || pod.spec.topologySpreadConstraints?.length) return undefined;
    const byNode = new Map<string, number>();
    const byZone = new Map<string, number>();
    for (const cohort of cluster.cohorts.ownedBy(traits.owner)) {
      if (cohort.traits.presence !== 'present') continue;
      for (const [nodeName, pods] of cohort.podsByNode) count(byNode, nodeName, pods);
      cluster.countByDomain(cohort, zoneLabel, byZone);
    }
    // A node in no zone counts as a zone of its own.
    const crowding = hosts.map(({ name, labels }) => {
      const [zone, here] = [labels[zoneLabel], byNode.get(name) ?? 0];
      return here + (zone === undefined ? here : (byZone.get(zone) ?? 0));
    });
    return stretch(crowding.map((pods) => -pods));
  },
};
