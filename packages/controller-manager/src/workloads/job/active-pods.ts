import { type Draft, isPodActive, type Job, type Pod } from '@coracle/api';
import { nextMoment } from '../../framework/time.ts';
import { roomForPods } from '../pods/backlog.ts';
import { leastUsefulFirst } from '../pods/pods.ts';
import { MAX_WRITES } from '../pods/slow-start.ts';
import { backoff } from './backoff.ts';
import { failuresAfter, type PodCounts } from './counts.ts';
import {
  earlierFailures,
  finishedAt,
  hasFailed,
  ignoredFailures,
  indexedPod,
  indexOf,
  isIndexed,
  isTerminating,
  jobPod,
} from './pods.ts';

export interface ActivePodsPlan {
  readonly create: Draft<Pod>[];
  /** Pods that are not needed. Deleting them counts as no failure. */
  readonly dismiss: Pod[];
  readonly wakeAt: number;
  /** More pods are wanted, but too many wait for a node already. */
  readonly isBacklogFull?: boolean;
}

/** Keeps as many pods running as the Job's parallelism and remaining work allow. */
export function planActivePods(
  job: Job,
  pods: readonly Pod[],
  counts: PodCounts,
  { retryAt, firstMs }: { retryAt: number; firstMs: number },
  now: number,
): ActivePodsPlan {
  const { parallelism = 1, completions, suspend, podReplacementPolicy } = job.spec;
  const active = pods.filter(isPodActive);
  // Without `completions`, the first success means that the work queue is empty.
  const remaining =
    completions === undefined ? (counts.succeeded > 0 ? active.length : Infinity) : completions - counts.succeeded;
  const wanted = suspend ? 0 : Math.max(0, Math.min(parallelism, remaining));
  const strays = isIndexed(job) ? strayIndexes(job, active) : [];
  const dismiss = strays.length > 0 ? strays : leastUsefulFirst(active).slice(0, Math.max(0, active.length - wanted));

  const occupying = podReplacementPolicy === 'Failed' ? [...active, ...pods.filter(isTerminating)] : active;
  if (dismiss.length > 0 || wanted <= occupying.length) return { create: [], dismiss, wakeAt: Infinity };
  const missing = Math.min(MAX_WRITES, wanted - occupying.length, roomForPods(job, pods, now));
  if (missing === 0) return { create: [], dismiss, wakeAt: Infinity, isBacklogFull: true };
  if (job.spec.backoffLimitPerIndex === undefined && retryAt > now) return { create: [], dismiss, wakeAt: retryAt };
  if (!isIndexed(job)) return { create: Array.from({ length: missing }, () => jobPod(job)), dismiss, wakeAt: Infinity };

  const taken = new Set([
    ...counts.completedIndexes,
    ...counts.failedIndexes,
    ...occupying.map((pod) => indexOf(job, pod)),
  ]);
  const retries = indexRetries(job, pods, firstMs);
  const create: Draft<Pod>[] = [];
  for (let index = 0; index < (completions ?? 0) && create.length < missing; index++) {
    const { failures = 0, ignored = 0, at = 0 } = retries.get(index) ?? {};
    if (!taken.has(index) && at <= now) create.push(indexedPod(job, index, failures, ignored));
  }
  return {
    create,
    dismiss,
    wakeAt: nextMoment(
      [...retries.values()].map(({ at }) => at),
      now,
    ),
  };
}

/** Pods with no valid index, and all but the most useful pod of each index. */
function strayIndexes(job: Job, active: readonly Pod[]): Pod[] {
  const best = new Map(leastUsefulFirst(active).map((pod) => [indexOf(job, pod), pod]));
  best.delete(-1);
  return active.filter((pod) => best.get(indexOf(job, pod)) !== pod);
}

interface Retry {
  readonly failures: number;
  readonly ignored: number;
  readonly at: number;
}

/** A failure that the policy ignores lengthens the pause, but does not use up the limit. */
function indexRetries(job: Job, pods: readonly Pod[], firstMs: number): Map<number, Retry> {
  const retries = new Map<number, Retry>();
  if (job.spec.backoffLimitPerIndex === undefined) return retries;
  for (const pod of pods.filter((each) => hasFailed(job, each))) {
    const [index, failures] = [indexOf(job, pod), failuresAfter(job, pod)];
    const attempts = earlierFailures(pod) + ignoredFailures(pod) + 1;
    const known = retries.get(index);
    if (known && known.failures + known.ignored > attempts) continue;
    retries.set(index, { failures, ignored: attempts - failures, at: finishedAt(pod) + backoff(attempts, firstMs) });
  }
  return retries;
}
