import type { HorizontalPodAutoscalerSpec } from '@coracle/api';
import { expect, test } from 'vitest';
import { after, pod, ready, START } from '../../objects.fixture.ts';
import { limitScale } from './behavior.ts';
import { recommend } from './recommend.ts';

const halfCpu = {
  type: 'Resource',
  resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization: 50 } },
};
const requesting = { spec: { containers: [{ name: 'main', resources: { requests: { cpu: '100m' } } }] } };

test.each([
  [['100m', '100m'], 4],
  [['54m', '54m'], 2],
  [['10m', '10m', '10m', '10m'], 1],
  [['80m', 'missing'], 2],
  [['10m', 'missing', 'missing', '10m'], 3],
  [['90m', 'starting', 'starting'], 3],
])('pods that use %j of 100m, with a target of half, want %i replicas', (figures, replicas) => {
  const pods = figures.map((figure, index) => pod(`${index}`, requesting, figure === 'starting' ? {} : ready));
  const usages = figures.flatMap((cpu, index) =>
    /\d/.test(cpu) ? [{ metadata: { name: `${index}` }, containers: [{ name: 'main', usage: { cpu } }] }] : [],
  );
  expect(recommend(halfCpu, pods, usages, pods.length).replicas).toBe(replicas);
});

test('memory scales by an average value, while utilization needs a request', () => {
  const memory = {
    type: 'Resource',
    resource: { name: 'memory', target: { type: 'AverageValue', averageValue: '100Mi' } },
  };
  const usages = [{ metadata: { name: 'a' }, containers: [{ name: 'main', usage: { memory: '250Mi', cpu: '1' } }] }];
  expect(recommend(memory, [pod('a', ready)], usages, 1).replicas).toBe(3);
  expect(() => recommend(halfCpu, [pod('a', ready)], usages, 1)).toThrow(
    'missing request for cpu in container main of Pod a',
  );
});

const spec: HorizontalPodAutoscalerSpec = {
  scaleTargetRef: { kind: 'Deployment', name: 'web' },
  minReplicas: 2,
  maxReplicas: 20,
};

test('growth is paced, and ends at the maximum', () => {
  const history = { recommendations: [], changes: [{ at: START, replicas: 4 }] };
  expect(
    [5, 15].map((seconds) => limitScale({ ...spec, behavior: {} }, 6, 50, history, after(seconds)).replicas),
  ).toEqual([6, 12]);
  expect(limitScale(spec, 1, 50, history, after(30)).replicas).toBe(4);
  expect(limitScale(spec, 12, 50, history, after(30))).toEqual({ replicas: 20, reason: 'TooManyReplicas' });
});

test('shrinking waits out the stabilization window, and ends at the minimum', () => {
  const history = { recommendations: [{ at: START, replicas: 8 }], changes: [] };
  expect([299, 300].map((seconds) => limitScale(spec, 8, 1, history, after(seconds)).replicas)).toEqual([8, 2]);
  expect(
    limitScale({ ...spec, behavior: { scaleDown: { selectPolicy: 'Disabled' } } }, 8, 1, history, after(300)).replicas,
  ).toBe(8);
});
