import { type CronJob, type Draft, type Job, timestamp } from '@coracle/api';
import { parseSchedule } from '@coracle/api/schedule';
import { expect, test } from 'vitest';
import { after, names, START, stored, timeAfter } from '../../objects.fixture.ts';
import { expiredJobs, hasMissedMany, lastDue, planRun } from './plan.ts';

const SCHEDULED_AT = 'batch.kubernetes.io/cronjob-scheduled-timestamp';
const hourly = await parseSchedule('0 * * * *', 'UTC');
const cronJob = (spec: Draft<CronJob['spec']> = {}) =>
  stored<CronJob>('CronJob', 'tick', { spec: { jobTemplate: {} } }, { spec });
const running = stored<Job>('Job', 'running', { metadata: { annotations: { [SCHEDULED_AT]: timeAfter(0) } } });

test.each([
  ['30 9 * * *', 'Asia/Tokyo', '2026-01-01T00:30:00Z'],
  ['0 9 1 7 ?', 'America/New_York', '2026-07-01T13:00:00Z'],
  ['0 0 13 * FRI', 'UTC', '2026-01-02T00:00:00Z'],
  ['5/20 * * * *', 'UTC', '2026-01-01T00:05:00Z'],
  ['@midnight', 'UTC', '2026-01-02T00:00:00Z'],
  ['@weekly', 'UTC', '2026-01-04T00:00:00Z'],
  ['@every 2h', 'UTC', '2026-01-01T02:00:00Z'],
])('%s in %s is first due at %s', async (text, zone, due) => {
  expect(timestamp((await parseSchedule(text, zone))(START))).toBe(due);
});

test('the last of a quarter of a million missed runs is found in a few steps', async () => {
  const schedule = await parseSchedule('* * * 1-6 *', 'America/New_York');
  let steps = 0;
  const counted = (moment: number) => ++steps && schedule(moment);
  expect(timestamp(lastDue(counted, START, Date.parse('2026-11-15T00:00:00Z')))).toBe('2026-07-01T03:59:00Z');
  expect(steps).toBeLessThan(40);
});

test('a wrong schedule or zone is refused, and an impossible date is never due', async () => {
  await expect(parseSchedule('61 * * * *', undefined)).rejects.toThrow();
  await expect(parseSchedule('* * * * *', 'Mars/Olympus')).rejects.toThrow();
  expect(lastDue(await parseSchedule('0 0 30 2 *', 'UTC'), START, after(1e8))).toBeUndefined();
});

test('after years of outage only the latest run is made up for, and only once', () => {
  const now = after(30_000 * 3600 + 5);
  const plan = planRun(cronJob(), [], hourly, now);
  expect(plan).toMatchObject({ action: 'run', job: { metadata: { name: `tick-${(now - 5000) / 60_000}` } } });
  expect(planRun(cronJob(), plan.action === 'run' ? [stored<Job>('Job', '', plan.job)] : [], hourly, now)).toEqual({
    action: 'wait',
  });
});

test.each([
  [{ concurrencyPolicy: 'Allow' }, { action: 'run', replace: [] }],
  [{ concurrencyPolicy: 'Replace' }, { action: 'run', replace: [running] }],
  [{ concurrencyPolicy: 'Forbid' }, { action: 'forbidden' }],
  [{ startingDeadlineSeconds: 10 }, { action: 'missed' }],
  [{ suspend: true }, { action: 'wait' }],
])('20 s late, with a Job still running, %j', (spec, plan) => {
  expect(planRun(cronJob(spec), [running], hourly, after(3620))).toMatchObject(plan);
});

test('the newest three successes and the newest failure are kept', () => {
  const jobs = ['Failed', 'Complete', 'Complete', 'Failed', 'Complete', 'Complete'].map((type, index) =>
    stored<Job>('Job', `${index}`, {
      metadata: { creationTimestamp: timeAfter(index) },
      status: { conditions: [{ type, status: 'True' }] },
    }),
  );
  expect(names(expiredJobs(cronJob(), [running, ...jobs]))).toEqual(['1', '0']);
});

test('a Job started by hand does not hold up the schedule', () => {
  const plan = planRun(cronJob({ concurrencyPolicy: 'Forbid' }), [stored<Job>('Job', 'manual')], hourly, after(3600));
  expect(plan.action).toBe('run');
});

test.each([
  ['UTC', '2026-01-01T01:00:00Z'],
  ['Asia/Kolkata', '2026-01-01T06:30:00+05:30'],
  ['America/New_York', '2025-12-31T20:00:00-05:00'],
])('in %s a Job says that it was due at %s', (timeZone, due) => {
  const plan = planRun(cronJob({ timeZone }), [], hourly, after(3600));
  expect(plan).toMatchObject({ job: { metadata: { annotations: { [SCHEDULED_AT]: due } } } });
});

test('more than 100 missed runs are worth a warning', () => {
  expect([100, 101].map((hours) => hasMissedMany(cronJob(), hourly, after(hours * 3600)))).toEqual([false, true]);
});
