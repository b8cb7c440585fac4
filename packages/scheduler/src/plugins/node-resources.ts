import { loadOf } from '../cluster/host.ts';
import type { Filter, Objection, Scorer } from './plugin.ts';

const mostObjections = 20;

/** A node must have room for the pod's requests, and the emptier it is the better. */
export const nodeResources: Filter & Scorer = {
  name: 'NodeResourcesFit',
  retryOn: ['podLeft'],
  weight: 1,

  prepare({ tenant }) {
    const requests = [...tenant.requests].map(([resource, needed]) => ({ resource, needed }));
    return ({ allocatable, room, occupancy }) => {
      let objections: Objection[] | undefined;
      const podLimit = room.pods;
      if (occupancy.tenants.size >= podLimit) {
        objections = [{ reason: 'Too many pods', figures: { podLimit: String(podLimit) }, isPreemptible: true }];
      }
      for (const { resource, needed } of requests) {
        const total = allocatable.get(resource) ?? 0;
        const free = total - (occupancy.requested.get(resource) ?? 0);
        if (needed > free) objections = [...(objections ?? []), shortage(resource, needed, free, total)];
        if (objections?.length === mostObjections) break;
      }
      return objections;
    };
  },

  score({ tenant }, hosts) {
    const [cpu, memory] = [loadOf(tenant, 'cpu'), loadOf(tenant, 'memory')];
    return hosts.map(
      ({ room, occupancy: { load } }) =>
        50 * (freeShare(load.cpu + cpu, room.cpu) + freeShare(load.memory + memory, room.memory)),
    );
  },
};

const freeShare = (load: number, room: number) => Math.max(0, 1 - load / room);

function shortage(resource: string, needed: number, free: number, total: number): Objection {
  const format = (amount: number) => String(resource === 'cpu' ? amount / 1000 : amount);
  return {
    reason: `Insufficient ${resource}`,
    figures: { resource, needed: format(needed), free: format(Math.max(free, 0)) },
    isPreemptible: needed <= total,
  };
}
