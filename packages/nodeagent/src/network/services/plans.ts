// What each Service needs from the kernel, worked out again only when it or its endpoints change.
import { type EndpointSlice, objectKey, oldestFirst, type Service } from '@coracle/api';
import { type ProxiedPort, proxiedService } from './service-ports.ts';
import { noRules, type ServiceRules, serviceRules } from './service-rules.ts';

export interface ServiceAndSlices {
  service: Service;
  slices: readonly EndpointSlice[];
}

export interface ServicePlan extends ServiceAndSlices {
  /** See return-paths.ts. */
  repliesReturn: boolean;
  ports: ProxiedPort[];
  rules: ServiceRules;
  /** Why it has no rules, if it would need too many. */
  excess?: string;
  affinityIds: Map<string, number>;
}

type Wanted = Pick<ServicePlan, 'service' | 'slices' | 'repliesReturn'>;

/** The kernel checks each path from an address and port to a rule, and a small object could ask for millions. */
const MAX_PATHS = 50_000;

export class ServicePlanner {
  readonly #nodeName: string;
  readonly #clusterRange: string;
  #plans = new Map<string, ServicePlan>();
  #lastAffinityId = 0;

  constructor(nodeName: string, clusterRange: string) {
    this.#nodeName = nodeName;
    this.#clusterRange = clusterRange;
  }

  /** The oldest Service first. A plan is the same object for as long as nothing about its Service changes. */
  plan(all: readonly ServiceAndSlices[], repliesReturn = (_: ServiceAndSlices) => false): ServicePlan[] {
    const plans = all.map((each) => {
      const wanted = { ...each, repliesReturn: repliesReturn(each) };
      const previous = this.#plans.get(objectKey(wanted.service.metadata));
      return previous && isUnchanged(previous, wanted) ? previous : this.#planOne(wanted, previous);
    });
    this.#plans = new Map(plans.map((plan) => [objectKey(plan.service.metadata), plan]));
    return plans.sort((a, b) => oldestFirst(a.service, b.service));
  }

  #planOne(wanted: Wanted, previous: ServicePlan | undefined): ServicePlan {
    const affinityIds = new Map<string, number>();
    const empty = { ...wanted, ports: [], rules: noRules(wanted.service.spec.clusterIP ?? ''), affinityIds };
    const count = countPaths(wanted);
    if (count > MAX_PATHS) {
      return {
        ...empty,
        excess: `its addresses times its ports times its endpoints and source ranges come to ${count}, and ${MAX_PATHS} is the most for one Service`,
      };
    }
    const proxied = proxiedService(wanted.service, wanted.slices, this.#nodeName);
    if (!proxied) return empty;

    // An endpoint that leaves and comes back gets a new id, so that it takes no client back from another.
    const rules = serviceRules({ ...proxied, repliesReturn: wanted.repliesReturn }, this.#clusterRange, (endpoint) => {
      const affinityId =
        affinityIds.get(endpoint) ?? previous?.affinityIds.get(endpoint) ?? ++this.#lastAffinityId % 2 ** 32;
      affinityIds.set(endpoint, affinityId);
      return affinityId;
    });
    return { ...empty, ports: proxied.ports, rules };
  }
}

const isUnchanged = (a: Wanted, b: Wanted) =>
  a.service === b.service &&
  a.repliesReturn === b.repliesReturn &&
  a.slices.length === b.slices.length &&
  a.slices.every((each, i) => each === b.slices[i]);

function countPaths({ service: { spec, status }, slices }: ServiceAndSlices): number {
  if (spec.clusterIP === 'None') return 0;
  const addresses = 1 + (spec.externalIPs?.length ?? 0) + (status.loadBalancer.ingress?.length ?? 0);
  const toRanges = (spec.ports?.length ?? 0) * (1 + (spec.loadBalancerSourceRanges?.length ?? 0));
  const toEndpoints = slices.reduce(
    (sum, { ports, endpoints }) => sum + (ports?.length ?? 0) * (endpoints?.length ?? 0),
    0,
  );
  return addresses * (toRanges + toEndpoints);
}
