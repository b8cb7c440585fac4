import {
  type ContainerStateTerminated,
  type ContainerStatus,
  findCondition,
  isConditionTrue,
  isDeleting,
  isPodReady,
  isPodTerminal,
  isSidecar,
  type Pod,
} from '@coracle/api';
import { column, NONE, since, table, wide } from '../kind/columns.ts';

export const podColumns = table<Pod>(
  column('Ready', readyText),
  column('Status', statusText),
  column('Restarts', restartsText),
  wide('IP', ({ status }) => status.podIP || NONE),
  wide('Node', ({ spec }) => spec.nodeName || NONE),
  wide('Nominated Node', ({ status }) => status.nominatedNodeName || NONE),
  wide('Readiness Gates', ({ spec: { readinessGates }, status }) => {
    if (!readinessGates) return NONE;
    const holding = new Set(status.conditions?.filter((each) => each.status === 'True').map(({ type }) => type));
    return `${readinessGates.filter((gate) => holding.has(gate.conditionType)).length}/${readinessGates.length}`;
  }),
);

function sidecarNames({ spec }: Pod): Set<string> {
  return new Set(spec.initContainers?.filter(isSidecar).map(({ name }) => name));
}

/** The containers that keep running once the pod is initialized. */
function lastingStatuses(pod: Pod): ContainerStatus[] {
  const sidecars = sidecarNames(pod);
  const { initContainerStatuses = [], containerStatuses = [] } = pod.status;
  return [...initContainerStatuses.filter(({ name }) => sidecars.has(name)), ...containerStatuses];
}

function readyText(pod: Pod): string {
  const ready = lastingStatuses(pod).filter(({ ready, state }) => ready && state?.running);
  return `${ready.length}/${pod.spec.containers.length + sidecarNames(pod).size}`;
}

function restartsText(pod: Pod, now: number): string {
  const statuses = initializingText(pod) ? (pod.status.initContainerStatuses ?? []) : lastingStatuses(pod);
  const restarts = statuses.reduce((sum, { restartCount }) => sum + restartCount, 0);
  const latest = statuses
    .flatMap(({ lastState }) => lastState?.terminated?.finishedAt ?? [])
    .sort()
    .at(-1);
  return restarts > 0 && latest ? `${restarts} (${since(latest, now)} ago)` : `${restarts}`;
}

/** One word for the whole pod: the most pressing thing that can be said about it. */
export function statusText(pod: Pod): string {
  const { phase, reason, conditions } = pod.status;
  if (isDeleting(pod) && reason === 'NodeLost') return 'Unknown';
  if (isDeleting(pod) && !isPodTerminal(pod)) return 'Terminating';
  const isGated = findCondition(conditions, 'PodScheduled')?.reason === 'SchedulingGated';
  return initializingText(pod) ?? containersText(pod) ?? (isGated ? 'SchedulingGated' : reason || phase || '');
}

function initializingText(pod: Pod): string | undefined {
  const { initContainerStatuses = [], conditions } = pod.status;
  if (isConditionTrue(conditions, 'Initialized')) return undefined;
  const sidecars = sidecarNames(pod);
  const index = initContainerStatuses.findIndex(
    ({ name, state, started }) => state?.terminated?.exitCode !== 0 && !(started && sidecars.has(name)),
  );
  if (index < 0) return undefined;
  const { terminated, waiting } = initContainerStatuses[index]?.state ?? {};
  if (terminated) return `Init:${endingText(terminated)}`;
  if (waiting?.reason && waiting.reason !== 'PodInitializing') return `Init:${waiting.reason}`;
  return `Init:${index}/${pod.spec.initContainers?.length}`;
}

function containersText(pod: Pod): string | undefined {
  const { containerStatuses = [] } = pod.status;
  const [first] = containerStatuses.flatMap(
    ({ state }) => state?.waiting?.reason || (state?.terminated ? endingText(state.terminated) : []),
  );
  if (first !== 'Completed') return first;
  // One container's success does not speak for the others.
  const isRunning = containerStatuses.some(({ ready, state }) => ready && state?.running);
  if (isRunning && isPodReady(pod)) return 'Running';
  const failed = containerStatuses.find(({ state }) => state?.terminated?.exitCode)?.state?.terminated;
  return failed ? endingText(failed) : isRunning ? 'NotReady' : first;
}

function endingText({ reason, signal, exitCode }: ContainerStateTerminated): string {
  return reason || (signal ? `Signal:${signal}` : `ExitCode:${exitCode}`);
}
