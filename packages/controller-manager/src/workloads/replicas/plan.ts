// A ReplicaSet keeps a number of identical pods. Kubernetes never moves or revives a pod: one that fails, or whose node
// is lost, is gone for good. So something must count the pods that are left and make new ones, and that is all that a
// ReplicaSet does. A ReplicationController is its older form.
//
// Upstream: pkg/controller/replicaset. To see it at work, read test/transcripts/replicaset.
import {
  isDeleting,
  isPodActive,
  isPodReady,
  matchesLabels,
  type Pod,
  type ReplicaSet,
  type ReplicaSetStatus,
  type ReplicationController,
  setCondition,
} from '@coracle/api';
import { nextMoment } from '../../framework/time.ts';
import { availableAt, countWhere, leastUsefulFirst, removableAt } from '../pods/pods.ts';

/** The two kinds differ only in how they spell their selector. */
export type Replicated = ReplicaSet | ReplicationController;

export type ReplicaPlan =
  { action: 'create'; count: number } | { action: 'delete'; pods: Pod[] } | { action: 'wait'; until: number };

/** The next step toward `spec.replicas`. Pods that serve nobody are deleted first. */
export function planReplicas(set: Replicated, pods: readonly Pod[], now: number): ReplicaPlan {
  const active = pods.filter(isPodActive);
  const missing = set.spec.replicas - active.length;
  if (missing === 0 || isDeleting(set)) return { action: 'wait', until: Infinity };
  if (missing < 0) return { action: 'delete', pods: leastUsefulFirst(active).slice(0, -missing) };
  // More new pods have failed than the set has replicas, so their replacements are being rejected too.
  const rejected = pods.map(removableAt).filter((moment) => moment > now);
  if (rejected.length > set.spec.replicas) return { action: 'wait', until: nextMoment(rejected, now) };
  return { action: 'create', count: missing };
}

export interface ReplicaFailure {
  readonly reason: 'FailedCreate' | 'FailedDelete';
  readonly message: string;
}

export function replicaStatus(
  set: Replicated,
  pods: readonly Pod[],
  now: number,
  failure?: ReplicaFailure,
): ReplicaSetStatus {
  const active = pods.filter(isPodActive);
  const { conditions } = set.status;
  const isFullyLabeled = (pod: Pod) => matchesLabels(set.spec.template?.metadata.labels, pod.metadata.labels);
  return {
    observedGeneration: set.metadata.generation,
    replicas: active.length,
    fullyLabeledReplicas: countWhere(active, isFullyLabeled) || undefined,
    readyReplicas: countWhere(active, isPodReady) || undefined,
    availableReplicas: countWhere(active, (pod) => availableAt(pod, set.spec.minReadySeconds) <= now) || undefined,
    conditions: failure
      ? withFailure(conditions, failure, now)
      : conditions?.filter(({ type }) => type !== 'ReplicaFailure'),
  };
}

function withFailure(conditions: ReplicaSetStatus['conditions'], failure: ReplicaFailure, now: number) {
  // Refusals can differ each time. Writing each would wake the set again, and defeat its back-off.
  if (conditions?.some(({ type, reason }) => type === 'ReplicaFailure' && reason === failure.reason)) return conditions;
  return setCondition(conditions, { type: 'ReplicaFailure', status: 'True', ...failure }, now);
}
