import {
  DEPLOYMENT_REVISION,
  type Deployment,
  type DeploymentCondition,
  type DeploymentStatus,
  findCondition,
  type ReplicaSet,
  setCondition,
  timestamp,
} from '@coracle/api';
import { deadline } from '../../framework/time.ts';
import type { Revisions } from './revisions.ts';
import { rolloutBounds, sum } from './sizes.ts';

const COMPLETE = 'NewReplicaSetAvailable';
const TIMED_OUT = 'ProgressDeadlineExceeded';
const PAUSED = 'DeploymentPaused';
const CREATED = 'NewReplicaSetCreated';
const RESUMED = 'DeploymentResumed';
/** The largest 32-bit integer, which is how a Deployment says that it has no deadline. */
const NO_DEADLINE = 2 ** 31 - 1;

type ConditionState = Pick<DeploymentCondition, 'status' | 'reason' | 'message'>;

export function deploymentStatus(deployment: Deployment, { newest, old }: Revisions, now: number): DeploymentStatus {
  const sets = newest ? [newest, ...old] : old;
  const available = sum(sets, (set) => set.status.availableReplicas);
  const status: DeploymentStatus = {
    observedGeneration: deployment.metadata.generation,
    collisionCount: deployment.status.collisionCount,
    replicas: sum(sets, (set) => set.status.replicas) || undefined,
    updatedReplicas: newest?.status.replicas || undefined,
    readyReplicas: sum(sets, (set) => set.status.readyReplicas) || undefined,
    availableReplicas: available || undefined,
    unavailableReplicas: Math.max(0, sum(sets, (set) => set.spec.replicas) - available) || undefined,
  };

  let conditions = deployment.status.conditions ?? [];
  const report = (type: string, state: ConditionState | undefined, renew = false) => {
    const previous = findCondition(conditions, type);
    if (!state) conditions = conditions.filter((condition) => condition !== previous);
    else if (renew || previous?.reason !== state.reason || previous?.message !== state.message) {
      const changed = setCondition(previous && [previous], { ...state, type, lastUpdateTime: timestamp(now) }, now);
      // The latest change comes last, as in Kubernetes.
      conditions = [...conditions.filter((condition) => condition !== previous), ...changed];
    }
  };
  const advanced = hasAdvanced(deployment.status, status);
  const progressing = progress(deployment, newest, status, advanced, now);
  if (progressing?.reason === PAUSED) report('Progressing', progressing);
  report('Available', availability(deployment, available));
  report('ReplicaFailure', sets.map((set) => findCondition(set.status.conditions, 'ReplicaFailure')).find(Boolean));
  report('Progressing', progressing, advanced && progressing?.reason === 'ReplicaSetUpdated');
  return { ...status, conditions };
}

export const hasDeadline = ({ spec }: Deployment): boolean =>
  (spec.progressDeadlineSeconds ?? NO_DEADLINE) !== NO_DEADLINE;

/** A new ReplicaSet starts the clock, even if it only replaces one that was deleted. */
export function statusOnCreation(status: DeploymentStatus, name: string, now: number): DeploymentStatus {
  const created = {
    type: 'Progressing',
    status: 'True',
    reason: CREATED,
    message: `Created new replica set "${name}"`,
    lastUpdateTime: timestamp(now),
  };
  return { ...status, conditions: setCondition(status.conditions, created, now) };
}

function availability(deployment: Deployment, available: number): ConditionState {
  return available >= deployment.spec.replicas - rolloutBounds(deployment).unavailable
    ? { status: 'True', reason: 'MinimumReplicasAvailable', message: 'Deployment has minimum availability.' }
    : {
        status: 'False',
        reason: 'MinimumReplicasUnavailable',
        message: 'Deployment does not have minimum availability.',
      };
}

export function isComplete({ spec }: Deployment, status: DeploymentStatus): boolean {
  return [status.replicas, status.updatedReplicas, status.availableReplicas].every(
    (count = 0) => count === spec.replicas,
  );
}

function hasAdvanced(before: DeploymentStatus, after: DeploymentStatus): boolean {
  const replaced = ({ replicas = 0, updatedReplicas = 0 }: DeploymentStatus) => updatedReplicas - replicas;
  const counts = ['updatedReplicas', 'readyReplicas', 'availableReplicas'] as const;
  return replaced(after) > replaced(before) || counts.some((count) => (after[count] ?? 0) > (before[count] ?? 0));
}

function progress(
  deployment: Deployment,
  newest: ReplicaSet | undefined,
  status: DeploymentStatus,
  advanced: boolean,
  now: number,
): ConditionState | undefined {
  if (!hasDeadline(deployment)) return undefined;
  const previous = findCondition(deployment.status.conditions, 'Progressing');
  const subject = newest ? `ReplicaSet "${newest.metadata.name}"` : `Deployment "${deployment.metadata.name}"`;
  const isNewRollout = !isAbout(previous, deployment, newest, subject);

  if (deployment.spec.paused) {
    return previous?.reason === TIMED_OUT
      ? previous
      : { status: 'Unknown', reason: PAUSED, message: 'Deployment is paused' };
  }
  if (newest && isComplete(deployment, status)) {
    return { status: 'True', reason: COMPLETE, message: `${subject} has successfully progressed.` };
  }
  // Scaling, or a pod lost after the rollout ended, does not start the clock again.
  if (previous?.reason === COMPLETE && !isNewRollout) return previous;
  if (advanced || isNewRollout)
    return { status: 'True', reason: 'ReplicaSetUpdated', message: `${subject} is progressing.` };
  if (previous?.reason === PAUSED) return { status: 'Unknown', reason: RESUMED, message: 'Deployment is resumed' };
  if (progressDeadline(deployment, deployment.status) > now) return previous;
  return { status: 'False', reason: TIMED_OUT, message: `${subject} has timed out progressing.` };
}

/** Whether the condition was set during the rollout of `newest`, and not an earlier one. */
function isAbout(
  condition: ConditionState | undefined,
  { metadata }: Deployment,
  newest: ReplicaSet | undefined,
  subject: string,
) {
  if (condition?.reason === PAUSED || condition?.reason === RESUMED)
    return newest?.metadata.annotations?.[DEPLOYMENT_REVISION] === metadata.annotations?.[DEPLOYMENT_REVISION];
  return condition?.message?.includes(condition.reason === CREATED ? `"${newest?.metadata.name}"` : subject);
}

/** When the rollout counts as stuck, unless it advances first. */
export function progressDeadline({ spec }: Deployment, { conditions }: DeploymentStatus): number {
  const { reason = '', lastUpdateTime } = findCondition(conditions, 'Progressing') ?? {};
  return [COMPLETE, TIMED_OUT, PAUSED].includes(reason)
    ? Infinity
    : deadline(lastUpdateTime, spec.progressDeadlineSeconds);
}
