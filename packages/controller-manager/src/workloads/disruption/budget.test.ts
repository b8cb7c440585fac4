import type { PodDisruptionBudget } from '@coracle/api';
import { expect, test } from 'vitest';
import { after, pod, ready, START, stored, terminating, timeAfter } from '../../objects.fixture.ts';
import { budgetStatus } from './budget.ts';

const pods = [...'abcd'].map((name) => pod(name, ready)).concat(pod('leaving', ready, terminating));

test.each([
  [{ minAvailable: 1 }, 3],
  [{ minAvailable: '50%' }, 1],
  [{ maxUnavailable: 1 }, 0],
  [{ maxUnavailable: '30%' }, 1],
])('with four of five pods healthy, %j allows %i', (spec, allowed) => {
  expect(budgetStatus(stored<PodDisruptionBudget>('', 'web', { spec }), pods, 5, START).disruptionsAllowed).toBe(
    allowed,
  );
});

test('a granted eviction counts until its pod goes, or for two minutes', () => {
  const status = { disruptedPods: { a: timeAfter(0), leaving: timeAfter(0) } };
  const budget = stored<PodDisruptionBudget>('', 'web', { spec: { minAvailable: 3 }, status });
  expect(budgetStatus(budget, pods, 5, after(119))).toMatchObject({
    disruptionsAllowed: 0,
    disruptedPods: { a: timeAfter(0) },
  });
  expect(budgetStatus(budget, pods, 5, after(120))).toMatchObject({ disruptionsAllowed: 1, disruptedPods: undefined });
});
