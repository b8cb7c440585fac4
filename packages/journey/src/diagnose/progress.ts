import {
  DaemonSets,
  Deployments,
  type KubeObject,
  ReplicaSets,
  ReplicationControllers,
  StatefulSets,
} from '@coracle/api';
import { is } from '../subject.ts';

export interface RolloutProgress {
  wanted: number;
  ready: number;
  isObserved: boolean;
  isComplete: boolean;
}

/** For the kinds that keep a number of pods running. */
export function progressOf(object: KubeObject): RolloutProgress | undefined {
  const progress = (observed = 0, wanted = 1, present = 0, updated = 0, available = 0): RolloutProgress => {
    const isObserved = observed >= (object.metadata.generation ?? 0);
    const ready = Math.min(updated, available);
    return { wanted, ready, isObserved, isComplete: isObserved && present === wanted && ready >= wanted };
  };
  if (is(Deployments, object)) {
    const { observedGeneration, replicas, updatedReplicas, availableReplicas } = object.status;
    return progress(observedGeneration, object.spec.replicas, replicas, updatedReplicas, availableReplicas);
  }
  if (is(ReplicaSets, object) || is(ReplicationControllers, object)) {
    const { observedGeneration, replicas, availableReplicas } = object.status;
    return progress(Number(observedGeneration ?? 0), object.spec.replicas, replicas, replicas, availableReplicas);
  }
  if (is(StatefulSets, object)) {
    const { observedGeneration, replicas, updatedReplicas = 0, availableReplicas } = object.status;
    const { type, rollingUpdate } = object.spec.updateStrategy ?? {};
    const updated = type === 'OnDelete' ? replicas : updatedReplicas + (rollingUpdate?.partition ?? 0);
    return progress(observedGeneration, object.spec.replicas, replicas, updated, availableReplicas);
  }
  if (!is(DaemonSets, object)) return undefined;
  const {
    observedGeneration,
    desiredNumberScheduled,
    currentNumberScheduled,
    updatedNumberScheduled,
    numberAvailable,
  } = object.status;
  const updated = object.spec.updateStrategy?.type === 'OnDelete' ? currentNumberScheduled : updatedNumberScheduled;
  return progress(observedGeneration, desiredNumberScheduled, currentNumberScheduled, updated, numberAvailable);
}
