import type { Pod } from '@coracle/api';
import { expect, test } from 'vitest';
import { humanDuration } from '../kind/columns.ts';
import { podColumns } from './columns.ts';

const now = Date.parse('2025-01-01T00:01:00Z');
const waiting = (reason: string) => ({ name: 'main', restartCount: 0, state: { waiting: { reason } } });
const ended = (exitCode: number, reason = '') => ({
  name: 'main',
  restartCount: 0,
  state: { terminated: { exitCode, reason } },
});
const running = { name: 'main', restartCount: 0, ready: true, started: true, state: { running: {} } };
const crashed = { restartCount: 3, lastState: { terminated: { finishedAt: '2025-01-01T00:00:50Z' } } };

function row(status: object, metadata = {}): string {
  const spec = {
    containers: [{ name: 'main' }],
    initContainers: [{ name: 'sidecar', restartPolicy: 'Always' }, { name: 'setup' }],
  };
  const pod = { metadata, spec, status: { phase: 'Pending', ...status } } as Pod;
  return podColumns
    .slice(1, 4)
    .map(({ cell }) => cell(pod, now))
    .join(' | ');
}

const sidecar = { ...running, name: 'sidecar' };
const initialized = { initContainerStatuses: [sidecar, { ...ended(0), name: 'setup' }] };

test.for<[string, object]>([
  ['0/2 | Pending | 0', {}],
  ['0/2 | SchedulingGated | 0', { conditions: [{ type: 'PodScheduled', reason: 'SchedulingGated' }] }],
  ['1/2 | Init:1/2 | 0', { initContainerStatuses: [sidecar, { ...running, name: 'setup' }] }],
  ['1/2 | Init:ExitCode:2 | 0', { initContainerStatuses: [sidecar, { ...ended(2), name: 'setup' }] }],
  ['2/2 | Running | 0', { ...initialized, phase: 'Running', containerStatuses: [running] }],
  [
    '1/2 | CrashLoopBackOff | 3 (10s ago)',
    { ...initialized, containerStatuses: [{ ...waiting('CrashLoopBackOff'), ...crashed }] },
  ],
  ['0/2 | OOMKilled | 0', { containerStatuses: [ended(0, 'Completed'), ended(137, 'OOMKilled')] }],
  ['0/2 | OutOfcpu | 0', { phase: 'Failed', reason: 'OutOfcpu' }],
])('a pod is shown as %s', ([expected, status]) => {
  expect(row(status)).toBe(expected);
});

test('a deleted pod is Terminating until it has ended', () => {
  const metadata = { deletionTimestamp: '2025-01-01T00:00:00Z' };
  expect(row({ phase: 'Running' }, metadata)).toContain('Terminating');
  expect(row({ phase: 'Succeeded', containerStatuses: [ended(0, 'Completed')] }, metadata)).toContain('Completed');
});

test('ages grow coarser', () => {
  const seconds = [-5, -1, 119, 125, 600, 11_000, 30_000, 180_000, 700_000, 70_000_000];
  expect(seconds.map((each) => humanDuration(each * 1000)).join(' ')).toBe(
    '<invalid> 0s 119s 2m5s 10m 3h3m 8h 2d2h 8d 2y80d',
  );
});
