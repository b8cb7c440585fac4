import { zoneLabel } from '../cluster/host.ts';
import { type Scorer, stretch } from './plugin.ts';

/** Spreads the pods of one controller over nodes and zones, unless they say themselves how to spread. */
export const replicaSpread: Scorer = {
  name: 'ReplicaSpread',
  weight: 2,
  score({ pod, tenant: { traits } }, hosts, cluster) {
    if (!traits.owner || pod.spec.topologySpreadConstraints?.length) return undefined;
    const cohorts = cluster.cohorts.ownedBy(traits.owner).filter((cohort) => cohort.traits.presence === 'present');
    const byZone = new Map<string, number>();
    if (hosts.some(({ zone }) => zone !== undefined)) {
      for (const cohort of cohorts) cluster.countByDomain(cohort, zoneLabel, byZone);
    }
    const spaciousness = hosts.map(({ name, zone }) => {
      let here = 0;
      for (const { podsByNode } of cohorts) here += podsByNode.get(name) ?? 0;
      // A node in no zone counts as a zone of its own.
      return 0 - here - (zone === undefined ? here : (byZone.get(zone) ?? 0));
    });
    return stretch(spaciousness);
  },
};
