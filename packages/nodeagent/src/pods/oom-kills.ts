// containerd learns of an OOM kill from the container's cgroup, which systemd removes as soon as it is empty. If systemd
// is first, the run reads Error. The pod's cgroup outlives its containers and counts their OOM kills too.
import type { Pod } from '@coracle/api';
import type { ContainerRun, PodState } from '../model/runtime.ts';

const KILLED_BY_SIGKILL = 128 + 9;

function isReportedOomKilled({ status }: Pod, run: ContainerRun): boolean {
  const statuses = [status.initContainerStatuses, status.containerStatuses, status.ephemeralContainerStatuses];
  return statuses
    .flatMap((list) => list ?? [])
    .flatMap(({ state, lastState }) => [state?.terminated, lastState?.terminated])
    .some((ending) => ending?.reason === 'OOMKilled' && ending.containerID?.endsWith(`://${run.id}`));
}

/** Gives the reason OOMKilled to the runs of one pod that the runtime has missed. */
export class OomKills {
  readonly #count: () => number;
  /** The kills that belong to runs which had ended before. */
  #explained: number | undefined;

  constructor(count: () => number) {
    this.#count = count;
  }

  /** `before` is what this returned the last time. */
  attribute(pod: Pod, before: PodState, state: PodState): PodState {
    const hadExited = (id: string) => before.containers.some((run) => run.id === id && run.state === 'exited');
    const ended = state.containers.filter((run) => run.state === 'exited' && !hadExited(run.id));
    this.#explained ??= this.#count();
    if (ended.length === 0) return state;

    const kills = this.#count();
    const hasNewKill = kills > this.#explained;
    if (ended.some((run) => run.exitCode === KILLED_BY_SIGKILL || run.reason === 'OOMKilled')) this.#explained = kills;
    // What an earlier agent has found stays true.
    const wasMissed = (run: ContainerRun) =>
      ended.includes(run) && run.exitCode === KILLED_BY_SIGKILL && (hasNewKill || isReportedOomKilled(pod, run));
    const containers = state.containers.map((run) => (wasMissed(run) ? { ...run, reason: 'OOMKilled' } : run));
    return { ...state, containers };
  }
}
