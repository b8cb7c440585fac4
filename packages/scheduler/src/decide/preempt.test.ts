import { expect, test } from 'vitest';
import { toPodInfo } from '../cluster/pod-info.ts';
import { node, type PodOptions, pod, world } from '../cluster.fixture.ts';

const sized = (name: string, cpu: number, priority: number, more: PodOptions = {}) =>
  pod(name, { requests: { cpu: String(cpu) }, priority, ...more });

test('as few pods go as will make room, the least important first', () => {
  const pods = [
    sized('x', 2, 5, { nodeName: 'a' }),
    sized('y', 1, 1, { nodeName: 'a' }),
    sized('z', 1, 2, { nodeName: 'a' }),
  ];
  const { ask } = world({ nodes: [node('a')], pods });
  expect(ask(sized('p', 1, 9))).toMatchObject({ preemption: { nodeName: 'a', victims: [{ name: 'y' }] } });
  expect(ask(sized('p', 3, 5))).toMatchObject({ preemption: 'noVictims' });
  expect(ask(sized('p', 1, 9, { preemptionPolicy: 'Never' }))).toMatchObject({ preemption: 'forbidden' });
});

test('a disruption budget outweighs priority in the choice of node', () => {
  const pods = [sized('x', 4, 1, { nodeName: 'a', labels: { app: 'db' } }), sized('y', 4, 2, { nodeName: 'b' })];
  const nodes = [node('a'), node('b')];
  const budgets = [
    {
      metadata: { namespace: 'default' },
      spec: { selector: { matchLabels: { app: 'db' } } },
      status: { disruptionsAllowed: 0 },
    },
  ];
  expect(world({ nodes, pods }).ask(sized('p', 1, 9))).toMatchObject({ preemption: { nodeName: 'a' } });
  expect(world({ nodes, pods, budgets }).ask(sized('p', 1, 9))).toMatchObject({ preemption: { nodeName: 'b' } });
});

test('a pod that has preempted waits for its victims, and their room is kept for it', () => {
  const pods = [sized('x', 4, 1, { nodeName: 'a' }), sized('y', 4, 2, { nodeName: 'b' })];
  const { ask, schedule, nominations, cluster } = world({ nodes: [node('a'), node('b')], pods });
  const important = sized('p', 4, 9);
  nominations.set('p', { podInfo: toPodInfo(important), nodeName: 'a', victims: ['x'] });
  expect(ask(important)).toMatchObject({ preemption: 'underWay' });
  cluster.remove('x');
  expect(schedule(sized('replacement', 4, 1))).toContain('2 Insufficient cpu');
  expect(schedule(important)).toBe('a');
});
