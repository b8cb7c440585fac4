import {
  isDeleting,
  isPodReady,
  type Pod,
  type PodDisruptionBudget,
  type PodDisruptionBudgetStatus,
  scaledValue,
  setCondition,
} from '@coracle/api';
import { deadline } from '../../framework/time.ts';
import { countWhere } from '../pods/pods.ts';

/** An eviction that was granted, but has not deleted its pod by then, gives its place back. */
export const evictionExpiry = (grantedAt: string): number => deadline(grantedAt, 120);

/** A plain `minAvailable` counts pods. Every other form is relative to the size that their owners ask for. */
export function needsOwners({ spec }: PodDisruptionBudget): boolean {
  return spec.maxUnavailable !== undefined || typeof spec.minAvailable === 'string';
}

export function budgetStatus(
  budget: PodDisruptionBudget,
  pods: readonly Pod[],
  expectedPods: number,
  now: number,
): PodDisruptionBudgetStatus {
  const { minAvailable = 0, maxUnavailable } = budget.spec;
  const desiredHealthy =
    maxUnavailable === undefined
      ? scaledValue(minAvailable, expectedPods, 'up')
      : Math.max(0, expectedPods - scaledValue(maxUnavailable, expectedPods, 'up'));
  const staying = new Map(pods.filter((pod) => !isDeleting(pod)).map((pod) => [pod.metadata.name, pod]));
  const evicted = Object.entries(budget.status.disruptedPods ?? {}).filter(
    ([name, at]) => staying.has(name) && evictionExpiry(at) > now,
  );
  for (const [name] of evicted) staying.delete(name);
  const currentHealthy = countWhere([...staying.values()], isPodReady);
  const disruptionsAllowed = expectedPods > 0 ? Math.max(0, currentHealthy - desiredHealthy) : 0;
  return {
    observedGeneration: budget.metadata.generation,
    disruptedPods: evicted.length > 0 ? Object.fromEntries(evicted) : undefined,
    disruptionsAllowed,
    currentHealthy,
    desiredHealthy,
    expectedPods,
    conditions: allowedCondition(budget, disruptionsAllowed > 0 ? 'SufficientPods' : 'InsufficientPods', '', now),
  };
}

/** A budget that cannot be computed allows nothing. */
export function failedBudgetStatus(
  budget: PodDisruptionBudget,
  message: string,
  now: number,
): PodDisruptionBudgetStatus {
  return { ...budget.status, disruptionsAllowed: 0, conditions: allowedCondition(budget, 'SyncFailed', message, now) };
}

function allowedCondition({ metadata, status }: PodDisruptionBudget, reason: string, message: string, now: number) {
  const allowed = reason === 'SufficientPods' ? 'True' : 'False';
  const condition = {
    type: 'DisruptionAllowed',
    status: allowed,
    reason,
    message,
    observedGeneration: metadata.generation,
  };
  return setCondition(status.conditions, condition, now);
}
