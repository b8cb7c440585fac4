import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Pacer } from './pacer.ts';

test("users take turns, and a user's oldest request finishes before the next begins", async () => {
  const pacer = new Pacer();
  const steps: string[] = [];
  const request = async (user: string, arrival: number) => {
    for (let step = 0; step < 2; step++) {
      await pacer.turn(user, arrival);
      steps.push(`${user}${arrival}`);
    }
  };
  await Promise.all([request('a', 2), request('a', 1), request('a', 3), request('b', 4)]);
  expect(steps).toEqual(['a1', 'b4', 'a1', 'b4', 'a2', 'a2', 'a3', 'a3']);
});

test('a short request that is under way finishes before the next step, and one that never does holds up no one', async () => {
  const pacer = new Pacer();
  const events: string[] = [];
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
  const quick = { receivedAt: Date.now() };
  pacer.shortRequests.add(quick);
  const step = pacer.turn('a', 0).then(() => events.push('step'));
  await sleep(20);
  events.push('short');
  pacer.shortRequests.delete(quick);
  await step;
  expect(events).toEqual(['short', 'step']);

  vi.useRealTimers();
  pacer.shortRequests.add({ receivedAt: Date.now() });
  await pacer.turn('a', 0);
});

test('the event loop turns between long steps, however many are waiting', async () => {
  const pacer = new Pacer();
  const events: string[] = [];
  const longStep = async (arrival: number) => {
    await pacer.turn('a', arrival);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 15);
    events.push('step');
    await new Promise(setImmediate);
    events.push('turn');
  };
  await Promise.all([1, 2, 3].map(longStep));
  expect(events.join(' ')).toMatch(/^step turn step turn step turn$/);
});
