import { expect, test } from 'vitest';
import { dealHand, Level } from './level.ts';

const queuing = { queues: 64, handSize: 1, queueLengthLimit: 10 };

/** A level whose seats are all taken. */
function fullLevel(seats: number) {
  const level = new Level({ seats, queuing });
  level.tryTake(seats);
  const started: string[] = [];
  const join = (flow: string, width = 1) => level.enqueue(flow, { width, start: () => started.push(flow) });
  return { level, started, join };
}

test('a flow that comes late takes turns with one that has a long queue', () => {
  const { level, started, join } = fullLevel(1);
  for (const flow of 'aaaaaabb') join(flow);
  for (let turn = 0; turn < 5; turn++) level.release(1);
  expect(started.join('')).toBe('ababa');
});

test('flows share seats, so wide requests get fewer turns', () => {
  const { level, started, join } = fullLevel(3);
  for (let count = 0; count < 3; count++) join('a', 3);
  for (let count = 0; count < 6; count++) join('b');
  for (let turn = 0; turn < 4; turn++) level.release(3);
  expect(started.join('')).toBe('abbbabbb');
});

test("a full queue refuses its own flow and not another's", () => {
  const { join } = fullLevel(1);
  for (let count = 0; count < 10; count++) join('a');
  expect(join('a')).toBeUndefined();
  expect(join('b')).toBeDefined();
});

test('a request that gave up is never started, and more seats start the rest', () => {
  const { level, started, join } = fullLevel(1);
  join('a')?.();
  join('b');
  level.limits = { seats: 3, queuing };
  expect(started).toEqual(['b']);
});

test('a request wider than the level runs alone', () => {
  const level = new Level({ seats: 2 });
  expect([level.tryTake(10), level.tryTake(1)]).toEqual([true, false]);
});

test('a hand has no queue twice', () => {
  expect(dealHand('a', { ...queuing, queues: 8, handSize: 8 }).toSorted()).toEqual([0, 1, 2, 3, 4, 5, 6, 7]);
});

test('a long queue takes turns with flows that each send one request after another', () => {
  const { level, started, join } = fullLevel(1);
  for (const flow of 'aaaabc') join(flow);
  for (let turn = 0; turn < 9; turn++) {
    level.release(1);
    if (started[turn] !== 'a') join(started[turn]);
  }
  expect(started.join('')).toBe('abcabcabc');
});
