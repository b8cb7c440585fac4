import type { Behaviour } from '@coracle/api';
import { expect, test } from 'vitest';
import type { ContainerRun } from '../model/runtime.ts';
import { RUN_ANNOTATIONS } from '../model/runtime-config.ts';
import { act } from './acting.ts';

function actAt(now: number, behaviour: Behaviour, { restartPolicy = 'Always', since = 0 } = {}) {
  const annotations: ContainerRun['annotations'] = { [RUN_ANNOTATIONS.restartPolicy]: restartPolicy };
  const run = { state: 'running', startedAt: 1000, annotations } as ContainerRun;
  return act(run, { behaviour, since, exits: 0 }, now);
}

test('a container starts slowly, then runs for its time, and then exits', () => {
  const behaviour = { slowStartMs: 500, afterMs: 200, exitCode: 3 };
  expect(actAt(1499, behaviour)).toMatchObject({ run: { simulatedHealth: 'starting' }, changesAt: 1500 });
  expect(actAt(1500, behaviour)).toMatchObject({
    run: { state: 'running', simulatedHealth: undefined },
    changesAt: 1700,
  });
  expect(actAt(1700, behaviour)).toMatchObject({ run: { state: 'exited', exitCode: 3, reason: 'Error' } });
});

test('for a container that was running already, a delay counts from when it was told', () => {
  expect(actAt(5000, { outOfMemory: true, afterMs: 200 }, { since: 5000 }).changesAt).toBe(5200);
});

test("a Job's container that starts slowly finishes once it has started", () => {
  expect(actAt(1500, { slowStartMs: 500 }, { restartPolicy: 'Never' }).run.reason).toBe('Completed');
});
