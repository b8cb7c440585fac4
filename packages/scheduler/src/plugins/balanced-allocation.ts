import type { Host } from '../cluster/host.ts';
import type { Scorer } from './plugin.ts';

/** Prefers a node whose CPU and memory would be equally full, so that neither is left stranded. */
export const balancedAllocation: Scorer = {
  name: 'NodeResourcesBalancedAllocation',
  weight: 1,
  score({ tenant: { requests } }, hosts) {
    if (!requests.has('cpu') && !requests.has('memory')) return undefined;
    const fullness = ({ allocatable, occupancy }: Host, resource: string) => {
      const requested = (occupancy.requested.get(resource) ?? 0) + (requests.get(resource) ?? 0);
      return Math.min(1, requested / (allocatable.get(resource) ?? 1));
    };
    return hosts.map((host) => 100 - 50 * Math.abs(fullness(host, 'cpu') - fullness(host, 'memory')));
  },
};
