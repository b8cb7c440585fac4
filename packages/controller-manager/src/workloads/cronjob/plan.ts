import {
  type CronJob,
  type CronJobStatus,
  controllerReference,
  type Draft,
  isConditionTrue,
  isDeleting,
  type Job,
  oldestFirst,
  timestamp,
} from '@coracle/api';
import type { Schedule } from '@coracle/api/schedule';
import { isJobFinished } from '../job/pods.ts';

const SCHEDULED_AT = 'batch.kubernetes.io/cronjob-scheduled-timestamp';

export type RunPlan =
  | { action: 'wait' }
  | { action: 'missed'; due: number }
  | { action: 'forbidden' }
  | { action: 'run'; job: Draft<Job>; replace: Job[] };

/** A Job made by `kubectl create job --from` is owned too, but no concurrency policy counts it. */
export const isScheduled = (job: Job): boolean => job.metadata.annotations?.[SCHEDULED_AT] !== undefined;
const isRunning = (job: Job) => isScheduled(job) && !isJobFinished(job) && !isDeleting(job);
const latest = (times: (string | undefined)[]) => times.filter(Boolean).sort().at(-1);

/** Only the latest run that is due is made up for. */
export function planRun(cronJob: CronJob, jobs: readonly Job[], schedule: Schedule, now: number): RunPlan {
  const { metadata, spec } = cronJob;
  const since = cronJobStatus(cronJob, jobs).lastScheduleTime ?? metadata.creationTimestamp;
  const due = spec.suspend || isDeleting(cronJob) ? undefined : lastDue(schedule, Date.parse(since), now);
  if (due === undefined) return { action: 'wait' };
  if (now > due + Number(spec.startingDeadlineSeconds ?? Infinity) * 1000) return { action: 'missed', due };
  const running = jobs.filter(isRunning);
  if (running.length > 0 && spec.concurrencyPolicy === 'Forbid') return { action: 'forbidden' };
  return { action: 'run', job: jobFor(cronJob, due), replace: spec.concurrencyPolicy === 'Replace' ? running : [] };
}

/** The name comes from the scheduled minute, so that one run can never become two Jobs. */
function jobFor(cronJob: CronJob, due: number): Draft<Job> {
  const { metadata, spec } = cronJob.spec.jobTemplate;
  return {
    metadata: {
      name: `${cronJob.metadata.name}-${Math.floor(due / 60_000)}`,
      namespace: cronJob.metadata.namespace,
      labels: metadata?.labels,
      annotations: { ...metadata?.annotations, [SCHEDULED_AT]: localTime(due, cronJob.spec.timeZone) },
      ownerReferences: [controllerReference(cronJob)],
    },
    spec,
  };
}

/** Such as `2026-01-01T09:30:00+09:00`. */
function localTime(moment: number, timeZone: string | undefined): string {
  if (!timeZone) return timestamp(moment);
  const text = new Date(moment).toLocaleString('en', { timeZone, timeZoneName: 'longOffset' });
  const offset = /[+-]\d\d:\d\d$/.exec(text)?.[0] ?? '+00:00';
  const shift = -Date.parse(`1970-01-01T00:00:00${offset}`);
  return shift === 0 ? timestamp(moment) : timestamp(moment + shift).replace('Z', offset);
}

/** Whether more than 100 runs that could still have started are being skipped. */
export function hasMissedMany({ metadata, spec, status }: CronJob, schedule: Schedule, now: number): boolean {
  const earliest = now - Number(spec.startingDeadlineSeconds ?? Infinity) * 1000;
  let due = Math.max(earliest, Date.parse(status.lastScheduleTime ?? metadata.creationTimestamp));
  for (let missed = 0; missed <= 100 && due <= now; missed++) due = schedule(due);
  return due <= now;
}

export function cronJobStatus({ status }: CronJob, jobs: readonly Job[]): CronJobStatus {
  const scheduled = jobs.map((job) => Date.parse(job.metadata.annotations?.[SCHEDULED_AT] ?? '')).filter(Boolean);
  return {
    active: jobs
      .filter(isRunning)
      .sort(oldestFirst)
      .map(({ apiVersion, kind, metadata: { name, namespace, uid } }) => ({ apiVersion, kind, name, namespace, uid })),
    lastScheduleTime: latest([status.lastScheduleTime, ...scheduled.map((due) => timestamp(due))]),
    lastSuccessfulTime: latest([status.lastSuccessfulTime, ...jobs.map((job) => job.status.completionTime)]),
  };
}

/** Finished Jobs beyond the two history limits. */
export function expiredJobs({ spec }: CronJob, jobs: readonly Job[]): Job[] {
  const beyond = (condition: string, limit: number) => {
    const ended = jobs.filter((job) => isConditionTrue(job.status.conditions, condition) && !isDeleting(job));
    return ended.sort(oldestFirst).slice(0, Math.max(0, ended.length - limit));
  };
  return [
    ...beyond('Complete', spec.successfulJobsHistoryLimit ?? 3),
    ...beyond('Failed', spec.failedJobsHistoryLimit ?? 1),
  ];
}

/** The last scheduled moment after `since` and up to `now`. It is found by halving, however many runs lie between. */
export function lastDue(schedule: Schedule, since: number, now: number): number | undefined {
  let due = schedule(since);
  if (due > now) return undefined;
  // No run lies after `quietFrom` and up to `now`.
  for (let quietFrom = now; quietFrom - due >= 1000; ) {
    const middle = Math.floor((due + quietFrom) / 2);
    const next = schedule(middle);
    if (next > now || next <= middle) quietFrom = middle;
    else due = next;
  }
  return due;
}
