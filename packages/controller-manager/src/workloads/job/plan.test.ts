import { type Draft, isPodActive, type Job, type Pod } from '@coracle/api';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { after, pod, START, stored, template, timeAfter } from '../../objects.fixture.ts';
import type { Failures } from './backoff.ts';
import { formatIndexes, parseIndexes } from './indexes.ts';
import { planJob } from './plan.ts';
import { isJobFinished } from './pods.ts';

/** A Job with its pods. Each write of a turn is a step, and the controller can be killed after any. */
class World {
  job: Job;
  pods: Pod[] = [];
  seconds = 0;
  failures: Failures | undefined;

  constructor(spec: Draft<Job['spec']>) {
    this.job = stored<Job>('Job', 'work', { spec: { template: template() } }, { spec });
  }

  get active() {
    return this.pods.filter(isPodActive);
  }
  get ending() {
    return isJobFinished(this.job) ? this.job.status.conditions?.at(-1)?.reason : undefined;
  }

  turn(writes = Infinity) {
    const plan = planJob(this.job, this.pods, after(this.seconds), this.failures);
    this.failures = plan.failures;
    const steps = [
      () => Object.assign(this.job, { status: plan.status }),
      ...[...plan.release, ...plan.dismiss].map((each) => () => Object.assign(each.metadata, { finalizers: [] })),
      ...[...plan.dismiss, ...plan.abort].map((each) => () => this.exit(each, 137)),
      ...plan.create.map((draft) => () => this.pods.push(pod('', draft))),
    ];
    for (const step of steps.slice(0, writes)) step();
  }

  settle(secondsLater = 0) {
    this.seconds += secondsLater;
    for (let turns = 0; turns < 5 && !isJobFinished(this.job); turns++) this.turn();
    return this;
  }

  exit(which: Pod | undefined, exitCode: number) {
    const state = { terminated: { exitCode, finishedAt: timeAfter(this.seconds) } };
    Object.assign(which?.status ?? {}, {
      phase: exitCode === 0 ? 'Succeeded' : 'Failed',
      containerStatuses: [{ name: 'main', restartCount: 0, state }],
    });
    return this;
  }

  exitFirst(exitCode: number) {
    return this.exit(this.active[0], exitCode).settle();
  }
}

test('every pod is counted once, though the controller is killed and finished pods are deleted', () => {
  const steps = fc.array(fc.tuple(fc.constantFrom('turn', 'turn', 'succeed', 'fail', 'sweep'), fc.nat(4)), {
    maxLength: 80,
    size: 'max',
  });
  const size = fc.integer({ min: 1, max: 6 });
  const property = fc.property(
    size,
    size,
    fc.constantFrom('Indexed', 'NonIndexed'),
    steps,
    (completions, parallelism, completionMode, script) => {
      const world = new World({ completions, parallelism, completionMode, backoffLimit: 1000 });
      let failed = 0;
      for (const [kind, choice] of script) {
        const chosen = world.active[choice];
        world.seconds += 600;
        if (kind === 'turn' && !isJobFinished(world.job)) world.turn(choice);
        if (kind === 'succeed') world.exit(chosen, 0);
        if (kind === 'fail' && chosen && world.exit(chosen, 1)) failed++;
        if (kind === 'sweep') world.pods = world.pods.filter((each) => each.metadata.finalizers?.length);
        expect(world.active.length).toBeLessThanOrEqual(parallelism);
      }
      for (let round = 0; round <= completions; round++) world.settle(600).exitFirst(0);
      expect([world.ending, world.job.status.succeeded, world.job.status.failed ?? 0]).toEqual([
        'CompletionsReached',
        completions,
        failed,
      ]);
    },
  );
  fc.assert(property, { seed: 20_260_101, numRuns: 300 });
});

test('restarts count toward the backoff limit under OnFailure', () => {
  const { job } = new World({ backoffLimit: 2, template: { spec: { restartPolicy: 'OnFailure' } } });
  const aborted = (restartCount: number) =>
    planJob(job, [pod('a', { status: { containerStatuses: [{ restartCount }] } })], START).abort.length;
  expect([aborted(1), aborted(2)]).toEqual([0, 1]);
});

test('indexes are written as intervals', () => {
  expect(formatIndexes(parseIndexes('0-1,3,4,5,7,9-999999999', 12))).toBe('0,1,3-5,7,9-11');
});
