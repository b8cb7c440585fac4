import { type Node, parseCidr, type Toleration } from '@coracle/api';
import { expect, test } from 'vitest';
import { after, node, pod, START, timeAfter } from '../objects.fixture.ts';
import { evictionTime } from './eviction-time.ts';
import { firstFreeRange } from './pod-ranges.ts';
import { mayEvictFrom } from './silence.ts';
import { conditionTaints, NOT_READY, UNREACHABLE } from './taints.ts';

test("taints follow a node's conditions, and a user's taints stay", () => {
  const own = { key: 'gpu', effect: 'NoSchedule' };
  const spec = { taints: [own, { key: NOT_READY, effect: 'NoSchedule' }] };
  const unreachable = { key: UNREACHABLE, effect: 'NoSchedule', timeAdded: timeAfter(0) };
  expect(conditionTaints(node('a', 'True', { spec }), true, START)).toEqual([own]);
  expect(conditionTaints(node('a', 'Unknown', { spec }), false, START)).toEqual([own, unreachable]);
  expect(conditionTaints(node('a', 'Unknown'), true, START)).toEqual([
    unreachable,
    { key: UNREACHABLE, effect: 'NoExecute', timeAdded: timeAfter(0) },
  ]);
});

test('a node that only has not run out of time yet is no witness for eviction', () => {
  const [silent, other] = [node('silent', 'Unknown'), node('other')];
  const mayEvict = (otherHeardAt: number) =>
    mayEvictFrom(silent, [silent, other], (each: Node) => (each === other ? otherHeardAt : 0), 20_000);
  expect([mayEvict(8000), mayEvict(16_000)]).toEqual([false, true]);
});

test.each<[string, Toleration[], number]>([
  ['no toleration', [], 0],
  [
    'the standard toleration',
    [{ key: UNREACHABLE, operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 300 }],
    after(400),
  ],
  ['two that match', [{ operator: 'Exists', tolerationSeconds: 5 }, { operator: 'Exists' }], after(105)],
  ["a user's own time", [{ key: UNREACHABLE, operator: 'Exists', tolerationSeconds: 600 }], after(700)],
  ['no time limit', [{ operator: 'Exists' }], Infinity],
])('when a pod with %s is evicted', (_, tolerations, moment) => {
  const taints = [{ key: UNREACHABLE, effect: 'NoExecute', timeAdded: timeAfter(100) }];
  expect(evictionTime(pod('a', { spec: { tolerations } }), taints, START)).toBe(moment);
});

test('the night for which a cluster was stopped does not count toward a toleration', () => {
  const taints = [{ key: UNREACHABLE, effect: 'NoExecute', timeAdded: timeAfter(100) }];
  const tolerations = [{ key: UNREACHABLE, operator: 'Exists', tolerationSeconds: 300 }];
  expect(evictionTime(pod('a', { spec: { tolerations } }), taints, after(40_000))).toBe(after(40_300));
});

test('pod ranges fill gaps, avoid ranges of any size, and run out', () => {
  const free = (...taken: string[]) => firstFreeRange(parseCidr('10.0.0.0/22'), 24, taken.map(parseCidr));
  expect(free('9.0.0.0/8', '10.0.2.0/24', '10.0.0.128/25')).toBe('10.0.1.0/24');
  expect(free('10.0.0.0/23', '10.0.2.0/24')).toBe('10.0.3.0/24');
  expect(free('10.0.0.0/16')).toBeUndefined();
});
