import {
  cidrContains,
  isNodeReady,
  isPodReady,
  Leases,
  Nodes,
  Pods,
  parseCidr,
  parseIpv4,
  ResourceQuotas,
  SETTLE_PATH,
  TESTING_PATHS,
} from '@coracle/api';
import { clusterTest, eventually, until } from '../support/index.ts';

const test = clusterTest({ simulatedNodes: 3 }).concurrent;

test('simulated nodes are Ready, labelled and alive', async ({ client, expect }) => {
  const { items } = await client.list(Nodes, { labelSelector: 'coracle.dev/simulated=true' });
  expect(items.map(isNodeReady)).toEqual([true, true, true]);
  for (const { metadata } of items)
    await until(() => client.find(Leases, { namespace: 'kube-node-lease', name: metadata.name }));
});

test("a Deployment's pods become ready at addresses of their nodes, and can be deleted", async ({
  client,
  kubectl,
  namespace,
  expect,
}) => {
  await until(async () => (await client.list(Nodes)).items.every(({ spec }) => spec.podCIDR));
  await kubectl('create deployment web --image=anything:1 --replicas=6');
  await kubectl('rollout status deployment/web');
  const { items } = await client.list(Pods, { namespace });
  expect(new Set(items.filter(isPodReady).map(({ status }) => status.podIP)).size).toBe(6);
  for (const { spec, status } of items) {
    const node = await client.get(Nodes, { name: spec.nodeName ?? '' });
    expect(cidrContains(parseCidr(node.spec.podCIDR ?? ''), parseIpv4(status.podIP ?? '') ?? 0)).toBe(true);
  }
  await kubectl('delete deployment web');
  await until(async () => (await client.list(Pods, { namespace })).items.length === 0);
});

test('only a cluster from coracle/testing can be reset', async ({ client, cluster, expect }) => {
  await expect(client.request('POST', TESTING_PATHS.restore)).rejects.toMatchObject({ code: 404 });
  const health = `http://127.0.0.1:${cluster.local.port('scheduler')}`;
  expect((await fetch(health + SETTLE_PATH, { method: 'POST' })).status).toBe(404);
});

test('a Job completes', async ({ kubectl, expect }) => {
  await kubectl('create job once --image=anything:1');
  expect(await kubectl('wait --for=condition=Complete job/once --timeout=60s')).toContain('condition met');
});

test('a pod that has come to rest still takes up room, follows changes, and can be deleted by force', async ({
  client,
  namespace,
  expect,
}) => {
  const container = { name: 'c', image: 'anything:1', resources: { requests: { cpu: '20' } } };
  const create = (name: string) =>
    client.create(Pods, { metadata: { namespace, name }, spec: { nodeName: 'simulated-1', containers: [container] } });
  const statusOf = async (name: string) => (await client.get(Pods, { namespace, name })).status;
  const { metadata } = await create('first');
  await until(async () => isPodReady(await client.get(Pods, metadata)));
  await create('second');
  expect(await until(async () => (await statusOf('second')).reason)).toBe('OutOfcpu');

  await client.patch(Pods, metadata, [{ op: 'replace', path: '/spec/containers/0/image', value: 'anything:2' }]);
  await until(async () => (await statusOf('first')).containerStatuses?.[0]?.restartCount === 1);
  await until(async () => isPodReady(await client.get(Pods, metadata)));
  await client.delete(Pods, metadata, { gracePeriodSeconds: 0 });
  await create('third');
  await until(async () => (await statusOf('third')).phase !== 'Pending');
  expect((await statusOf('third')).phase).toBe('Running');
});

test('a resize waits for room, and the scheduler and the quota count what the pod has or may get', async ({
  client,
  kubectl,
  namespace,
  expect,
}) => {
  // No other test's pods are as large, so they cannot tip these sums.
  const sized = (memory: string) => [{ name: 'c', image: 'anything:1', resources: { requests: { memory } } }];
  const nodeSelector = { 'kubernetes.io/hostname': 'simulated-2' };
  const create = (name: string, memory: string) =>
    client.create(Pods, { metadata: { namespace, name }, spec: { nodeSelector, containers: sized(memory) } });
  const resize = (name: string, memory: string) =>
    kubectl([
      'patch',
      'pod',
      name,
      '--subresource=resize',
      '-p',
      JSON.stringify({ spec: { containers: sized(memory) } }),
    ]);
  const shows = (name: string, memory: string, pending?: object) =>
    eventually(async () => {
      const { status } = await client.get(Pods, { namespace, name });
      const resizing = status.conditions?.filter(({ type }) => type.startsWith('PodResize'));
      expect(resizing).toMatchObject(pending ? [{ type: 'PodResizePending', status: 'True', ...pending }] : []);
      expect(status.containerStatuses).toMatchObject([
        { ready: true, restartCount: 0, allocatedResources: { memory }, resources: { requests: { memory } } },
      ]);
    });
  const quota = { metadata: { namespace, name: 'all' }, spec: { hard: { 'requests.memory': '400Gi' } } };
  const uses = (amount: string) =>
    until(async () => (await client.get(ResourceQuotas, quota.metadata)).status.used?.['requests.memory'] === amount);
  await client.create(ResourceQuotas, quota);
  await uses('0');
  await create('a', '40Gi');
  await shows('a', '40Gi');

  await resize('a', '200Gi');
  const tooSmall = `Node didn't have enough capacity: memory, requested: ${200 * 2 ** 30}, capacity: ${128 * 2 ** 30}`;
  await shows('a', '40Gi', { reason: 'Infeasible', message: tooSmall, observedGeneration: 2 });
  await uses('40Gi');
  await expect(resize('a', '500Gi')).rejects.toThrow('exceeded quota');
  await create('b', '60Gi');
  await shows('b', '60Gi');

  await resize('a', '100Gi');
  await shows('a', '40Gi', { reason: 'Deferred', observedGeneration: 3 });
  await uses('160Gi');
  await resize('b', '20Gi');
  await shows('b', '20Gi');
  await shows('a', '100Gi');

  await resize('a', '120Gi');
  await shows('a', '100Gi', { reason: 'Deferred' });
  await kubectl('delete pod b --force');
  await shows('a', '120Gi');
});
