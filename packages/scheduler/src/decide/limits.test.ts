import { expect, test } from 'vitest';
import { hostname, node, pod, world } from '../cluster.fixture.ts';
import { describeWait } from './explain.ts';

const times = <T>(length: number, make: (index: number) => T) => Array.from({ length }, (_, index) => make(index));

test('a pod whose rules take too long waits and says so, and the next is placed', () => {
  const { ask, schedule } = world({ nodes: times(100, (index) => node(`n${index}`)) });
  const decision = ask(pod('slow'), 0);
  expect(decision.action === 'wait' && describeWait(decision, 100)).toContain('take too long to evaluate');
  expect(schedule(pod('next'))).toMatch(/^n\d+$/);
});

test("an absurd request does not make a node forget its other pods' requests", () => {
  const { cluster, schedule } = world({
    nodes: [node('a')],
    pods: [
      pod('honest', { nodeName: 'a', requests: { cpu: '3' } }),
      pod('absurd', { nodeName: 'a', requests: { cpu: '1e300' } }),
    ],
  });
  cluster.remove('absurd');
  expect(schedule(pod('large', { requests: { cpu: '2' } }))).toContain('Insufficient cpu');
  expect(schedule(pod('small', { requests: { cpu: '1' } }))).toBe('a');
});

test("of a placed pod's many terms, those about the next pod count", () => {
  const avoiding = (labelSelector: object, more?: object) => ({ labelSelector, topologyKey: hostname, ...more });
  const requiredDuringSchedulingIgnoredDuringExecution = [
    ...times(10_000, (index) => avoiding({ matchLabels: { app: `app${index}` } })),
    avoiding({ matchExpressions: [{ key: 'tier', operator: 'In', values: ['db', 'web'] }] }),
    avoiding({ matchExpressions: [{ key: 'near', operator: 'Exists' }] }),
    avoiding({ matchExpressions: [{ key: 'far', operator: 'Exists' }] }, { namespaces: ['other'] }),
  ];
  const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution } };
  const { ask } = world({ nodes: [node('a')], pods: [pod('shy', { nodeName: 'a', affinity })] });
  const actionFor = (labels: Record<string, string>, namespace?: string) =>
    ask(pod('next', { labels, namespace })).action;
  const EXISTING_ANTI_AFFINITY = [
    actionFor({ app: 'app77' }),
    actionFor({ tier: 'web' }),
    actionFor({ near: '' }),
    actionFor({ far: '' }, 'other'),
  ];
  expect(EXISTING_ANTI_AFFINITY).toEqual(['wait', 'wait', 'wait', 'wait']);
  expect([actionFor({ app: 'x' }), actionFor({ near: '' }, 'other'), actionFor({ far: '' })]).toEqual([
    'bind',
    'bind',
    'bind',
  ]);
});
