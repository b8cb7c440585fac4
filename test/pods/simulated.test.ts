import { cidrContains, isNodeReady, isPodReady, Leases, Nodes, Pods, parseCidr, parseIpv4 } from '@coracle/api';
import { clusterTest, until } from '../support/index.ts';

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
