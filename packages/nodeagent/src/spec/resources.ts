// Requests and limits, in the kernel's terms.

import { isSidecar, type Pod, podResources, Quantity, qosClass, type ResourceRequirements } from '@coracle/api';
import type { ContainerSpec } from '../model/pod.ts';
import type { Limits, Resources } from '../model/runtime-config.ts';

const CPU_PERIOD = 100_000;
const SYSTEM_NODE_CRITICAL = 2_000_001_000;

const clamp = (value: number, least: number, most: number) => Math.min(Math.max(value, least), most);
const amountOf = (text: string | undefined) => Quantity.parse(text ?? 0);

function toLimits(cpuRequest = Quantity.zero, cpuLimit = Quantity.zero, memoryLimit = Quantity.zero): Limits {
  return {
    cpuShares: clamp(Math.floor((cpuRequest.millis * 1024) / 1000), 2, 262_144),
    cpuPeriod: CPU_PERIOD,
    cpuQuota: cpuLimit.millis > 0 ? clamp((cpuLimit.millis * CPU_PERIOD) / 1000, 1000, 2 ** 43) : 0,
    memoryLimitInBytes: Math.min(memoryLimit.value, Number.MAX_SAFE_INTEGER),
  };
}

/** A pod has a limit if it sets one, or if every one of its containers does. */
export function podLimits({ spec }: Pod): Limits {
  const containers = [...(spec.initContainers ?? []), ...spec.containers];
  const limitOf = (name: string) =>
    spec.resources?.limits?.[name] || containers.every(({ resources }) => amountOf(resources.limits?.[name]).nanos > 0n)
      ? podResources(spec, 'limits').get(name)
      : undefined;
  return toLimits(podResources(spec, 'requests').get('cpu'), limitOf('cpu'), limitOf('memory'));
}

/** A limit that the container lacks is the pod's. */
export function containerLimits(pod: Pod, { requests, limits }: ResourceRequirements): Limits {
  const limitOf = (name: string) => amountOf(limits?.[name] ?? pod.spec.resources?.limits?.[name]);
  return toLimits(amountOf(requests?.cpu), limitOf('cpu'), limitOf('memory'));
}

export function containerResources(
  pod: Pod,
  container: ContainerSpec,
  machine: { memoryBytes: number; cgroupVersion: 1 | 2; limitsSwap: boolean },
): Resources {
  const limits = containerLimits(pod, container.resources);
  return {
    ...limits,
    oomScoreAdj: oomScoreAdjustment(pod, container, machine.memoryBytes),
    // This counts memory and swap together. Without it a container over its limit would swap instead of dying.
    memorySwapLimitInBytes: machine.limitsSwap ? limits.memoryLimitInBytes : undefined,
    unified: machine.cgroupVersion === 2 ? { 'memory.oom.group': '1' } : undefined,
  };
}

/** When the node runs out of memory, BestEffort pods die first, then those that asked for least. */
function oomScoreAdjustment({ spec }: Pod, container: ContainerSpec, machineMemory: number): number {
  const qos = qosClass(spec);
  if (qos === 'Guaranteed' || (spec.priority ?? 0) >= SYSTEM_NODE_CRITICAL) return -997;
  if (qos === 'BestEffort') return 1000;
  const requestOf = ({ resources }: ContainerSpec) => amountOf(resources.requests?.memory).value;
  // A sidecar must not die before the containers it serves.
  const least = isSidecar(container) ? Math.min(...spec.containers.map(requestOf)) : 0;
  return clamp(1000 - Math.floor((1000 * Math.max(requestOf(container), least)) / machineMemory), 3, 999);
}
