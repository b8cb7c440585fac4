import type { ReplicaSet } from '@coracle/api';
import { expect, test } from 'vitest';
import { after, names, pod, ready, stored, template } from '../../objects.fixture.ts';
import { leastUsefulFirst } from '../pods/pods.ts';
import { slowStart } from '../pods/slow-start.ts';
import { planReplicas } from './plan.ts';

const set = stored<ReplicaSet>('ReplicaSet', 'web', {
  spec: { replicas: 3, template: template() },
});
const on = (nodeName: string) => ({ spec: { nodeName } });

test('pods that a node keeps rejecting are replaced slowly', () => {
  const pods = [...'abcd'].map((name) => pod(name, { status: { phase: 'Failed' } }));
  expect(planReplicas(set, pods, after(1))).toEqual({ action: 'wait', until: after(5) });
  expect(planReplicas(set, pods, after(5))).toEqual({ action: 'create', count: 3 });
});

test('pods that serve nobody go first, then the cheap, then those that share a node', () => {
  const cheap = { metadata: { annotations: { 'controller.kubernetes.io/pod-deletion-cost': '-1' } } };
  const pods = [
    pod('alone', ready, on('1')),
    pod('first', ready, on('2')),
    pod('second', ready, on('2')),
    pod('cheap', ready, on('3'), cheap),
    pod('unready', on('4'), { status: { phase: 'Running' } }),
    pod('starting', on('5')),
    pod('unplaced'),
  ];
  expect(names(leastUsefulFirst(pods)).slice(0, 5)).toEqual(['unplaced', 'starting', 'unready', 'cheap', 'second']);
});

test('slow start gives up after the batch in which a request failed', async () => {
  const tried: number[] = [];
  const attempt = async (item: number) => {
    tried.push(item);
    if (item === 1) throw new Error('refused');
  };
  await expect(slowStart([...Array(100).keys()], attempt)).rejects.toThrow('refused');
  expect(tried).toEqual([0, 1, 2]);
});
