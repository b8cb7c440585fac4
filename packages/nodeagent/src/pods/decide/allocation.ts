// A resize has two halves. First the node decides whether it has room, and allocates the new resources to the pod.
// That is this file. From then on the agent works with the allocated resources in place of the spec's, and `resize.ts`
// brings the containers in line with them.
// Upstream's counterpart is pkg/kubelet/allocation.
import {
  equalJson,
  findCondition,
  getOwn,
  mapResizable,
  type Node,
  type Pod,
  podResources,
  Quantity,
  qosClass,
  RESIZABLE_RESOURCES,
  type ResourceRequirements,
} from '@coracle/api';
import type { Explanation } from '../../model/pod.ts';
import { shortage } from './admission.ts';

/** What the node has agreed to give a pod. */
export interface Allocation {
  /** By name, for the containers and sidecars. */
  resources: ReadonlyMap<string, ResourceRequirements>;
  /** Of the pod, when they were agreed to. */
  generation: number | undefined;
  /** Why the pod does not get what its spec now asks for. */
  pending?: Explanation & { generation: number | undefined };
}

/** All that the spec asks for. */
export function allocationFor(pod: Pod): Allocation {
  const containers = [...pod.spec.containers, ...(pod.spec.initContainers ?? [])];
  const resources = new Map(containers.map(({ name, resources }) => [name, resources]));
  return { resources, generation: pod.metadata.generation };
}

/** What an earlier agent agreed to, as its last status shows it. For a new pod that is the spec. */
export function reportedAllocation(pod: Pod): Allocation {
  const { conditions, observedGeneration } = pod.status;
  const isGranted = observedGeneration === pod.metadata.generation && !findCondition(conditions, 'PodResizePending');
  const spec = mapResizable(pod, (container, status) => {
    if (isGranted || !status?.resources) return container;
    const { resources } = container;
    const reported = { requests: status.allocatedResources, limits: status.resources.limits };
    return { ...container, resources: withAmountsOf(reported, RESIZABLE_RESOURCES, resources) };
  });
  const generation = findCondition(conditions, 'PodResizeInProgress')?.observedGeneration ?? pod.metadata.generation;
  return { ...allocationFor({ ...pod, spec }), generation };
}

/** `base`, but with the requests and limits that `source` has of these resources. */
export function withAmountsOf(
  source: ResourceRequirements,
  names: readonly string[],
  base: ResourceRequirements,
): ResourceRequirements {
  if (names.length === 0) return base;
  const merged = (side: 'requests' | 'limits') => {
    const kept = Object.entries(base[side] ?? {}).filter(([name]) => !names.includes(name));
    const entries = [...kept, ...Object.entries(source[side] ?? {}).filter(([name]) => names.includes(name))];
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  };
  return { ...base, limits: merged('limits'), requests: merged('requests') };
}

/** The pod as the node runs it. It is the same object unless a resize is pending. */
export function asAllocated(pod: Pod, allocation: Allocation): Pod {
  const spec = mapResizable(pod, (container) => {
    const resources = allocation.resources.get(container.name) ?? container.resources;
    return equalJson(resources, container.resources) ? container : { ...container, resources };
  });
  return spec === pod.spec ? pod : { ...pod, spec };
}

export interface ResizeRequest {
  wanted: Pod;
  allocated: Pod;
}

const requestOf = ({ spec }: Pod, name: string) => podResources(spec, 'requests', [name]).get(name) ?? Quantity.zero;

const grownResources = ({ wanted, allocated }: ResizeRequest) =>
  RESIZABLE_RESOURCES.filter((name) => requestOf(wanted, name).compare(requestOf(allocated, name)) > 0);

/** `Infeasible` if the node is too small, and `Deferred` if the other pods leave too little of it. */
export function resizeRefusal(request: ResizeRequest, others: () => Pod[], node: Node): Explanation | undefined {
  const grown = grownResources(request);
  for (const name of grown.toReversed()) {
    const amounts = [requestOf(request.wanted, name), Quantity.parse(getOwn(node.status.allocatable, name) ?? 0)];
    const [requested = 0, capacity = 0] = amounts.map((amount) => (name === 'cpu' ? amount.millis : amount.value));
    const message = `Node didn't have enough capacity: ${name}, requested: ${requested}, capacity: ${capacity}`;
    if (requested > capacity) return { reason: 'Infeasible', message };
  }
  const lack = grown.length > 0 ? shortage(request.wanted, others(), node, grown) : undefined;
  return lack && { reason: 'Deferred', message: lack.message };
}

/** First those that need no more room, then by priority, then Guaranteed pods, then those that have waited longest. */
export function mostUrgentFirst<T extends ResizeRequest>(requests: readonly T[]): T[] {
  const ranksOf = (request: ResizeRequest) => {
    const { spec, status } = request.wanted;
    const since = findCondition(status.conditions, 'PodResizePending')?.lastTransitionTime;
    return [
      Number(grownResources(request).length > 0),
      -(spec.priority ?? 0),
      Number(qosClass(spec) !== 'Guaranteed'),
      since ? Date.parse(since) : Number.MAX_SAFE_INTEGER,
    ];
  };
  return requests
    .map((request) => ({ request, ranks: ranksOf(request) }))
    .sort((a, b) => a.ranks.map((rank, index) => rank - (b.ranks[index] ?? 0)).find(Boolean) ?? 0)
    .map(({ request }) => request);
}
