import { type Host, loadOf } from '../cluster/host.ts';
import type { Filter, Objection, Scorer } from './plugin.ts';

/** A node must have room for the pod's requests, and the emptier it is the better. */
export const nodeResources: Filter & Scorer = {
  name: 'NodeResourcesFit',
  retryOn: ['podLeft'],
  weight: 1,

  prepare({ tenant }) {
    const requests = [...tenant.requests];
    return ({ allocatable, occupancy }) => {
      let objections: Objection[] | undefined;
      const podLimit = allocatable.get('pods') ?? 0;
      if (occupancy.tenants.size >= podLimit) {
        objections = [{ reason: 'Too many pods', figures: { podLimit: String(podLimit) }, isPreemptible: true }];
      }
      for (const [resource, needed] of requests) {
        const total = allocatable.get(resource) ?? 0;
        const free = total - (occupancy.requested.get(resource) ?? 0);
        if (needed > free) objections = [...(objections ?? []), shortage(resource, needed, free, total)];
      }
      return objections;
    };
  },

  score({ tenant }, hosts) {
    const freeShare = ({ allocatable, occupancy }: Host, resource: 'cpu' | 'memory') =>
      Math.max(0, 1 - (occupancy.load[resource] + loadOf(tenant, resource)) / (allocatable.get(resource) ?? 0));
    return hosts.map((host) => 50 * (freeShare(host, 'cpu') + freeShare(host, 'memory')));
  },
};

function shortage(resource: string, needed: number, free: number, total: number): Objection {
  const format = (amount: number) => String(resource === 'cpu' ? amount / 1000 : amount);
  return {
    reason: `Insufficient ${resource}`,
    figures: { resource, needed: format(needed), free: format(Math.max(free, 0)) },
    isPreemptible: needed <= total,
  };
}
