import {
  type ContainerState,
  type ContainerStatus,
  timestamp,
  type VolumeMount,
  type VolumeMountStatus,
} from '@coracle/api';
import { describePod, type Explanation } from '../../model/pod.ts';
import type { ContainerRun } from '../../model/runtime.ts';
import { type ContainerProgress, crashBackOff, isAlive, looksFinal } from './progress.ts';
import { type PodView, startKey } from './view.ts';

/** A failed pull is ErrImagePull for this long, and then ImagePullBackOff until the next try. */
export const PULL_ERROR_SHOWN_FOR_MS = 2000;

export interface ReportingNode {
  ip: string;
  runtimeName: string;
  recursiveReadOnlyMounts: boolean;
}

export function containerStatus(container: ContainerProgress, view: PodView, node: ReportingNode): ContainerStatus {
  const { runtimeName } = node;
  const { spec, role, latest, previous, next, size } = container;
  const waiting = whyWaiting(container, view);
  const stateOf = (run: ContainerRun | undefined) => (run ? runState(run, view, runtimeName) : {});
  const health = latest?.state === 'running' ? view.health.get(latest.id) : undefined;
  const serves = role !== 'ephemeral' && health?.ready === true && view.state.sandboxes[0]?.ready === true;
  return {
    name: spec.name,
    state: waiting ? { waiting } : stateOf(latest),
    lastState: stateOf(waiting ? latest : previous),
    ready: role === 'init' ? latest?.state === 'exited' && latest.exitCode === 0 : serves,
    started: health?.started ?? false,
    restartCount: latest?.attempt ?? 0,
    image: latest?.image ?? spec.image,
    imageID: latest?.imageId ?? '',
    containerID: latest && `${runtimeName}://${latest.id}`,
    allocatedResources: spec.resources.requests,
    resources: size && (next || isAlive(latest)) ? size.inForce : latest && spec.resources,
    volumeMounts: spec.volumeMounts?.map((mount) => mountStatus(mount, node)),
  };
}

function mountStatus(mount: VolumeMount, node: ReportingNode): VolumeMountStatus {
  const { name, mountPath, readOnly, recursiveReadOnly = 'Disabled' } = mount;
  if (!readOnly) return { name, mountPath };
  const isRecursive = recursiveReadOnly !== 'Disabled' && node.recursiveReadOnlyMounts;
  return { name, mountPath, readOnly, recursiveReadOnly: isRecursive ? 'Enabled' : 'Disabled' };
}

function whyWaiting(
  { spec, role, restartPolicy, latest, next }: ContainerProgress,
  view: PodView,
): Partial<Explanation> | undefined {
  if (isAlive(latest) || (latest && !next)) return undefined;

  const failure = view.failures.get(startKey(spec.name));
  if (failure?.reason === 'ErrImagePull' && view.now >= failure.at + PULL_ERROR_SHOWN_FOR_MS) {
    const message = `Back-off pulling image "${spec.image}": ErrImagePull: ${failure.message}`;
    return { reason: 'ImagePullBackOff', message };
  }
  if (failure) return { reason: failure.reason, message: failure.message };
  if (!latest || !next)
    return { reason: view.pod.spec.initContainers?.length ? 'PodInitializing' : 'ContainerCreating' };

  if (latest.reason === 'StartError' && next.backOffStep <= 2)
    return { reason: 'RunContainerError', message: latest.message };
  if (next.notBefore <= view.now) {
    return role === 'main' && looksFinal(restartPolicy, latest) ? { reason: 'ContainerCreating' } : undefined;
  }
  const delay = goDuration(crashBackOff(next.backOffStep - 1, view) / 1000);
  const message = `back-off ${delay} restarting failed container=${spec.name} pod=${describePod(view.pod)}`;
  return { reason: 'CrashLoopBackOff', message };
}

function runState(run: ContainerRun, view: PodView, runtimeName: string): ContainerState {
  if (isAlive(run)) return { running: { startedAt: timestamp(run.startedAt) } };
  const message = [run.message, view.terminationMessages.get(run.id)].filter(Boolean).join(': ');
  return {
    terminated: {
      exitCode: run.exitCode,
      reason: run.reason || undefined,
      message: message || undefined,
      startedAt: timestamp(run.startedAt),
      finishedAt: timestamp(run.finishedAt),
      containerID: `${runtimeName}://${run.id}`,
    },
  };
}

const goDuration = (seconds: number) => (seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m${seconds % 60}s`);
