import type { ContainerStateTerminated, ContainerStatus } from '@coracle/api';
import { bareId, reportedStatus } from '../../model/pod.ts';
import type { ContainerRun } from '../../model/runtime.ts';
import type { PodView } from './view.ts';

/** The runs of one container that count, newest first. */
export function runsOf(name: string, view: PodView): ContainerRun[] {
  const present = view.state.containers.filter(
    (run) => run.name === name && !isAbandoned(run, view) && !isStarting(run, view),
  );
  // After a reboot the runtime may have lost a run that the status remembers. Its count must not start over.
  const lost = reportedRuns(reportedStatus(name, view.pod), view.now).filter(
    ({ id, attempt }) => !view.interrupted.has(id) && !present.some((run) => run.attempt === attempt || run.id === id),
  );
  return [...present, ...lost].sort((a, b) => b.attempt - a.attempt);
}

/**
 * A shutdown interrupted it. Or it never ran, and that may be only because the agent or the runtime died while
 * starting it. Such a run is removed and made again. A start that an agent saw fail is the container's own fault,
 * and counts.
 */
export function isAbandoned(run: ContainerRun, view: PodView): boolean {
  if (run.state === 'exited' && view.interrupted.has(run.id)) return true;
  // A runtime that died in the middle of a start may come back unable to tell the container's state.
  if (run.state === 'created' || (run.state === 'unknown' && run.startedAt === 0)) return true;
  const neverRan = run.state === 'exited' && run.startedAt === 0 && ['StartError', 'Unknown'].includes(run.reason);
  if (!neverRan || view.failedStarts.has(run.id)) return false;
  return !reportedRuns(reportedStatus(run.name, view.pod), view.now).some(({ id }) => id === run.id);
}

export function isStarting(run: ContainerRun, { starting }: Pick<PodView, 'starting'>): boolean {
  return starting?.name === run.name && starting.attempt === run.attempt;
}

function reportedRuns(status: ContainerStatus | undefined, now: number): ContainerRun[] {
  if (!status?.containerID) return [];
  const vanished = status.state.running && {
    containerID: status.containerID,
    exitCode: 137,
    reason: 'ContainerStatusUnknown',
    message: 'The container could not be located when the pod was terminated',
    startedAt: status.state.running.startedAt,
  };
  const ends: (ContainerStateTerminated | undefined)[] = [
    vanished,
    status.state.terminated,
    status.lastState.terminated,
  ];
  return ends
    .filter((end) => end !== undefined)
    .map((end, index) => ({
      id: bareId(end.containerID),
      sandboxId: '',
      name: status.name,
      attempt: status.restartCount - index,
      state: 'exited',
      image: status.image,
      imageId: status.imageID,
      startedAt: end.startedAt ? Date.parse(end.startedAt) : 0,
      finishedAt: end.finishedAt ? Date.parse(end.finishedAt) : now,
      exitCode: end.exitCode,
      reason: end.reason ?? '',
      message: end.message ?? '',
      logPath: '',
      annotations: {},
    }));
}
