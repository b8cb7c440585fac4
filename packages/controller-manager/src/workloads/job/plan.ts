import {
  isConditionTrue,
  isDeleting,
  isPodActive,
  isPodReady,
  isPodTerminal,
  type Job,
  type JobCondition,
  type JobStatus,
  type Pod,
  setCondition,
  timestamp,
} from '@coracle/api';
import { nextMoment } from '../../framework/time.ts';
import { countWhere } from '../pods/pods.ts';
import { type ActivePodsPlan, planActivePods } from './active-pods.ts';
import { type Failures, INITIAL_BACKOFF_MS, recentFailures, retryTime } from './backoff.ts';
import { countPods } from './counts.ts';
import { activeDeadline, failureOf, type Outcome, recordedOutcome, successOf } from './outcome.ts';
import { isTerminating, isTracked } from './pods.ts';

export interface JobPlan extends ActivePodsPlan {
  /** To be stored before anything else is done. */
  readonly status: JobStatus;
  /** Pods that `status` accounts for, and that need their finalizer no longer. */
  readonly release: Pod[];
  /** Pods that are cut short by the Job's failure, and count as failed. */
  readonly abort: Pod[];
  /** To be handed to the next turn. */
  readonly failures: Failures;
}

export function planJob(
  job: Job,
  pods: readonly Pod[],
  now: number,
  earlier: Failures = new Map(),
  firstMs = INITIAL_BACKOFF_MS,
): JobPlan {
  const recorded = recordedOutcome(job);
  const counts = countPods(job, pods, recorded !== undefined);
  const outcome = recorded ?? failureOf(job, pods, counts, now) ?? successOf(job, pods, counts);
  const active = pods.filter(isPodActive);
  const status: JobStatus = {
    ...job.status,
    ...counts.status,
    active: active.length || undefined,
    ready: countWhere(active, isPodReady),
    terminating: countWhere(pods, isTerminating),
    startTime: outcome ? (job.status.startTime ?? timestamp(now)) : startTime(job, now),
  };
  const failures = recentFailures(job, pods, earlier);
  const idle = { status, failures, release: counts.release, create: [], dismiss: [], abort: [], wakeAt: Infinity };

  if (outcome) {
    const isSettled = pods.every((pod) => isPodTerminal(pod) && !isTracked(pod));
    const leftovers = outcome.type === 'FailureTarget' ? { abort: active } : { dismiss: active };
    return { ...idle, ...leftovers, status: conclude(status, outcome, isSettled, now) };
  }
  if (isDeleting(job)) return idle;
  const activePods = planActivePods(job, pods, counts, { retryAt: retryTime(failures, firstMs), firstMs }, now);
  const noted = noteSuspension(job, status, now);
  const wakeAt = nextMoment([activePods.wakeAt, activeDeadline({ ...job, status: noted })], now);
  return { ...idle, ...activePods, wakeAt, status: noted };
}

/** Resuming starts the clock of `activeDeadlineSeconds` again. */
function startTime(job: Job, now: number): string | undefined {
  const { spec, status } = job;
  if (spec.suspend || isDeleting(job)) return status.startTime;
  return isConditionTrue(status.conditions, 'Suspended') ? timestamp(now) : (status.startTime ?? timestamp(now));
}

function withCondition(status: JobStatus, condition: JobCondition, now: number): JobStatus {
  if (isConditionTrue(status.conditions, condition.type) === (condition.status === 'True')) return status;
  return {
    ...status,
    conditions: setCondition(status.conditions, { ...condition, lastProbeTime: timestamp(now) }, now),
  };
}

function noteSuspension({ spec }: Job, status: JobStatus, now: number): JobStatus {
  const condition = spec.suspend
    ? { status: 'True', reason: 'JobSuspended', message: 'Job suspended' }
    : { status: 'False', reason: 'JobResumed', message: 'Job resumed' };
  return withCondition(status, { type: 'Suspended', ...condition }, now);
}

function conclude(status: JobStatus, outcome: Outcome, isSettled: boolean, now: number): JobStatus {
  const decided = withCondition(status, { ...outcome, status: 'True' }, now);
  if (!isSettled) return decided;
  if (outcome.type === 'FailureTarget')
    return withCondition(decided, { ...outcome, type: 'Failed', status: 'True' }, now);
  return {
    ...withCondition(decided, { ...outcome, type: 'Complete', status: 'True' }, now),
    completionTime: timestamp(now),
  };
}
