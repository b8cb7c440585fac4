import {
  isDeleting,
  isPodReady,
  isPodTerminal,
  type Pod,
  type StatefulSet,
  type StatefulSetStatus,
} from '@coracle/api';
import { availableAt, countWhere } from '../pods/pods.ts';
import { revisionOfPod } from '../pods/revisions.ts';
import { MAX_WRITES } from '../pods/slow-start.ts';
import { firstOrdinal, isWanted, ordinalOf } from './identity.ts';

export interface StatefulSetPlan {
  /** Ordinals. */
  readonly create: number[];
  readonly remove: Pod[];
}

/**
 * Fills the ordinals upward, then removes the surplus downward, then replaces outdated pods downward.
 * A pod that is terminating still holds its ordinal, since it may still be running.
 */
export function planStatefulSet(
  set: StatefulSet,
  pods: readonly Pod[],
  updateRevision: string,
  now: number,
): StatefulSetPlan {
  const plan: StatefulSetPlan = { create: [], remove: [] };
  if (isDeleting(set)) return plan;
  const ordered = set.spec.podManagementPolicy !== 'Parallel';
  const isHealthy = (pod?: Pod) =>
    pod !== undefined && !isDeleting(pod) && availableAt(pod, set.spec.minReadySeconds) <= now;
  const byOrdinal = new Map(pods.map((pod) => [ordinalOf(set, pod) ?? -1, pod]));

  for (let ordinal = firstOrdinal(set); isWanted(set, ordinal); ordinal++) {
    const pod = byOrdinal.get(ordinal);
    if (!pod) plan.create.push(ordinal);
    else if (isPodTerminal(pod) && !isDeleting(pod)) plan.remove.push(pod);
    if ((ordered && !isHealthy(pod)) || plan.create.length === MAX_WRITES) return plan;
  }

  const highestFirst = [...byOrdinal].sort(([a], [b]) => b - a);
  const condemned = highestFirst.filter(([ordinal]) => !isWanted(set, ordinal)).map(([, pod]) => pod);
  // In order, an unhealthy pod goes only if those below it are healthy: a quorum may be waiting for it to come back.
  const isHalted = !isHealthy(condemned[0]) && !condemned.slice(1).every(isHealthy);
  if (ordered && isHalted) return plan;
  plan.remove.push(...(ordered ? condemned.slice(0, 1) : condemned).filter((pod) => !isDeleting(pod)));
  if ((ordered && condemned.length > 0) || set.spec.updateStrategy.type === 'OnDelete') return plan;
  if (plan.create.length + plan.remove.length > 0) return plan;

  for (const [ordinal, pod] of highestFirst) {
    if (!isWanted(set, ordinal) || isHeldBack(set, ordinal)) continue;
    if (revisionOfPod(pod) !== updateRevision && !isDeleting(pod)) return { create: [], remove: [pod] };
    if (!isHealthy(pod)) break;
  }
  return plan;
}

/** Below the partition, pods stay at the current revision even when they are made again. */
export function isHeldBack(set: StatefulSet, ordinal: number): boolean {
  return ordinal < firstOrdinal(set) + (set.spec.updateStrategy.rollingUpdate?.partition ?? 0);
}

export function statefulSetStatus(
  set: StatefulSet,
  pods: readonly Pod[],
  updateRevision: string,
  now: number,
): StatefulSetStatus {
  const at = (revision: string) => countWhere(pods, (pod) => !isDeleting(pod) && revisionOfPod(pod) === revision);
  const ready = countWhere(pods, isPodReady);
  const isRolledOut =
    set.spec.updateStrategy.type !== 'OnDelete' &&
    [pods.length, ready, at(updateRevision)].every((count) => count === set.spec.replicas);
  const currentRevision = (!isRolledOut && set.status.currentRevision) || updateRevision;
  return {
    ...set.status,
    observedGeneration: set.metadata.generation,
    collisionCount: set.status.collisionCount ?? 0,
    replicas: pods.length,
    readyReplicas: ready || undefined,
    availableReplicas: countWhere(pods, (pod) => availableAt(pod, set.spec.minReadySeconds) <= now),
    currentReplicas: at(currentRevision) || undefined,
    updatedReplicas: at(updateRevision) || undefined,
    currentRevision,
    updateRevision,
  };
}
