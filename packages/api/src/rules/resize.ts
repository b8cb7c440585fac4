// A running pod can be resized through `pods/resize`. Its spec then says what is wanted, and its status what the node
// has set aside and what is in force. Until they agree, the scheduler and the quota must allow for either.
// Upstream's counterpart is UseStatusResources in k8s.io/component-helpers/resource.
import { equalJson } from '../json/json.ts';
import { findCondition } from '../objects/conditions.ts';
import type { Container, ContainerStatus, Pod, PodSpec } from '../objects/kinds.generated.ts';
import { Quantity } from '../values/quantity.ts';
import { isSidecar } from './pods.ts';

export const RESIZABLE_RESOURCES = ['cpu', 'memory'] as const;

/** The pod's spec, with the containers and sidecars that `change` gives. It is the same object if they all are. */
export function mapResizable(
  { spec, status }: Pod,
  change: (container: Container, status: ContainerStatus | undefined) => Container,
): PodSpec {
  const reported = [...(status.containerStatuses ?? []), ...(status.initContainerStatuses ?? [])];
  const statuses = new Map(reported.map((each) => [each.name, each]));
  const changed = (container: Container) => change(container, statuses.get(container.name));
  const containers = spec.containers.map(changed);
  const initContainers = spec.initContainers?.map((each) => (isSidecar(each) ? changed(each) : each));
  const isSame =
    containers.every((each, index) => each === spec.containers[index]) &&
    (initContainers ?? []).every((each, index) => each === spec.initContainers?.[index]);
  return isSame ? spec : { ...spec, containers, initContainers };
}

/** The spec with the most that each container has or may get. A resize that the node calls infeasible gets nothing. */
export function specAsCounted(pod: Pod): PodSpec {
  if (!pod.status?.containerStatuses) return pod.spec;
  const isInfeasible = isResizeInfeasible(pod);
  return mapResizable(pod, (container, status) => {
    if (!status?.resources) return container;
    const wanted = isInfeasible ? {} : container.resources;
    const resources = {
      ...container.resources,
      requests: largest(wanted.requests, status.resources.requests, status.allocatedResources),
      limits: largest(wanted.limits, status.resources.limits),
    };
    return equalJson(resources, container.resources) ? container : { ...container, resources };
  });
}

/** A verdict on an earlier spec says nothing of this one, which would otherwise pass its quota uncounted. */
function isResizeInfeasible({ metadata, status }: Pod): boolean {
  const pending = findCondition(status.conditions, 'PodResizePending');
  const isOutdated = (pending?.observedGeneration || Number.POSITIVE_INFINITY) < (metadata.generation ?? 0);
  return pending?.reason === 'Infeasible' && !isOutdated;
}

type ResourceList = Record<string, string> | undefined;

function largest(...lists: ResourceList[]): ResourceList {
  const most = new Map<string, string>();
  for (const [name, amount] of lists.flatMap((list) => Object.entries(list ?? {}))) {
    const known = most.get(name);
    if (known === undefined || (known !== amount && Quantity.parse(amount).compare(Quantity.parse(known)) > 0))
      most.set(name, amount);
  }
  return most.size > 0 ? Object.fromEntries(most) : undefined;
}
