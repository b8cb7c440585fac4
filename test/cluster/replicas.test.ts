import { join } from 'node:path';
import { ConfigMaps } from '@coracle/api';
import { expect } from 'vitest';
import { stopProcess } from '../../packages/cluster/src/parts/supervisor/supervisor.ts';
import { clusterTest, eventually } from '../support/index.ts';

const test = clusterTest({ replicas: 3 }, ['etcdctl']);

test('three of each component run, and a client outlives the first API server and etcd member', async ({
  cluster,
  client,
  namespace,
}) => {
  const status = await cluster.coracle('status');
  for (const kind of ['etcd', 'apiserver', 'controller-manager', 'scheduler']) {
    expect(status.match(new RegExp(`^${kind}/[123] +\\d+ +ready$`, 'gm'))).toHaveLength(3);
  }
  await Promise.all(['apiserver/1', 'etcd/1'].map((name) => stopProcess(cluster.folder, name)));
  const written = await eventually(() => client.apply(ConfigMaps, { metadata: { namespace, name: 'written' } }));
  await cluster.coracle('up');
  expect(await cluster.coracle('status')).not.toContain('not r');
  expect(await client.get(ConfigMaps, written.metadata)).toEqual(written);
});

test('a snapshot is restored to every member', async ({ cluster, client, namespace, scratch }) => {
  const { metadata } = await client.create(ConfigMaps, { metadata: { namespace, name: 'saved' } });
  await cluster.coracle(`snapshot save ${join(scratch, 'snapshot')}`);
  await client.delete(ConfigMaps, metadata);
  await cluster.coracle(`snapshot restore ${join(scratch, 'snapshot')}`);
  expect((await eventually(() => client.get(ConfigMaps, metadata))).metadata.uid).toBe(metadata.uid);
});
