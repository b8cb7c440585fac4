import { join } from 'node:path';
import { ConfigMaps, Namespaces } from '@coracle/api';
import { expect } from 'vitest';
import { clusterTest, eventually, type TestCluster, until } from '../support/index.ts';

const quota = 4 * 2 ** 20;
const test = clusterTest({ simulatedNodes: 1, flags: { etcd: [`--quota-backend-bytes=${4 * quota}`] } }, ['etcdctl']);

const problemsOf = async ({ coracle }: TestCluster) => JSON.parse(await coracle('status --json')).problems ?? [];

test('a cluster whose etcd is full says so, and can be saved, restarted, restored and recovered', async ({
  cluster,
  client,
  namespace,
  scratch,
}) => {
  const add = (data = {}, where = namespace) =>
    client.create(ConfigMaps, { metadata: { namespace: where, generateName: 'ballast-' }, data });
  for (let count = 0; count < 12; count++) await add({ weight: 'x'.repeat(500_000) });
  const finalizers = ['example.com/hold'];
  const { metadata: held } = await client.create(ConfigMaps, { metadata: { namespace, name: 'held', finalizers } });

  // Live objects alone exceed this quota, so no compaction ends the trouble.
  await cluster.coracle(`up --flag etcd:quota-backend-bytes=${quota}`);
  await eventually(() => expect(add()).rejects.toThrow('database space exceeded'));
  expect(await cluster.coracle('status')).toMatch(/^etcd +\d+ +not ready$.*etcd is full/ms);

  const snapshot = join(scratch, 'full');
  await cluster.coracle(`snapshot save ${snapshot}`, { env: { ETCDCTL_API: '2', ETCDCTL_ENDPOINTS: '127.0.0.1:1' } });
  await cluster.coracle('down');
  expect(await cluster.coracle.attempt('up')).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('etcd is full'),
  });

  await cluster.coracle(`up --flag etcd:quota-backend-bytes=${4 * quota}`);
  await eventually(() => add());
  expect(await problemsOf(cluster)).toEqual([]);

  await cluster.coracle(`up --flag etcd:quota-backend-bytes=${quota}`);
  await cluster.coracle(`snapshot restore ${snapshot}`);
  expect(await problemsOf(cluster)).toMatchObject([{ reason: 'EtcdFull' }]);

  await eventually(() => client.delete(ConfigMaps, held));
  await expect(client.patch(ConfigMaps, held, { data: { more: 'x'.repeat(1000) } })).rejects.toThrow('space exceeded');
  await client.patch(ConfigMaps, held, { metadata: { finalizers: null } });
  await client.delete(Namespaces, { name: namespace });
  await until(async () => !(await client.find(Namespaces, { name: namespace })));
  await eventually(() => add({ weight: 'x'.repeat(500_000) }, 'default'));
  expect(await problemsOf(cluster)).toEqual([]);
});
