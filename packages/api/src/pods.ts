// Facts about a pod that several components must agree on.
import { isConditionTrue } from './conditions.ts';
import type { Container, Pod, PodSpec } from './generated/kinds.ts';
import { isDeleting } from './objects.ts';
import { Quantity } from './quantity.ts';

export const isPodReady = (pod: Pod): boolean => isConditionTrue(pod.status.conditions, 'Ready');

/** It has finished for good, and holds no resources on its node. */
export const isPodTerminal = (pod: Pod): boolean => pod.status.phase === 'Succeeded' || pod.status.phase === 'Failed';

/** It counts toward its owner's replicas. */
export const isPodActive = (pod: Pod): boolean => !isPodTerminal(pod) && !isDeleting(pod);

/** For an init container: it keeps running beside the pod's containers. */
export const isSidecar = (container: Container): boolean => container.restartPolicy === 'Always';

export type ResourceAmounts = Map<string, Quantity>;

/**
 * The most that a pod asks for at any time. Init containers run one at a time, each beside the
 * sidecars declared before it; then the containers run beside all the sidecars.
 */
export function podResources(spec: PodSpec, which: 'requests' | 'limits'): ResourceAmounts {
  const running: ResourceAmounts = new Map();
  const peak: ResourceAmounts = new Map();
  for (const container of spec.initContainers ?? []) {
    const own = container.resources?.[which] ?? {};
    // What it does not name is no higher than it was before.
    const before = Object.keys(own).map((name) => [name, running.get(name) ?? Quantity.zero] as const);
    raise(peak, add(new Map(before), own));
    if (isSidecar(container)) add(running, own);
  }
  for (const container of spec.containers) add(running, container.resources?.[which]);
  raise(peak, running);

  for (const [name, amount] of Object.entries(spec.resources?.[which] ?? {})) peak.set(name, Quantity.parse(amount));
  // Overhead raises a limit that is set, but does not make one.
  const overhead = Object.entries(spec.overhead ?? {}).filter(([name]) => which === 'requests' || peak.has(name));
  return add(peak, Object.fromEntries(overhead));
}

function add(total: ResourceAmounts, more: Record<string, string> = {}): ResourceAmounts {
  for (const [name, amount] of Object.entries(more)) {
    total.set(name, (total.get(name) ?? Quantity.zero).add(Quantity.parse(amount)));
  }
  return total;
}

function raise(peak: ResourceAmounts, amounts: ResourceAmounts): void {
  for (const [name, amount] of amounts) if ((peak.get(name)?.compare(amount) ?? -1) < 0) peak.set(name, amount);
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
