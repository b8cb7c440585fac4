import { isDeleting, type Job, type Pod } from '@coracle/api';
import { finishedAt, hasFailed, hasSucceeded, isTracked } from './pods.ts';

export const INITIAL_BACKOFF_MS = 10_000;
const MAX_BACKOFF_MS = 600_000;
/** By this many failures the pause has stopped growing. */
const MAX_REMEMBERED_FAILURES = 8;

/** When each pod failed, by uid, the latest last. It outlasts a deleted pod, but not a restart. */
export type Failures = ReadonlyMap<string, number>;

export function backoff(failures: number, firstMs: number): number {
  return failures === 0 ? 0 : Math.min(MAX_BACKOFF_MS, firstMs * 2 ** (failures - 1));
}

/** The failures since the last success. A pod that the Job itself dismissed is none. */
export function recentFailures(job: Job, pods: readonly Pod[], earlier: Failures): Failures {
  const lastSuccess = pods.filter(hasSucceeded).reduce((last, pod) => Math.max(last, finishedAt(pod)), 0);
  const failed = pods.filter((pod) => hasFailed(job, pod) && (isTracked(pod) || !isDeleting(pod)));
  const all = new Map([...failed.map((pod) => [pod.metadata.uid, finishedAt(pod)] as const), ...earlier]);
  const recent = [...all].filter(([, at]) => at > lastSuccess).sort(([, a], [, b]) => a - b);
  return new Map(recent.slice(-MAX_REMEMBERED_FAILURES));
}

/** The pause doubles with each failure. */
export const retryTime = (failures: Failures, firstMs: number): number =>
  Math.max(0, ...failures.values()) + backoff(failures.size, firstMs);
