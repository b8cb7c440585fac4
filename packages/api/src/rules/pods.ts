// Facts about a pod that several components must agree on.
import { findCondition, isConditionTrue } from '../objects/conditions.ts';
import type { Container, ContainerPort, Pod, PodSpec } from '../objects/kinds.generated.ts';
import { isDeleting } from '../objects/objects.ts';
import { Quantity } from '../values/quantity.ts';

export const isPodReady = (pod: Pod): boolean => isConditionTrue(pod.status.conditions, 'Ready');

/** It has finished for good, and holds no resources on its node. */
export const isPodTerminal = (pod: Pod): boolean => pod.status.phase === 'Succeeded' || pod.status.phase === 'Failed';

/** A pod that has ended or lost its sandbox still shows its last address, which by then may be another's. */
export function heldAddress(pod: Pod): string | undefined {
  const hasNoSandbox = findCondition(pod.status.conditions, 'PodReadyToStartContainers')?.status === 'False';
  return hasNoSandbox || isPodTerminal(pod) ? undefined : pod.status.podIP;
}

/** It counts toward its owner's replicas. */
export const isPodActive = (pod: Pod): boolean => !isPodTerminal(pod) && !isDeleting(pod);

/** For an init container: it keeps running beside the pod's containers. */
export const isSidecar = (container: Container): boolean => container.restartPolicy === 'Always';

/** The ports that a pod holds on its node. Of the init containers, only sidecars hold any. */
export function hostPorts({ spec }: Pod): (ContainerPort & { hostPort: number })[] {
  return [...(spec.initContainers ?? []).filter(isSidecar), ...spec.containers]
    .flatMap(({ ports = [] }) => ports)
    .filter((port): port is ContainerPort & { hostPort: number } => Boolean(port.hostPort));
}

export type ResourceAmounts = Map<string, Quantity>;

/**
 * The most that a pod asks for at any time. Init containers run one at a time, each beside the
 * sidecars declared before it; then the containers run beside all the sidecars. `only` names the resources to count.
 */
export function podResources(spec: PodSpec, which: 'requests' | 'limits', only?: readonly string[]): ResourceAmounts {
  const amountsIn = (list: Record<string, string> = {}): Amounts =>
    (only?.filter((name) => Object.hasOwn(list, name)) ?? Object.keys(list)).map((name) => [
      name,
      Quantity.parse(list[name] ?? 0),
    ]);
  const running: ResourceAmounts = new Map();
  const peak: ResourceAmounts = new Map();
  for (const container of spec.initContainers ?? []) {
    // What it does not name is no higher than it was before.
    for (const [name, amount] of amountsIn(container.resources?.[which])) {
      const together = running.get(name)?.add(amount) ?? amount;
      raise(peak, name, together);
      if (isSidecar(container)) running.set(name, together);
    }
  }
  for (const container of spec.containers) add(running, amountsIn(container.resources?.[which]));
  for (const [name, amount] of running) raise(peak, name, amount);

  for (const [name, amount] of amountsIn(spec.resources?.[which])) peak.set(name, amount);
  // Overhead raises a limit that is set, but does not make one.
  const overhead = amountsIn(spec.overhead).filter(([name]) => which === 'requests' || peak.has(name));
  return add(peak, overhead);
}

type Amounts = [name: string, Quantity][];

function add(total: ResourceAmounts, more: Amounts): ResourceAmounts {
  for (const [name, amount] of more) total.set(name, total.get(name)?.add(amount) ?? amount);
  return total;
}

function raise(peak: ResourceAmounts, name: string, amount: Quantity): void {
  if ((peak.get(name)?.compare(amount) ?? -1) < 0) peak.set(name, amount);
}

export type QosClass = 'Guaranteed' | 'Burstable' | 'BestEffort';

export function qosClass(spec: PodSpec): QosClass {
  const podLevel = spec.resources?.requests ?? spec.resources?.limits;
  const containers = [...(spec.initContainers ?? []), ...spec.containers];
  const pairs = (podLevel ? [spec.resources] : containers.map((container) => container.resources)).flatMap(
    (resources) =>
      ['cpu', 'memory'].map((name) => ({
        request: Quantity.parse(resources?.requests?.[name] ?? 0).nanos,
        limit: Quantity.parse(resources?.limits?.[name] ?? 0).nanos,
      })),
  );
  if (pairs.every(({ request, limit }) => request === 0n && limit === 0n)) return 'BestEffort';
  return pairs.every(({ request, limit }) => limit > 0n && request === limit) ? 'Guaranteed' : 'Burstable';
}
