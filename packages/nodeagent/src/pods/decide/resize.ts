// The second half of a resize: the containers are brought in line with what the node has allocated to them. A container
// is changed while it runs, unless its `resizePolicy` asks for a restart. What its cgroup holds is read from the
// runtime, so an agent that died halfway leaves nothing that the next cannot see.
// Upstream's counterpart is computePodResizeAction in pkg/kubelet/kuberuntime.
import {
  equalJson,
  type Pod,
  type PodCondition,
  RESIZABLE_RESOURCES,
  type ResourceRequirements,
  setCondition,
} from '@coracle/api';
import { bareId, type ContainerSpec, reportedStatus } from '../../model/pod.ts';
import type { ContainerRun } from '../../model/runtime.ts';
import { type Limits, RUN_ANNOTATIONS } from '../../model/runtime-config.ts';
import { containerLimits, podLimits } from '../../spec/resources.ts';
import { withAmountsOf } from './allocation.ts';
import type { PodView } from './view.ts';

export const RESIZE_KEY = 'resize';
export const RESIZE_CONDITIONS = ['PodResizePending', 'PodResizeInProgress'];

/** How a run stands toward its container's allocation. */
export interface RunSize {
  inForce: ResourceRequirements;
  needs?: 'restart' | 'update';
}

const CGROUP_SETTINGS = { cpu: ['cpuShares', 'cpuQuota'], memory: ['memoryLimitInBytes'] } as const;

const differIn = (name: string, a: ResourceRequirements, b: ResourceRequirements) =>
  a.requests?.[name] !== b.requests?.[name] || a.limits?.[name] !== b.limits?.[name];

export const resourcesThatDiffer = (a: Limits, b: Limits) =>
  RESIZABLE_RESOURCES.filter((name) => CGROUP_SETTINGS[name].some((setting) => a[setting] !== b[setting]));

function createdWith({ annotations }: ContainerRun): ResourceRequirements | undefined {
  const text = annotations[RUN_ANNOTATIONS.resources];
  return text ? JSON.parse(text) : undefined;
}

export function wasResizedSince(run: ContainerRun, { resources }: ContainerSpec): boolean {
  return RESIZABLE_RESOURCES.some((name) => differIn(name, createdWith(run) ?? resources, resources));
}

export function sizeOf(run: ContainerRun, spec: ContainerSpec, pod: Pod): RunSize {
  const reported = reportedStatus(spec.name, pod);
  const lastReported = bareId(reported?.containerID) === run.id ? reported?.resources : undefined;
  const lastKnown = lastReported ?? createdWith(run) ?? spec.resources;
  const needsRestart = (name: string) =>
    spec.resizePolicy?.some((each) => each.resourceName === name && each.restartPolicy === 'RestartContainer') &&
    differIn(name, lastKnown, spec.resources);
  const forRestart = RESIZABLE_RESOURCES.filter(needsRestart);
  const actual = run.limits ?? containerLimits(pod, lastKnown);
  const forUpdate = run.state === 'running' ? resourcesThatDiffer(actual, containerLimits(pod, spec.resources)) : [];

  const inForce = withAmountsOf(lastKnown, [...forRestart, ...forUpdate], spec.resources);
  if (forRestart.length > 0) return { inForce, needs: 'restart' };
  return { inForce, needs: forUpdate.length > 0 ? 'update' : undefined };
}

/** Whether the pod's own cgroup, which holds those of its containers, is yet to be changed. */
export function isPodCgroupOutdated(view: PodView): boolean {
  return view.state.sandboxes[0]?.ready === true && !equalJson(view.podLimits, podLimits(view.pod));
}

/**
 * The pod's limits while its containers are changed: room for the old and for the new. A lower memory limit would kill
 * them, and cgroup v1 refuses a CPU quota above the parent's.
 */
export function interimLimits(before: Limits, after: Limits, runs: readonly ContainerRun[]): Limits {
  const widest = (setting: 'cpuQuota' | 'memoryLimitInBytes') => {
    const isUnlimited = before[setting] === 0 || after[setting] === 0;
    return isUnlimited
      ? 0
      : Math.max(before[setting], after[setting], ...runs.map((run) => run.limits?.[setting] ?? 0));
  };
  return { ...after, cpuQuota: widest('cpuQuota'), memoryLimitInBytes: widest('memoryLimitInBytes') };
}

/** Each of the two is there only while it is true. */
export function resizeConditions(view: PodView, containersLag: boolean): PodCondition[] {
  const { pod, allocation, failures, now } = view;
  const holds = (type: string, details: Partial<PodCondition>) => {
    const previous = pod.status.conditions?.filter((each) => each.type === type);
    return setCondition<PodCondition>(previous, { type, status: 'True', ...details }, now);
  };
  const conditions: PodCondition[] = [];
  if (allocation.pending) {
    const { reason, message, generation } = allocation.pending;
    conditions.push(...holds('PodResizePending', { reason, message, observedGeneration: generation }));
  }
  if (containersLag || (isPodCgroupOutdated(view) && !view.busy.has('sandbox'))) {
    const failure = failures.get(RESIZE_KEY);
    const error = failure && { reason: 'Error', message: failure.message };
    conditions.push(...holds('PodResizeInProgress', { ...error, observedGeneration: allocation.generation }));
  }
  return conditions;
}
