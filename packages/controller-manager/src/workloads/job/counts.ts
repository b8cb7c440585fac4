// Counts each finished pod exactly once, whenever the controller is killed. The pod's uid goes into
// `uncountedTerminatedPods`; then its finalizer is removed; then the uid gives way to a count.
import type { Job, JobStatus, Pod } from '@coracle/api';
import { MAX_WRITES } from '../pods/slow-start.ts';
import { matchFailurePolicy } from './failure-policy.ts';
import { formatIndexes, parseIndexes } from './indexes.ts';
import { earlierFailures, hasFailed, hasSucceeded, indexOf, isIndexed, isTracked } from './pods.ts';

export interface PodCounts {
  /** Totals, with the pods that are still on their way into the status. */
  readonly succeeded: number;
  readonly failed: number;
  readonly completedIndexes: ReadonlySet<number>;
  readonly failedIndexes: ReadonlySet<number>;
  /** Pods to let go of, once `status` is stored. */
  readonly release: Pod[];
  readonly status: JobStatus;
}

export function countPods(job: Job, pods: readonly Pod[], isEnding: boolean): PodCounts {
  const { completions = 0, backoffLimitPerIndex } = job.spec;
  const tracked = pods.filter(isTracked);
  const trackedUids = new Set(tracked.map((pod) => pod.metadata.uid));
  const ledger = (outcome: 'succeeded' | 'failed') => {
    const listed = job.status.uncountedTerminatedPods?.[outcome] ?? [];
    const uncounted = new Set(listed.filter((uid) => trackedUids.has(uid)));
    return { uncounted, counted: (job.status[outcome] ?? 0) + listed.length - uncounted.size };
  };
  const [successes, failures] = [ledger('succeeded'), ledger('failed')];
  const completedIndexes = parseIndexes(job.status.completedIndexes, completions);
  const failedIndexes = parseIndexes(job.status.failedIndexes, completions);
  const release: Pod[] = [];
  const byIndex = backoffLimitPerIndex === undefined ? undefined : podsByIndex(job, pods);

  for (const pod of tracked.filter((each) => hasSucceeded(each) || hasFailed(job, each)).slice(0, MAX_WRITES)) {
    const [uid, index] = [pod.metadata.uid, indexOf(job, pod)];
    if (!hasSucceeded(pod) || failures.uncounted.has(uid)) {
      if (exhaustsIndex(job, pod) && !completedIndexes.has(index)) failedIndexes.add(index);
      // An index's failures are recorded on its pods alone, so the last stays until the next exists.
      const isRetried =
        backoffLimitPerIndex !== undefined && index >= 0 && !failedIndexes.has(index) && !completedIndexes.has(index);
      if (isRetried && !isEnding && !hasSuccessor(job, pod, byIndex?.get(index) ?? [])) continue;
      if (matchFailurePolicy(job, pod).action !== 'Ignore') failures.uncounted.add(uid);
    } else if (!isIndexed(job)) successes.uncounted.add(uid);
    else if (index >= 0 && !failedIndexes.has(index)) completedIndexes.add(index);
    release.push(pod);
  }

  if (isIndexed(job)) successes.counted = completedIndexes.size;
  const list = (uids: Set<string>) => (uids.size > 0 ? [...uids] : undefined);
  const status = {
    succeeded: successes.counted || undefined,
    failed: failures.counted || undefined,
    completedIndexes: formatIndexes(completedIndexes) || undefined,
    failedIndexes: backoffLimitPerIndex === undefined ? undefined : formatIndexes(failedIndexes),
    uncountedTerminatedPods: { succeeded: list(successes.uncounted), failed: list(failures.uncounted) },
  };
  const total = ({ counted, uncounted }: typeof successes) => counted + uncounted.size;
  return { succeeded: total(successes), failed: total(failures), completedIndexes, failedIndexes, release, status };
}

/** How often the index has failed, this failed pod included. */
export function failuresAfter(job: Job, pod: Pod): number {
  return earlierFailures(pod) + (matchFailurePolicy(job, pod).action === 'Ignore' ? 0 : 1);
}

function exhaustsIndex(job: Job, pod: Pod): boolean {
  const limit = job.spec.backoffLimitPerIndex;
  if (limit === undefined || indexOf(job, pod) < 0) return false;
  return matchFailurePolicy(job, pod).action === 'FailIndex' || failuresAfter(job, pod) > limit;
}

function podsByIndex(job: Job, pods: readonly Pod[]): Map<number, Pod[]> {
  const byIndex = new Map<number, Pod[]>();
  for (const pod of pods) if (!byIndex.get(indexOf(job, pod))?.push(pod)) byIndex.set(indexOf(job, pod), [pod]);
  return byIndex;
}

function hasSuccessor(job: Job, pod: Pod, ofSameIndex: readonly Pod[]): boolean {
  const failures = failuresAfter(job, pod);
  return ofSameIndex.some(
    (other) =>
      earlierFailures(other) >= failures && (!hasFailed(job, other) || earlierFailures(other) > earlierFailures(pod)),
  );
}
