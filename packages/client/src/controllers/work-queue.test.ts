import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { pause } from '../waiting.ts';
import { WorkQueue } from './work-queue.ts';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

function queueOf(work, options = {}) {
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const turns = [];
  const record = (key, causes) => work(key, turns.push([key, ...causes]));
  return {
    turns,
    stop,
    queue: new WorkQueue({ name: 'test', signal: stop.signal, work: record, onError() {}, ...options }),
  };
}

test('a burst of changes is one turn, which is told their causes', async () => {
  const { queue, turns } = queueOf(async () => {});
  for (const cause of ['x', 'y']) queue.add('a', cause);
  await vi.runAllTimersAsync();
  expect(turns).toEqual([['a', 'x', 'y']]);
});

test('a key added during its turn gets one more turn afterwards, while others go ahead', async () => {
  const { queue, turns } = queueOf(() => pause(100));
  queue.add('a');
  await vi.advanceTimersByTimeAsync(10);
  for (const key of ['a', 'a', 'b']) queue.add(key);
  await vi.advanceTimersByTimeAsync(10);
  expect(turns).toEqual([['a'], ['b']]);
  await vi.runAllTimersAsync();
  expect(turns).toEqual([['a'], ['b'], ['a']]);
});

test('no more keys are worked on at once than allowed', async () => {
  const { queue, turns } = queueOf(() => pause(100), { concurrency: 2 });
  for (const key of 'abc') queue.add(key);
  await vi.advanceTimersByTimeAsync(50);
  expect(turns).toHaveLength(2);
});

test('a failing key is retried ever more slowly, with its cause, until the queue stops', async () => {
  const { queue, turns, stop } = queueOf(() => Promise.reject(new Error('no')));
  queue.add('a', 'x');
  await vi.advanceTimersByTimeAsync(60_000);
  expect(turns.length).toBeGreaterThan(10);
  expect(turns.length).toBeLessThan(16);
  expect(turns.at(-1)).toEqual(['a', 'x']);
  stop.abort();
  expect(vi.getTimerCount()).toBe(0);
});

test('of two timers for a key, the sooner wins', async () => {
  const { queue, turns } = queueOf(async () => {});
  for (const delay of [500, 100, 900]) queue.addAfter('a', delay);
  await vi.advanceTimersByTimeAsync(150);
  expect(turns).toHaveLength(1);
  await vi.runAllTimersAsync();
  expect(turns).toHaveLength(1);
});
