import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { toPodInfo } from './cluster/pod-info.ts';
import { type PodOptions, pod } from './cluster.fixture.ts';
import { PodQueue } from './queue.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function queueOf(priorities: Record<string, number>) {
  const queue = new PodQueue(() => {});
  for (const [name, priority] of Object.entries(priorities)) {
    const each = pod(name, { priority });
    queue.set({ pod: each, podInfo: toPodInfo(each) });
  }
  return { queue, next: () => queue.take()?.podInfo.name };
}

test('pods come out by priority, then as they arrived, and a removed one never does', () => {
  const { queue, next } = queueOf({ a: 0, b: 0, c: 5, d: 0 });
  queue.remove('b');
  expect([next(), next(), next(), next()]).toEqual(['c', 'a', 'd', undefined]);
});

function add(queue: PodQueue, name: string, options: PodOptions) {
  const each = pod(name, options);
  queue.set({ pod: each, podInfo: toPodInfo(each) });
}

test('a workload does not wait for all the pods of one that came before it', () => {
  const { queue, next } = queueOf({});
  for (const name of ['big1', 'big2', 'big3']) add(queue, name, { owner: 'big' });
  add(queue, 'small', { owner: 'small' });
  expect([next(), next(), next(), next()]).toEqual(['big1', 'small', 'big2', 'big3']);
});

test('after a slow decision its workload rests, whatever its priority', () => {
  const { queue, next } = queueOf({ plain: 0 });
  for (const name of ['slow1', 'slow2']) add(queue, name, { owner: 'slow', priority: 9 });
  expect(next()).toBe('slow1');
  queue.charge('slow1', 1000);
  expect([next(), next()]).toEqual(['plain', undefined]);
  vi.advanceTimersByTime(4000);
  expect(next()).toBe('slow2');
});

test('an unschedulable pod returns only when something relevant happens, later each time', () => {
  const { queue, next } = queueOf({ a: 0 });
  next();
  queue.markUnschedulable('a', ['assignedPodDeleted']);
  queue.notify('assignedPodAdded');
  vi.advanceTimersByTime(60_000);
  expect(next()).toBeUndefined();
  queue.notify('assignedPodDeleted');
  expect(next()).toBe('a');

  queue.markUnschedulable('a', ['assignedPodDeleted']);
  queue.notify('assignedPodDeleted');
  vi.advanceTimersByTime(99);
  expect(next()).toBeUndefined();
  vi.advanceTimersByTime(1);
  expect(next()).toBe('a');
});
