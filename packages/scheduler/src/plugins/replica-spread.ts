import { ZONE_LABEL } from '../cluster/node-info.ts';
import { normalizeScores, type ScorePlugin } from './plugin.ts';

/** Spreads the pods of one controller over nodes and zones, unless they say themselves how to spread. */
export const replicaSpread: ScorePlugin = {
  name: 'ReplicaSpread',
  weight: 2,
  score({ pod, podInfo: { traits } }, nodeInfos, cluster) {
    if (!traits.owner || pod.spec.topologySpreadConstraints?.length) return undefined;
    const groups = cluster.groups.ownedBy(traits.owner).filter((group) => group.traits.presence === 'present');
    const byZone = new Map<string, number>();
    if (nodeInfos.some(({ zone }) => zone !== undefined)) {
      for (const group of groups) cluster.countByDomain(group, ZONE_LABEL, byZone);
    }
    const spaciousness = nodeInfos.map(({ name, zone }) => {
      let here = 0;
      for (const { podsByNode } of groups) here += podsByNode.get(name) ?? 0;
      // A node in no zone counts as a zone of its own.
      return 0 - here - (zone === undefined ? here : (byZone.get(zone) ?? 0));
    });
    return normalizeScores(spaciousness);
  },
};
