import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Rounds } from './rounds.ts';

beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout'] }));
afterEach(() => void vi.useRealTimers());

async function passMilliseconds(count: number) {
  await new Promise(setImmediate);
  vi.advanceTimersByTime(count);
}

function watchers(count: number) {
  const rounds = new Rounds();
  const sleepers = Array.from({ length: count }, () => ({ wake: vi.fn() }));
  return {
    async change() {
      for (const sleeper of sleepers) rounds.add(sleeper);
    },
    wakes: () => [...new Set(sleepers.map(({ wake }) => wake.mock.calls.length))],
  };
}

test('a few watchers hear of each change at once', async () => {
  const { change, wakes } = watchers(15);
  for (let count = 0; count < 3; count++) await change();
  expect(wakes()).toEqual([3]);
});

test('a crowd hears of the first change at once, and of those that follow together within 50 ms', async () => {
  const { change, wakes } = watchers(1000);
  for (let count = 0; count < 3; count++) await change();
  expect(wakes()).toEqual([1]);
  await passMilliseconds(50);
  expect(wakes()).toEqual([2]);
  await passMilliseconds(50);
  await change();
  expect(wakes()).toEqual([3]);
});
