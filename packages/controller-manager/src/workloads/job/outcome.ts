import { findCondition, isConditionTrue, isPodActive, type Job, type Pod } from '@coracle/api';
import { deadline } from '../../framework/time.ts';
import type { PodCounts } from './counts.ts';
import { matchFailurePolicy } from './failure-policy.ts';
import { countAmong, countIndexes, parseIntervals } from './indexes.ts';
import { hasFailed, isTracked } from './pods.ts';

/** How a Job will end. It is recorded as soon as it is known, and the Job ends once its pods have. */
export interface Outcome {
  readonly type: 'FailureTarget' | 'SuccessCriteriaMet';
  readonly reason?: string;
  readonly message?: string;
}

const failure = (reason: string, message?: string): Outcome => ({ type: 'FailureTarget', reason, message });
const success = (reason: string, message: string): Outcome => ({ type: 'SuccessCriteriaMet', reason, message });

export function recordedOutcome(job: Job): Outcome | undefined {
  for (const type of ['FailureTarget', 'SuccessCriteriaMet'] as const) {
    const condition = findCondition(job.status.conditions, type);
    if (condition?.status === 'True') return { type, reason: condition.reason, message: condition.message };
  }
  return undefined;
}

export function activeDeadline({ spec, status }: Job): number {
  return spec.suspend || isConditionTrue(status.conditions, 'Suspended')
    ? Infinity
    : deadline(status.startTime, spec.activeDeadlineSeconds);
}

export function failureOf(job: Job, pods: readonly Pod[], counts: PodCounts, now: number): Outcome | undefined {
  const { backoffLimit = 6, maxFailedIndexes = Infinity, completions = 0 } = job.spec;
  const matches = pods
    .filter((pod) => isTracked(pod) && hasFailed(job, pod))
    .map((pod) => matchFailurePolicy(job, pod));
  const fatal = matches.find(({ action }) => action === 'FailJob');
  if (fatal) return failure('PodFailurePolicy', fatal.message);
  if (counts.failed > backoffLimit || restarts(job, pods) >= Math.max(1, backoffLimit)) {
    return failure('BackoffLimitExceeded', 'Job has reached the specified backoff limit');
  }
  if (activeDeadline(job) <= now) return failure('DeadlineExceeded', 'Job was active longer than specified deadline');
  const failedIndexes = counts.failedIndexes.size;
  if (failedIndexes > maxFailedIndexes) {
    return failure('MaxFailedIndexesExceeded', 'Job has exceeded the specified maximal number of failed indexes');
  }
  const allSettled = failedIndexes + counts.completedIndexes.size >= completions;
  return failedIndexes > 0 && allSettled ? failure('FailedIndexes', 'Job has failed indexes') : undefined;
}

/** With `OnFailure` a pod never fails, so its containers' restarts count in its place. */
function restarts(job: Job, pods: readonly Pod[]): number {
  if (job.spec.template.spec.restartPolicy !== 'OnFailure') return 0;
  return pods
    .filter(isPodActive)
    .flatMap(({ status }) => [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])])
    .reduce((total, { restartCount }) => total + restartCount, 0);
}

export function successOf(job: Job, pods: readonly Pod[], counts: PodCounts): Outcome | undefined {
  const { completions, successPolicy } = job.spec;
  const matched = (successPolicy?.rules ?? []).findIndex(({ succeededIndexes, succeededCount }) => {
    if (!succeededIndexes) return counts.completedIndexes.size >= (succeededCount ?? 0);
    const named = parseIntervals(succeededIndexes, completions ?? 0);
    return countAmong(counts.completedIndexes, named) >= (succeededCount ?? countIndexes(named));
  });
  if (matched >= 0) return success('SuccessPolicy', `Matched rules at index ${matched}`);
  const reached = counts.succeeded >= (completions ?? 1) && !pods.some(isPodActive);
  return reached ? success('CompletionsReached', 'Reached expected number of succeeded pods') : undefined;
}
