// Valid objects of absurd size. Each may fail, but only for itself.
import { ConfigMaps, findCondition, Jobs, Pods, ReplicaSets, StatefulSets } from '@coracle/api';
import { clusterTest, until } from '../support/index.ts';
import { eventAbout, nginx, podsOf, podTemplate, unscheduled, workload } from './workloads.fixture.ts';

const test = clusterTest({ nodes: 0, without: ['scheduler'] });

const endless = 2 ** 31 - 1;
/** 32 MiB hold 33 of these. */
const heavy = { ...unscheduled, containers: [{ ...nginx, args: ['x'.repeat(1_000_000)] }] };

test('a ReplicaSet of two billion stops while its pods wait for a node, and goes on as they start', async ({
  client,
  namespace,
  expect,
}) => {
  const { metadata } = await client.create(ReplicaSets, workload(namespace, 'web', { replicas: endless }, heavy));
  const statusWith = (replicas: number) =>
    until(async () => {
      const { status } = await client.get(ReplicaSets, metadata);
      return status.replicas >= replicas && findCondition(status.conditions, 'ReplicaFailure') && status;
    });
  const full = await statusWith(33);
  expect(full).toMatchObject({
    replicas: 33,
    conditions: [{ message: expect.stringContaining('waiting for a node') }],
  });

  const { items } = await client.list(Pods, { namespace, limit: 1 });
  await client.updateStatus(Pods, { ...items[0], status: { phase: 'Running' } });
  expect((await statusWith(34)).replicas).toBe(34);
});

test.for(['Job', 'StatefulSet'])('so does a %s', async (kind, { client, namespace, expect }) => {
  if (kind === 'Job') {
    const template = podTemplate('web', { ...heavy, restartPolicy: 'Never' });
    await client.create(Jobs, { metadata: { namespace, name: 'web' }, spec: { parallelism: endless, template } });
  } else {
    await client.create(
      StatefulSets,
      workload(namespace, 'web', { replicas: endless, podManagementPolicy: 'Parallel' }, heavy),
    );
  }
  expect((await eventAbout(client, namespace, 'FailedCreate')).message).toContain('waiting for a node');
  expect(await podsOf(client, namespace, 'web')).toHaveLength(33);
});

test('an object with hundreds of owners that never existed is collected', async ({ client, namespace }) => {
  const ownerReferences = Array.from({ length: 300 }, (_, index) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    name: `owner${index}`,
    uid: `uid${index}`,
  }));
  const { metadata } = await client.create(ConfigMaps, { metadata: { namespace, name: 'orphan', ownerReferences } });
  await until(async () => !(await client.find(ConfigMaps, metadata)));
});
