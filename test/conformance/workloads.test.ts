// How Jobs end, what a preempted pod is told, and the order in which a namespace is emptied.
import {
  ConfigMaps,
  findCondition,
  isDeleting,
  isPodReady,
  Jobs,
  Namespaces,
  Nodes,
  Pods,
  PriorityClasses,
} from '@coracle/api';
import type { Client } from '@coracle/client';
import { nginx, podTemplate, unscheduled } from '../controllers/workloads.fixture.ts';
import { clusterTest, eventually, until } from '../support/index.ts';

const test = clusterTest({ simulatedNodes: 1 }).concurrent;

const finalizers = ['example.com/hold'];

/** An Indexed Job whose pods get no node, so that the test says how each ends. */
async function indexedJob(client: Client, namespace: string, spec: object) {
  const template = podTemplate('work', { restartPolicy: 'Never', ...unscheduled });
  const { metadata } = await client.create(Jobs, {
    metadata: { namespace, name: 'work' },
    spec: { completionMode: 'Indexed', template, ...spec },
  });
  return {
    async exit(index: number, exitCode: number): Promise<void> {
      const labelSelector = `batch.kubernetes.io/job-completion-index=${index}`;
      const pod = await until(async () => (await client.list(Pods, { namespace, labelSelector })).items[0]);
      const state = { terminated: { exitCode } };
      const containerStatuses = [
        { name: 'main', image: nginx.image, imageID: '', ready: false, restartCount: 0, state },
      ];
      const status = { phase: exitCode === 0 ? 'Succeeded' : 'Failed', containerStatuses };
      await client.patch(Pods, pod.metadata, { status }, { subresource: 'status' });
    },
    /** Its last status, with the conditions as `Type: Reason`. */
    async outcome() {
      const { status } = await until(async () =>
        [await client.get(Jobs, metadata)].find(({ status }) =>
          status.conditions?.some(({ type }) => /^(Complete|Failed)$/.test(type)),
        ),
      );
      return {
        active: 0,
        failed: 0,
        ...status,
        conditions: status.conditions.map(({ type, reason }) => `${type}: ${reason}`),
      };
    },
  };
}

const bySuccessPolicy = {
  conditions: ['SuccessCriteriaMet: SuccessPolicy', 'Complete: SuccessPolicy'],
  active: 0,
  ready: 0,
  terminating: 0,
};

test('a success policy that needs every index is still the reason for the success', async ({
  client,
  namespace,
  expect,
}) => {
  const job = await indexedJob(client, namespace, {
    completions: 2,
    parallelism: 2,
    successPolicy: { rules: [{ succeededCount: 2 }] },
  });
  await Promise.all([job.exit(0, 0), job.exit(1, 0)]);
  expect(await job.outcome()).toMatchObject({ ...bySuccessPolicy, succeeded: 2, failed: 0 });
});

test('a Job with enough successes completes, though other indexes have failed or not begun', async ({
  client,
  namespace,
  expect,
}) => {
  const job = await indexedJob(client, namespace, {
    completions: 5,
    parallelism: 2,
    successPolicy: { rules: [{ succeededCount: 1 }] },
  });
  await job.exit(1, 1);
  await job.exit(0, 0);
  expect(await job.outcome()).toMatchObject({ ...bySuccessPolicy, succeeded: 1, completedIndexes: '0' });
});

test('a Job starts no more pods once too many indexes have failed', async ({ client, namespace, expect }) => {
  const job = await indexedJob(client, namespace, {
    completions: 4,
    parallelism: 1,
    backoffLimitPerIndex: 0,
    maxFailedIndexes: 0,
  });
  await job.exit(0, 1);
  expect(await job.outcome()).toMatchObject({
    conditions: ['FailureTarget: MaxFailedIndexesExceeded', 'Failed: MaxFailedIndexesExceeded'],
    failedIndexes: '0',
    failed: 1,
  });
  expect((await client.list(Pods, { namespace })).items).toHaveLength(1);
});

test('FailIndex gives an index up without the retry that it had left', async ({ client, namespace, expect }) => {
  const podFailurePolicy = { rules: [{ action: 'FailIndex', onExitCodes: { operator: 'In', values: [7] } }] };
  const job = await indexedJob(client, namespace, {
    completions: 2,
    parallelism: 2,
    backoffLimitPerIndex: 1,
    podFailurePolicy,
  });
  await Promise.all([job.exit(0, 0), job.exit(1, 7)]);
  expect(await job.outcome()).toMatchObject({
    conditions: ['FailureTarget: FailedIndexes', 'Failed: FailedIndexes'],
    completedIndexes: '0',
    failedIndexes: '1',
    succeeded: 1,
    failed: 1,
  });
});

test('a pod that is preempted for an extended resource still says so once its node has stopped it', async ({
  client,
  namespace,
  expect,
}) => {
  const one = { 'example.com/dongle': '1' };
  const [node] = (await client.list(Nodes)).items;
  await client.patch(Nodes, node.metadata, { status: { capacity: one, allocatable: one } }, { subresource: 'status' });
  await client.create(PriorityClasses, { metadata: { name: 'urgent' }, value: 1000 });
  const containers = [{ name: 'main', image: nginx.image, resources: { limits: { ...one, memory: '64Mi' } } }];
  const { metadata } = await client.create(Pods, {
    metadata: { namespace, name: 'victim', finalizers },
    spec: { containers },
  });
  await until(async () => isPodReady(await client.get(Pods, metadata)));

  await client.create(Pods, {
    metadata: { namespace, name: 'urgent' },
    spec: { containers, priorityClassName: 'urgent' },
  });
  const victim = await until(async () =>
    [await client.get(Pods, metadata)].find((pod) => isDeleting(pod) && pod.status.phase !== 'Running'),
  );
  expect(findCondition(victim.status.conditions, 'DisruptionTarget')).toMatchObject({
    status: 'True',
    reason: 'PreemptionByScheduler',
  });
});

test('a deleted namespace keeps its other objects until its last pod has gone', async ({
  client,
  namespace,
  expect,
}) => {
  const pod = await client.create(Pods, {
    metadata: { namespace, name: 'held', finalizers },
    spec: { containers: [nginx] },
  });
  const settings = await client.create(ConfigMaps, { metadata: { namespace, name: 'settings' } });
  await until(async () => isPodReady(await client.get(Pods, pod.metadata)));
  await client.delete(Namespaces, { name: namespace });
  await eventually(async () => {
    const { status } = await client.get(Namespaces, { name: namespace });
    expect(findCondition(status.conditions, 'NamespaceDeletionContentFailure')).toBeDefined();
    expect((await client.get(Pods, pod.metadata)).metadata.deletionGracePeriodSeconds).toBe(0);
  });
  expect(isDeleting(await client.get(ConfigMaps, settings.metadata))).toBe(false);
  await client.patch(Pods, pod.metadata, { metadata: { finalizers: null } });
  await until(async () => !(await client.find(Namespaces, { name: namespace })));
});
