import {
  type CronJob,
  CronJobs,
  isAlreadyExists,
  isConditionTrue,
  isConflict,
  type Job,
  Jobs,
  messageOf,
  timestamp,
} from '@coracle/api';
import { parseSchedule } from '@coracle/api/schedule';
import { type EventRecorder, onOwned, type Turn } from '@coracle/client';
import type { Context, Reconciler } from '../../framework/context.ts';
import { reconcileEach, wakeAt, writeStatus } from '../../framework/reconciling.ts';
import { isJobFinished } from '../job/pods.ts';
import { cronJobStatus, expiredJobs, hasMissedMany, isScheduled, planRun, type RunPlan } from './plan.ts';

export function cronJobController({ informers, events }: Context): Reconciler {
  const [cronJobs, jobs] = [informers.of(CronJobs), informers.of(Jobs)];

  async function remove({ client }: Turn, cronJob: CronJob, unwanted: readonly Job[]): Promise<void> {
    for (const { metadata } of unwanted) {
      if (await client.delete(Jobs, metadata, { propagationPolicy: 'Background' }))
        events.normal(cronJob, 'SuccessfulDelete', `Deleted job ${metadata.name}`);
    }
  }

  async function carryOut(turn: Turn, cronJob: CronJob, plan: RunPlan): Promise<void> {
    if (plan.action === 'missed')
      events.warning(cronJob, 'MissSchedule', `Missed scheduled time to start a job: ${timestamp(plan.due)}`);
    if (plan.action === 'forbidden') {
      events.normal(
        cronJob,
        'JobAlreadyActive',
        'Not starting job because prior execution is running and concurrency policy is Forbid',
      );
    }
    if (plan.action !== 'run') return;
    await remove(turn, cronJob, plan.replace);
    try {
      const job = await turn.client.create(Jobs, plan.job);
      events.normal(cronJob, 'SuccessfulCreate', `Created job ${job.metadata.name}`);
      await writeStatus(
        turn,
        cronJobs,
        cronJob,
        cronJobStatus(cronJob, [
          ...jobs
            .controlledBy(cronJob)
            .filter((other) => ![job, ...plan.replace].some(({ metadata }) => metadata.uid === other.metadata.uid)),
          job,
        ]),
      );
    } catch (error) {
      if (!isAlreadyExists(error) && !isConflict(error))
        events.warning(cronJob, 'FailedCreate', `Error creating job: ${messageOf(error)}`);
      throw error;
    }
  }

  return reconcileEach(cronJobs, [onOwned(jobs, CronJobs)], async (observed, turn) => {
    const owned = jobs.controlledBy(observed);
    // The status is stored before any Job is deleted, since it is all that remembers that the run took place.
    const cronJob = await writeStatus(turn, cronJobs, observed, cronJobStatus(observed, owned));
    announce(events, observed, owned);
    await remove(turn, cronJob, expiredJobs(cronJob, owned));

    const { schedule: text, timeZone, suspend } = cronJob.spec;
    const schedule = await parseSchedule(text, timeZone).catch((error) =>
      events.warning(
        cronJob,
        'UnparseableSchedule',
        `unparseable schedule: ${JSON.stringify(text)}: ${messageOf(error)}`,
      ),
    );
    if (!schedule || suspend) return;
    const now = Date.now();
    wakeAt(turn, schedule(now));
    if (hasMissedMany(cronJob, schedule, now)) {
      events.warning(
        cronJob,
        'TooManyMissedTimes',
        'too many missed start times. Set or decrease .spec.startingDeadlineSeconds or check clock skew',
      );
    }
    await carryOut(turn, cronJob, planRun(cronJob, owned, schedule, now));
  });
}

/** Reports how the Jobs differ from what the CronJob's status last said. */
function announce(events: EventRecorder, cronJob: CronJob, owned: readonly Job[]): void {
  for (const { name, uid } of cronJob.status.active ?? []) {
    const job = owned.find(({ metadata }) => metadata.uid === uid);
    if (!job) events.normal(cronJob, 'MissingJob', `Active job went missing: ${name}`);
    else if (isJobFinished(job)) {
      const ending = isConditionTrue(job.status.conditions, 'Complete') ? 'Complete' : 'Failed';
      events.normal(cronJob, 'SawCompletedJob', `Saw completed job: ${name}, condition: ${ending}`);
    }
  }
  for (const { metadata } of owned.filter((job) => !isScheduled(job) && !isJobFinished(job))) {
    events.warning(
      cronJob,
      'UnexpectedJob',
      `Saw a job that the controller did not create or forgot: ${metadata.name}`,
    );
  }
}
