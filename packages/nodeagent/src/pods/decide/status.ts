// A pod's status is the node's report on it: its phase, its address, its containers' states and its conditions. The
// rest of the cluster never looks at a container, so Services and rollouts go by what is said here, above all by
// `Ready`.
// Upstream's counterpart is generateAPIPodStatus in pkg/kubelet/kubelet_pods.go.
import {
  findCondition,
  isPodTerminal,
  type Pod,
  type PodCondition,
  type PodStatus,
  setCondition,
  timestamp,
} from '@coracle/api';
import type { Explanation } from '../../model/pod.ts';
import type { PodState } from '../../model/runtime.ts';
import { containerStatus, type ReportingNode } from './container-status.ts';
import { isAlive, type PodProgress, type Role } from './progress.ts';
import { RESIZE_CONDITIONS, resizeConditions } from './resize.ts';
import type { PodView } from './view.ts';

const OWN_CONDITIONS = ['PodReadyToStartContainers', 'Initialized', 'Ready', 'ContainersReady', 'PodScheduled'];

/** The part of a pod's status that is the node's to say. An undefined field is to be removed. */
export function podStatus(view: PodView, progress: PodProgress, node: ReportingNode): PodStatus {
  const { pod } = view;
  const statusesOf = (...roles: Role[]) => {
    const containers = progress.containers.filter(({ role }) => roles.includes(role));
    return containers.length > 0 ? containers.map((each) => containerStatus(each, view, node)) : undefined;
  };
  const podIP = awaitsVolumes(view) && !pod.spec.hostNetwork ? undefined : podAddress(pod, view.state, node.ip);
  const status: PodStatus = {
    observedGeneration: pod.metadata.generation,
    phase: phaseOf(view, progress),
    reason: progress.ending?.cause?.reason ?? pod.status.reason,
    message: progress.ending?.cause?.message ?? pod.status.message,
    startTime: pod.status.startTime ?? timestamp(view.now),
    nominatedNodeName: undefined,
    hostIP: node.ip,
    hostIPs: [{ ip: node.ip }],
    podIP,
    podIPs: podIP ? [{ ip: podIP }] : undefined,
    initContainerStatuses: statusesOf('init', 'sidecar'),
    containerStatuses: statusesOf('main')?.sort(byName),
    ephemeralContainerStatuses: statusesOf('ephemeral')?.sort(byName),
  };
  // kubectl shows a refused pod's reason only if no container is waiting.
  if (view.rejection || (isPodTerminal(pod) && !pod.status.containerStatuses)) {
    return { ...status, initContainerStatuses: undefined, containerStatuses: undefined };
  }
  const containersLag = progress.containers.some(({ size, latest, next }) => size?.needs && (next || isAlive(latest)));
  const resizing = progress.ending ? [] : resizeConditions(view, containersLag);
  return { ...status, conditions: [...resizing, ...conditionsOf(status, view, progress), ...disruptionOf(view)] };
}

/** A Job's failure policy can tell by this that the pod was not at fault. */
function disruptionOf({ pod, eviction, now }: PodView): PodCondition[] {
  if (!eviction?.underPressure) return [];
  const type = 'DisruptionTarget';
  const previous = pod.status.conditions?.filter((each) => each.type === type);
  const next = { type, status: 'True', reason: 'TerminationByKubelet', message: eviction.message };
  return setCondition<PodCondition>(previous, { ...next, observedGeneration: pod.metadata.generation }, now);
}

const byName = (a: { name: string }, b: { name: string }) => (a.name < b.name ? -1 : 1);

/** The sandbox is made while the volumes mount, to save time. Kubernetes makes it after them, and users read it so. */
function awaitsVolumes({ volumes, pod, state }: PodView): boolean {
  return volumes.state !== 'mounted' && !pod.status.podIP && state.containers.length === 0;
}

/** The stored pod with the node's status laid over it. Others' conditions, such as readiness gates, stay. */
export function withStatus(pod: Pod, own: PodStatus): Pod {
  const stored = pod.status.conditions ?? [];
  const others = stored.filter(({ type }) => !findCondition(own.conditions, type) && !RESIZE_CONDITIONS.includes(type));
  const conditions = [...(own.conditions ?? []), ...others];
  // Another component may have ended the pod, and an end is final.
  const end = isPodTerminal(pod) && { phase: pod.status.phase, reason: pod.status.reason, message: pod.status.message };
  return {
    ...pod,
    status: { ...pod.status, ...own, ...end, conditions: conditions.length > 0 ? conditions : undefined },
  };
}

/** A finished pod keeps the address it had, although the node has taken it back. */
export function podAddress(pod: Pod, state: PodState, nodeIp: string): string | undefined {
  if (pod.spec.hostNetwork) return nodeIp;
  const sandbox = state.sandboxes[0];
  return (sandbox?.ready ? sandbox.ip : undefined) ?? pod.status.podIP;
}

/** A pod ends only once nothing in it runs, because its resources are then given to another. */
function phaseOf(view: PodView, { containers, ending }: PodProgress): string | undefined {
  if (isPodTerminal(view.pod)) return view.pod.status.phase;
  const lastRuns = containers.filter(({ role }) => role === 'main').map(({ latest }) => latest);
  if (ending && !view.starting && !containers.some(({ latest }) => isAlive(latest))) {
    return !ending.cause && lastRuns.every((run) => run?.exitCode === 0) ? 'Succeeded' : 'Failed';
  }
  if (view.interrupted.size > 0 && view.pod.status.phase === 'Running') return 'Running';
  return lastRuns.every((run) => run !== undefined) ? 'Running' : 'Pending';
}

function conditionsOf(status: PodStatus, view: PodView, { awaited, containers }: PodProgress): PodCondition[] {
  const { pod } = view;
  const serving = containers.filter(({ role }) => role === 'sidecar' || role === 'main').map(({ spec }) => spec.name);
  const unready = [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])]
    .filter(({ name, ready }) => !ready && serving.includes(name))
    .map(({ name }) => name);
  const ended = { Succeeded: { reason: 'PodCompleted' }, Failed: { reason: 'PodFailed' } }[status.phase ?? ''];
  const containersProblem = ended ?? listProblem('ContainersNotReady', 'unready', unready);
  const wasInitialized = findCondition(pod.status.conditions, 'Initialized')?.status === 'True';

  const problems: Record<string, Partial<Explanation> | undefined> = {
    PodReadyToStartContainers: view.state.sandboxes[0]?.ready && !ended && !awaitsVolumes(view) ? undefined : {},
    Initialized: wasInitialized ? undefined : listProblem('ContainersNotInitialized', 'incomplete', awaited),
    Ready: containersProblem ?? readinessGateProblem(pod),
    ContainersReady: containersProblem,
  };
  return OWN_CONDITIONS.flatMap((type) => {
    const problem = problems[type];
    const why = problem ?? (type === 'Initialized' && status.phase === 'Succeeded' ? ended : undefined);
    const next = { type, status: problem ? 'False' : 'True', ...why, observedGeneration: pod.metadata.generation };
    const previous = pod.status.conditions?.filter((each) => each.type === type);
    return setCondition<PodCondition>(previous, next, view.now);
  });
}

function listProblem(reason: string, adjective: string, names: string[]): Explanation | undefined {
  return names.length > 0
    ? { reason, message: `containers with ${adjective} status: [${names.join(' ')}]` }
    : undefined;
}

function readinessGateProblem({ spec, status }: Pod): Explanation | undefined {
  const complaints = (spec.readinessGates ?? []).flatMap(({ conditionType }) => {
    const value = findCondition(status.conditions, conditionType)?.status;
    if (value === 'True') return [];
    return value === undefined
      ? `corresponding condition of pod readiness gate "${conditionType}" does not exist.`
      : `the status of pod readiness gate "${conditionType}" is not "True", but ${value}`;
  });
  return complaints.length > 0 ? { reason: 'ReadinessGatesNotReady', message: complaints.join(', ') } : undefined;
}
