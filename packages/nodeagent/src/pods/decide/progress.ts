// Where each container of a pod stands: whether it has run, and whether and when it runs again. Both the plan and the
// status are read off this. A container that exits is restarted in place, as the pod's `restartPolicy` says, with
// growing pauses so that a broken one does not wear out the node.
// Upstream's counterparts are ShouldContainerBeRestarted in pkg/kubelet/container and doBackOff in its kuberuntime.

import { isDeleting, isPodTerminal, isSidecar, type Pod } from '@coracle/api';
import { type ContainerSpec, type Explanation, reportedStatus } from '../../model/pod.ts';
import type { ContainerRun } from '../../model/runtime.ts';
import { RUN_ANNOTATIONS } from '../../model/runtime-config.ts';
import { runsOf } from './history.ts';
import { type RunSize, sizeOf, wasResizedSince } from './resize.ts';
import type { PodView } from './view.ts';

/** A run this long is forgiven the crashes before it. */
const STABLE_RUN_MS = 10 * 60_000;

export type Role = 'init' | 'sidecar' | 'main' | 'ephemeral';

export interface ContainerProgress {
  spec: ContainerSpec;
  role: Role;
  restartPolicy: string;
  latest?: ContainerRun;
  previous?: ContainerRun;
  /** Of the latest run, if the container can be resized. */
  size?: RunSize;
  /** Set if the container is owed another run. */
  next?: NextRun;
  /** An init container before it has yet to finish, or a sidecar to start. */
  blocked: boolean;
}

export interface NextRun {
  attempt: number;
  notBefore: number;
  backOffStep: number;
}

export interface PodProgress {
  containers: ContainerProgress[];
  /** The init containers that the others still wait for. */
  awaited: string[];
  /** Set once nothing more is to be started. It has a cause if the node itself ended the pod. */
  ending?: { cause?: Explanation };
}

export const isAlive = (run: ContainerRun | undefined): boolean => run?.state === 'running' || run?.state === 'unknown';

/** Besides its resources, the image is the one thing about a container that can be changed. */
export function isOutdated(run: ContainerRun, spec: ContainerSpec): boolean {
  return (run.annotations[RUN_ANNOTATIONS.image] ?? spec.image) !== spec.image;
}

/** Once a status has shown such an end, the API server lets the container have no other state. */
export function looksFinal(restartPolicy: string, { exitCode }: ContainerRun): boolean {
  return restartPolicy === 'Never' || (restartPolicy === 'OnFailure' && exitCode === 0);
}

export function activeDeadline({ spec, status }: Pod): number {
  if (spec.activeDeadlineSeconds === undefined || !status.startTime) return Number.POSITIVE_INFINITY;
  return Date.parse(status.startTime) + Number(spec.activeDeadlineSeconds) * 1000;
}

export function assessProgress(view: PodView): PodProgress {
  const containers = withRoles(view.pod).map(({ spec, role }): ContainerProgress => {
    const [latest, previous] = runsOf(spec.name, view);
    const size = latest && (role === 'main' || role === 'sidecar') ? sizeOf(latest, spec, view.pod) : undefined;
    return { spec, role, restartPolicy: restartPolicyOf(role, view.pod), latest, previous, size, blocked: false };
  });
  const awaited = awaitedInitContainers(containers, view);
  const gate = containers.findIndex(({ spec }) => spec.name === awaited[0]);
  for (const [index, each] of containers.entries()) {
    each.blocked = gate >= 0 && index > gate && each.role !== 'ephemeral';
    each.next = nextRun(each, awaited, view);
  }
  const ending = endingOf(containers, view);
  if (ending) for (const each of containers) each.next = undefined;
  return { containers, awaited, ending };
}

function withRoles({ spec }: Pod): { spec: ContainerSpec; role: Role }[] {
  return [
    ...(spec.initContainers ?? []).map((each) => ({ spec: each, role: isSidecar(each) ? 'sidecar' : 'init' }) as const),
    ...spec.containers.map((each) => ({ spec: each, role: 'main' }) as const),
    ...(spec.ephemeralContainers ?? []).map((each) => ({ spec: each, role: 'ephemeral' }) as const),
  ];
}

function restartPolicyOf(role: Role, { spec }: Pod): string {
  const init = spec.restartPolicy === 'Never' ? 'Never' : 'OnFailure';
  return { init, sidecar: 'Always', main: spec.restartPolicy, ephemeral: 'Never' }[role];
}

const inNewestSandbox = (run: ContainerRun | undefined, view: PodView) =>
  run?.sandboxId === (view.state.sandboxes[0]?.id ?? '');

/** Init containers run again in each new sandbox. Once a container has run there, all before it have passed. */
function awaitedInitContainers(containers: ContainerProgress[], view: PodView): string[] {
  const reached = containers.findLastIndex(({ role, latest }) => role !== 'ephemeral' && inNewestSandbox(latest, view));
  const hasPassed = ({ role, latest }: ContainerProgress) =>
    role === 'sidecar'
      ? view.health.get(latest?.id ?? '')?.started
      : latest?.state === 'exited' && latest.exitCode === 0;
  return containers
    .filter((each, index) => index > reached || (index === reached && !hasPassed(each)))
    .filter(({ role }) => role === 'init' || role === 'sidecar')
    .map(({ spec }) => spec.name);
}

function nextRun(
  { spec, role, restartPolicy, latest, size }: ContainerProgress,
  awaited: string[],
  view: PodView,
): NextRun | undefined {
  if (role === 'init' && !awaited.includes(spec.name)) return undefined;
  if (!latest) return { attempt: 0, notBefore: 0, backOffStep: 0 };
  if (isAlive(latest)) return undefined;

  const attempt = latest.attempt + 1;
  const atOnce = { attempt, notBefore: 0, backOffStep: 0 };
  if (role === 'init' && latest.exitCode === 0) return atOnce;
  const isFinal = looksFinal(restartPolicy, latest);
  if (isFinal && reportedStatus(spec.name, view.pod)?.state.terminated?.containerID?.endsWith(latest.id))
    return undefined;
  if (isOutdated(latest, spec) || size?.needs === 'restart') return atOnce;
  if (restartPolicy === 'Never' || (isFinal && !view.failedProbes.has(latest.id))) return undefined;

  const wasStable = latest.startedAt > 0 && latest.finishedAt - latest.startedAt >= STABLE_RUN_MS;
  // More memory may be the cure for its crashes.
  const startsAfresh = wasStable || !inNewestSandbox(latest, view) || wasResizedSince(latest, spec);
  const step = startsAfresh ? 0 : Number(latest.annotations[RUN_ANNOTATIONS.backOffStep] ?? 0);
  return { attempt, notBefore: step === 0 ? 0 : latest.finishedAt + crashBackOff(step, view), backOffStep: step + 1 };
}

/** The first restart is immediate. Later ones wait 10 s, 20 s and so on, up to five minutes. */
export const crashBackOff = (step: number, { crashBackOff: first = 10_000 }: PodView) =>
  Math.min(first * 2 ** (step - 1), 300_000);

function endingOf(containers: ContainerProgress[], view: PodView): PodProgress['ending'] {
  const isOver = ({ latest, next }: ContainerProgress) => latest?.state === 'exited' && !next;
  const initFailed = containers.some((each) => each.role === 'init' && isOver(each) && each.latest?.exitCode !== 0);
  const finished = containers.every((each) => each.role !== 'main' || isOver(each));
  const { pod, rejection, eviction } = view;

  if (rejection) return { cause: { reason: rejection.reason, message: `Pod was rejected: ${rejection.message}` } };
  if (isPodTerminal(pod)) return {};
  if (eviction) return { cause: { reason: 'Evicted', message: eviction.message } };
  if (view.now >= activeDeadline(pod) && !(finished && endedBefore(activeDeadline(pod), containers))) {
    const message = 'Pod was active on the node longer than the specified deadline';
    return { cause: { reason: 'DeadlineExceeded', message } };
  }
  return view.isEnding || view.gone || isDeleting(pod) || initFailed || finished ? {} : undefined;
}

function endedBefore(time: number, containers: ContainerProgress[]): boolean {
  return containers.every(({ role, latest }) => role !== 'main' || (latest && latest.finishedAt < time));
}
