import { loadOf } from '../cluster/node-info.ts';
import type { FilterPlugin, Reason, ScorePlugin } from './plugin.ts';

const MAX_REASONS = 20;

/** A node must have room for the pod's requests, and the emptier it is the better. */
export const nodeResources: FilterPlugin & ScorePlugin = {
  name: 'NodeResourcesFit',
  retryOn: ['assignedPodDeleted'],
  weight: 1,

  preFilter({ podInfo }) {
    const requests = [...podInfo.requests].map(([resource, needed]) => ({ resource, needed }));
    return ({ allocatable, room, usage }) => {
      let reasons: Reason[] | undefined;
      const podLimit = room.pods;
      if (usage.podInfos.size >= podLimit) {
        reasons = [{ reason: 'Too many pods', figures: { podLimit: String(podLimit) }, isPreemptible: true }];
      }
      for (const { resource, needed } of requests) {
        const total = allocatable.get(resource) ?? 0;
        const free = total - (usage.requested.get(resource) ?? 0);
        if (needed > free) reasons = [...(reasons ?? []), shortage(resource, needed, free, total)];
        if (reasons?.length === MAX_REASONS) break;
      }
      return reasons;
    };
  },

  score({ podInfo }, nodeInfos) {
    const [cpu, memory] = [loadOf(podInfo, 'cpu'), loadOf(podInfo, 'memory')];
    return nodeInfos.map(
      ({ room, usage: { load } }) =>
        50 * (freeShare(load.cpu + cpu, room.cpu) + freeShare(load.memory + memory, room.memory)),
    );
  },
};

const freeShare = (load: number, room: number) => Math.max(0, 1 - load / room);

function shortage(resource: string, needed: number, free: number, total: number): Reason {
  const format = (amount: number) => String(resource === 'cpu' ? amount / 1000 : amount);
  return {
    reason: `Insufficient ${resource}`,
    figures: { resource, needed: format(needed), free: format(Math.max(free, 0)) },
    isPreemptible: needed <= total,
  };
}
