import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { toTenant } from './cluster/tenant.ts';
import { pod } from './cluster.fixture.ts';
import { PodQueue } from './queue.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function queueOf(priorities: Record<string, number>) {
  const queue = new PodQueue(() => {});
  for (const [name, priority] of Object.entries(priorities)) {
    const each = pod(name, { priority });
    queue.set({ pod: each, tenant: toTenant(each) });
  }
  return { queue, next: () => queue.take()?.tenant.name };
}

test('pods come out by priority, then as they arrived, and a removed one never does', () => {
  const { queue, next } = queueOf({ a: 0, b: 0, c: 5, d: 0 });
  queue.remove('b');
  expect([next(), next(), next(), next()]).toEqual(['c', 'a', 'd', undefined]);
});

test('a parked pod returns only when something relevant happens, later each time', () => {
  const { queue, next } = queueOf({ a: 0 });
  next();
  queue.park('a', ['podLeft']);
  queue.notify('podPlaced');
  vi.advanceTimersByTime(60_000);
  expect(next()).toBeUndefined();
  queue.notify('podLeft');
  expect(next()).toBe('a');

  queue.park('a', ['podLeft']);
  queue.notify('podLeft');
  vi.advanceTimersByTime(99);
  expect(next()).toBeUndefined();
  vi.advanceTimersByTime(1);
  expect(next()).toBe('a');
});
