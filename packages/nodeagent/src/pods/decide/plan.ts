// A pod starts in steps: its volumes and its sandbox, then its init containers, then the others. It ends in the reverse
// order. The next steps are worked out afresh from what exists, so a first start, a restart after a crash and an agent
// that takes over halfway all use the same code.
// Upstream's counterpart is computePodActions in pkg/kubelet/kuberuntime.
import type { ContainerSpec } from '../../model/pod.ts';
import type { ContainerRun, Sandbox } from '../../model/runtime.ts';
import type { Limits } from '../../model/runtime-config.ts';
import { podLimits } from '../../spec/resources.ts';
import { asAllocated } from './allocation.ts';
import { PULL_ERROR_SHOWN_FOR_MS } from './container-status.ts';
import { isAbandoned, isStarting } from './history.ts';
import {
  activeDeadline,
  type ContainerProgress,
  isAlive,
  isOutdated,
  type NextRun,
  type PodProgress,
} from './progress.ts';
import { interimLimits, isPodCgroupOutdated, RESIZE_KEY } from './resize.ts';
import { type PodView, startKey } from './view.ts';

/** Steps with one key never overlap, and share one record of failures. */
export type Step = { key: string } & (
  | { action: 'mountVolumes' }
  | { action: 'releaseVolumes' }
  | { action: 'runSandbox'; attempt: number }
  | { action: 'stopSandbox'; id: string }
  | { action: 'removeSandbox'; id: string }
  | { action: 'start'; container: ContainerProgress; run: NextRun; sandbox: Sandbox; isFirstInSandbox: boolean }
  | { action: 'stop' | 'preStop'; spec: ContainerSpec; run: ContainerRun; graceSeconds: number; message: string }
  | { action: 'resize'; updates: { spec: ContainerSpec; run: ContainerRun }[]; interim: Limits }
  | { action: 'remove'; run: ContainerRun }
);

export interface PodPlan {
  steps: Step[];
  /** The pod has ended, and holds nothing on the node but its logs. */
  settled: boolean;
  /** When to look again even if nothing happens. */
  wakeAt: number;
}

/** The steps to begin now, toward running the pod or toward its end. */
export function planPod(view: PodView, progress: PodProgress): PodPlan {
  const wanted = wantedSteps(view, progress);
  const isDue = ({ key }: Step) => !view.busy.has(key) && (view.failures.get(key)?.retryAt ?? 0) <= view.now;
  const times = [
    ...[...view.failures.values()].flatMap(({ at, retryAt }) => [retryAt, at + PULL_ERROR_SHOWN_FOR_MS]),
    ...(progress.ending ? [] : [activeDeadline(view.pod), view.volumes.refreshAt]),
    ...progress.containers.map(({ next }) => next?.notBefore ?? 0),
  ];
  return {
    steps: wanted.filter(isDue),
    settled: progress.ending !== undefined && !view.shuttingDown && wanted.length === 0 && view.busy.size === 0,
    wakeAt: Math.min(...times.filter((time) => time > view.now)),
  };
}

function wantedSteps(view: PodView, progress: PodProgress): Step[] {
  if (view.shuttingDown) return stopContainers(view, progress);
  return progress.ending ? stepsToEnd(view, progress) : stepsToRun(view, progress);
}

/**
 * The runs that are to be made again after a shutdown, as if they had never been. Otherwise the exit code of a stopped
 * container would fail its pod or pass it off as finished, and a Job would count the restarts, those of init
 * containers too. A pod that always restarts needs none of this.
 */
export function runsToRepeat({ pod, interrupted }: PodView, { containers, ending }: PodProgress): string[] {
  if (ending || pod.spec.restartPolicy === 'Always') return [];
  return containers.flatMap(({ role, latest }) => {
    if (!latest || role === 'ephemeral' || interrupted.has(latest.id)) return [];
    return isAlive(latest) || (role === 'init' && latest.exitCode === 0) ? [latest.id] : [];
  });
}

function stepsToRun(view: PodView, progress: PodProgress): Step[] {
  const sandbox = view.state.sandboxes[0];
  const isUsable = sandbox?.ready && !view.busy.has('sandbox');
  const steps = isUsable ? keepContainersRunning(view, progress) : replaceSandbox(view, progress);
  if (view.volumes.refreshAt <= view.now) steps.unshift({ key: 'volumes', action: 'mountVolumes' });
  return steps;
}

function replaceSandbox(view: PodView, { containers }: PodProgress): Step[] {
  // A sandbox that is still being made looks like one that has died.
  if (view.starting || view.busy.has('sandbox')) return [];
  const stops = containers.flatMap((each) => stop(each, gracePeriod(view), `Stopping container ${each.spec.name}`));
  if (stops.length > 0) return stops;
  const leftovers = stopSandboxes(view);
  if (leftovers.length > 0) return leftovers;
  if (!view.networkReady && !view.pod.spec.hostNetwork) return [];
  return [{ key: 'sandbox', action: 'runSandbox', attempt: (view.state.sandboxes[0]?.attempt ?? -1) + 1 }];
}

function keepContainersRunning(view: PodView, { containers }: PodProgress): Step[] {
  const stops = containers.flatMap((each) => stopIfUnfit(each, view));
  const isResizing = isPodCgroupOutdated(view) || containers.some(({ size }) => size?.needs === 'update');
  // A container may not fit into the pod's cgroup before that is resized. A resize that fails holds up no start.
  const startsWait = view.busy.has(RESIZE_KEY) || (isResizing && !view.failures.has(RESIZE_KEY));
  return [
    ...stops,
    ...(isResizing ? resize(view, containers) : []),
    ...(startsWait ? [] : startNext(view, containers)),
    ...collectGarbage(view, containers),
  ];
}

/** It waits for the containers that are on their way in or out, which have their old size. */
function resize(view: PodView, containers: ContainerProgress[]): Step[] {
  const running = containers.flatMap(({ spec, latest: run, size }) => (run && isAlive(run) ? { spec, run, size } : []));
  if (view.starting || running.some(({ size }) => size?.needs === 'restart')) return [];
  const resources = new Map(running.map(({ spec, size }) => [spec.name, size?.inForce ?? spec.resources]));
  const before = view.podLimits ?? podLimits(asAllocated(view.pod, { ...view.allocation, resources }));
  const runs = running.map(({ run }) => run);
  const updates = running.filter(({ size }) => size?.needs === 'update');
  return [{ key: RESIZE_KEY, action: 'resize', updates, interim: interimLimits(before, podLimits(view.pod), runs) }];
}

/** One start at a time, in the pod's order: a postStart hook holds up the containers after it. */
function startNext(view: PodView, containers: ContainerProgress[]): Step[] {
  const [sandbox] = view.state.sandboxes;
  if (!sandbox || view.starting || view.volumes.state !== 'mounted') return [];
  for (const container of containers) {
    const { spec, next, blocked } = container;
    const key = startKey(spec.name);
    if (!next || blocked || Math.max(next.notBefore, view.failures.get(key)?.retryAt ?? 0) > view.now) continue;
    // The runtime lets a name and attempt be used once, so an abandoned run must go first.
    if (view.state.containers.some((run) => run.name === spec.name && isAbandoned(run, view))) return [];
    const isFirstInSandbox = !view.state.containers.some(({ sandboxId }) => sandboxId === sandbox.id);
    return [{ key, action: 'start', container, run: next, sandbox, isFirstInSandbox }];
  }
  return [];
}

function stopIfUnfit(container: ContainerProgress, view: PodView): Step[] {
  const { spec, latest, restartPolicy, size } = container;
  if (!latest) return [];
  const probe = view.health.get(latest.id)?.failedProbe;
  if (probe) {
    const grace = spec[`${probe}Probe`]?.terminationGracePeriodSeconds ?? gracePeriod(view);
    const outlook = restartPolicy === 'Never' ? '' : ', will be restarted';
    return stop(container, Number(grace), `Container ${spec.name} failed ${probe} probe${outlook}`);
  }
  if (isOutdated(latest, spec)) {
    return stop(container, gracePeriod(view), `Container ${spec.name} definition changed, will be restarted`);
  }
  if (size?.needs === 'restart') {
    return stop(container, gracePeriod(view), `Container ${spec.name} resize requires restart`);
  }
  return latest.state === 'unknown' ? stop(container, gracePeriod(view), `Stopping container ${spec.name}`) : [];
}

/** Each container keeps its last two runs, the older for `kubectl logs --previous`. */
function collectGarbage(view: PodView, containers: ContainerProgress[]): Step[] {
  const kept = new Set(containers.flatMap(({ latest, previous }) => [latest?.id, previous?.id]));
  const { sandboxes, containers: runs } = view.state;
  const oldRuns = runs.filter((run) => !kept.has(run.id) && !isStarting(run, view));
  const emptySandboxes = sandboxes.slice(1).filter(({ id }) => !runs.some((run) => run.sandboxId === id));
  return [
    ...oldRuns.map((run): Step => ({ key: `remove/${run.id}`, action: 'remove', run })),
    ...emptySandboxes.map(({ id }): Step => ({ key: `remove/${id}`, action: 'removeSandbox', id })),
  ];
}

/** Sidecars outlive the other containers, and stop one by one, last first. */
function stopContainers(view: PodView, { containers }: PodProgress): Step[] {
  const alive = containers.filter(({ latest }) => isAlive(latest));
  const others = alive.filter(({ role }) => role !== 'sidecar');
  const toStop = others.length > 0 || view.starting ? others : alive.slice(-1);
  const stops = toStop.flatMap((each) => stop(each, gracePeriod(view), `Stopping container ${each.spec.name}`));
  const hooks = alive.filter((each) => !toStop.includes(each)).flatMap((each) => preStop(each, view));
  return [...stops, ...hooks];
}

function stepsToEnd(view: PodView, progress: PodProgress): Step[] {
  const stops = stopContainers(view, progress);
  if (stops.length > 0 || view.busy.size > 0) return stops;

  const sandboxes = stopSandboxes(view);
  if (sandboxes.length > 0) return sandboxes;
  return view.volumes.state === 'released' ? [] : [{ key: 'release', action: 'releaseVolumes' }];
}

/** Only a sidecar's stop signal waits for its turn. Its hook runs at once, so that it can begin to drain. */
function preStop({ spec, latest: run }: ContainerProgress, view: PodView): Step[] {
  if (!run || !spec.lifecycle?.preStop || view.preStopped.has(run.id)) return [];
  const message = `Stopping container ${spec.name}`;
  return [{ key: `pre-stop/${run.id}`, action: 'preStop', spec, run, graceSeconds: gracePeriod(view), message }];
}

function stopSandboxes({ state, stoppedSandboxes }: PodView): Step[] {
  const unstopped = state.sandboxes.filter(({ id }) => !stoppedSandboxes.has(id));
  return unstopped.map(({ id }) => ({ key: `stop/${id}`, action: 'stopSandbox', id }));
}

/** The grace period is part of the key, so that a shorter one overtakes a stop that is under way. */
function stop({ spec, latest: run }: ContainerProgress, graceSeconds: number, message: string): Step[] {
  if (!run || !isAlive(run)) return [];
  return [{ key: `stop/${run.id}/${graceSeconds}`, action: 'stop', spec, run, graceSeconds, message }];
}

function gracePeriod({ pod, gone, eviction }: PodView): number {
  // A pod that was deleted by force may already have a successor elsewhere.
  if (gone) return 0;
  if (eviction) return 1;
  return Number(pod.metadata.deletionGracePeriodSeconds ?? pod.spec.terminationGracePeriodSeconds ?? 30);
}
