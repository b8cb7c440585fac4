// What any scheduler must do on any API server. Nodes are bare records, and each scenario has its own.
import {
  type Draft,
  Events,
  findCondition,
  Nodes,
  PersistentVolumeClaims,
  PersistentVolumes,
  type PodSpec,
  Pods,
  PriorityClasses,
  StorageClasses,
} from '@coracle/api';
import type { Client } from '@coracle/client';
import { expect } from 'vitest';
import { eventually, until } from '../support/index.ts';

export function stage(client: Client, namespace: string) {
  const get = (name: string) => client.get(Pods, { namespace, name });
  return {
    client,
    namespace,
    get,
    nodeOf: (name: string) => until(async () => (await get(name)).spec.nodeName),
    refusalOf: (name: string) =>
      until(async () => {
        const condition = findCondition((await get(name)).status.conditions, 'PodScheduled');
        return condition?.reason === 'Unschedulable' && condition.message;
      }),
    async addNode(suffix: string, cpu: number) {
      const name = `${namespace}-${suffix}`;
      const room = { cpu: String(cpu), memory: '8Gi', pods: '110' };
      const metadata = { name, labels: { stage: namespace, 'kubernetes.io/hostname': name } };
      await client.create(Nodes, { metadata, status: { capacity: room, allocatable: room } });
      return name;
    },
    addPod: (name: string, cpu: number, spec: Draft<PodSpec> = {}) =>
      client.create(Pods, {
        metadata: { namespace, name },
        spec: {
          containers: [{ name: 'main', image: 'nginx:1.27', resources: { requests: { cpu: String(cpu) } } }],
          nodeSelector: { stage: namespace },
          terminationGracePeriodSeconds: 0,
          tolerations: ['not-ready', 'unreachable'].map((key) => ({
            key: `node.kubernetes.io/${key}`,
            operator: 'Exists',
          })),
          ...spec,
        },
      }),
  };
}

export const scenarios: Record<string, (where: ReturnType<typeof stage>) => Promise<void>> = {
  async 'a burst of pods fills the nodes exactly, and a waiting pod takes freed room'(where) {
    const { client, namespace, addNode, addPod } = where;
    const nodes = [await addNode('a', 10), await addNode('b', 5)];
    await Promise.all(Array.from({ length: 20 }, (_, index) => addPod(`pod-${index}`, 1)));
    const settled = (waiting: number) =>
      eventually(async () => {
        const { items } = await client.list(Pods, { namespace });
        const refused = items.filter((pod) =>
          findCondition(pod.status.conditions, 'PodScheduled')?.message?.includes('2 Insufficient cpu'),
        );
        expect(nodes.map((node) => items.filter((pod) => pod.spec.nodeName === node).length)).toEqual([10, 5]);
        expect(refused).toHaveLength(waiting);
        return items.filter((pod) => pod.spec.nodeName);
      });
    const [placed] = await settled(5);
    await client.delete(Pods, { namespace, name: placed?.metadata.name ?? '' });
    await settled(4);
    await eventually(async () => {
      const reasons = (await client.list(Events, { namespace })).items.map((event) => event.reason);
      expect(reasons).toEqual(expect.arrayContaining(['Scheduled', 'FailedScheduling']));
    });
  },

  async 'a pod waits for a cordon and for its gate, and one for another scheduler is left alone'(where) {
    const { client, namespace, addNode, addPod, get, nodeOf, refusalOf } = where;
    const node = await addNode('a', 4);
    await client.patch(Nodes, { name: node }, { spec: { unschedulable: true } });
    await addPod('foreign', 1, { schedulerName: 'other' });
    await addPod('gated', 1, { schedulingGates: [{ name: 'example.com/wait' }] });
    await addPod('plain', 99);
    await eventually(async () =>
      expect(await refusalOf('plain')).toMatch(/^0\/\d+ nodes are available: .*1 node\(s\) were unschedulable/),
    );
    await addPod('small', 1);
    await refusalOf('small');
    await client.patch(Nodes, { name: node }, { spec: { unschedulable: null } });
    expect(await nodeOf('small')).toBe(node);
    expect((await get('gated')).spec.nodeName).toBeUndefined();
    await client.patch(Pods, { namespace, name: 'gated' }, { spec: { schedulingGates: null } });
    expect(await nodeOf('gated')).toBe(node);
    expect((await get('foreign')).spec.nodeName).toBeUndefined();
  },

  async 'an important pod preempts only as much as it needs'({ client, namespace, addNode, addPod, nodeOf }) {
    const node = await addNode('a', 4);
    await client.create(PriorityClasses, { metadata: { name: namespace }, value: 1000 });
    await Promise.all([addPod('large', 3), addPod('small', 1)]);
    await Promise.all([nodeOf('large'), nodeOf('small')]);
    await addPod('important', 3, { priorityClassName: namespace });
    expect(await nodeOf('important')).toBe(node);
    expect((await client.list(Pods, { namespace })).items.map((pod) => pod.metadata.name)).toEqual([
      'important',
      'small',
    ]);
  },

  async 'a pod goes to the node of the volume that suits its claim'({ client, namespace, addNode, addPod, nodeOf }) {
    const [, node] = [await addNode('a', 8), await addNode('b', 2)];
    const shared = { storageClassName: namespace, accessModes: ['ReadWriteOnce'] };
    const matchExpressions = [{ key: 'kubernetes.io/hostname', operator: 'In', values: [node] }];
    await client.create(StorageClasses, {
      metadata: { name: namespace },
      provisioner: 'kubernetes.io/no-provisioner',
      volumeBindingMode: 'WaitForFirstConsumer',
    });
    await client.create(PersistentVolumes, {
      metadata: { name: namespace },
      spec: {
        ...shared,
        capacity: { storage: '1Gi' },
        local: { path: '/data' },
        nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions }] } },
      },
    });
    const claim = { namespace, name: 'data' };
    await client.create(PersistentVolumeClaims, {
      metadata: claim,
      spec: { ...shared, resources: { requests: { storage: '1Gi' } } },
    });
    const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
    await Promise.all([addPod('first', 1, { volumes }), addPod('second', 1, { volumes })]);
    expect([await nodeOf('first'), await nodeOf('second')]).toEqual([node, node]);
    expect((await client.get(PersistentVolumeClaims, claim)).spec.volumeName).toBe(namespace);
  },
};
