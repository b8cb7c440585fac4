import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ConfigMaps, Secrets } from '@coracle/api';
import { Client, Informer } from '@coracle/client';
import { expect } from 'vitest';
import { temporaryFolder } from '../../packages/cluster/src/testing/temporary.ts';
import { clusterTest, coracleTool, eventually, TestCluster } from '../support/index.ts';

const test = clusterTest({ without: ['scheduler', 'controller-manager'] }, ['etcdctl']);

test('a restore brings back the saved objects, with versions that only rise, and watchers relist', async ({
  cluster,
  client,
  namespace,
  scratch,
}) => {
  const file = join(scratch, 'snapshot');
  const kept = await client.create(ConfigMaps, { metadata: { namespace, name: 'kept' } });
  await cluster.coracle(`snapshot save ${file}`);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  await client.delete(ConfigMaps, kept.metadata);
  const later = await client.create(ConfigMaps, { metadata: { namespace, name: 'later' } });

  const watching = new AbortController();
  const informer = new Informer(client, ConfigMaps, { namespace, signal: watching.signal });
  const seen = () => informer.list().map(({ metadata }) => metadata.name);
  await eventually(() => expect(seen()).toEqual(['later']));

  await cluster.coracle(`snapshot restore ${file}`);
  await eventually(() => expect(seen()).toEqual(['kept']));
  watching.abort();
  const restored = await client.get(ConfigMaps, kept.metadata);
  expect(restored.metadata.uid).toBe(kept.metadata.uid);
  expect(Number(restored.metadata.resourceVersion)).toBeGreaterThan(Number(later.metadata.resourceVersion));
});

test("a restore keeps the user's files beside etcd's", async ({ cluster, scratch }) => {
  const file = join(scratch, 'snapshot');
  const own = ['notes.txt', 'etcd.backup/member/db', 'etcd/member.backup/db'].map((path) =>
    cluster.folder.path('etcd', path),
  );
  for (const path of own) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, 'mine');
  }
  await cluster.coracle(`snapshot save ${file}`);
  await cluster.coracle(`snapshot restore ${file}`);
  expect(own.filter((path) => existsSync(path))).toEqual(own);
});

test('a damaged file is refused before anything stops', async ({ cluster, scratch }) => {
  const file = join(scratch, 'snapshot');
  await cluster.coracle(`snapshot save ${file}`);
  const bytes = readFileSync(file);
  const flipped = Buffer.from(bytes);
  flipped[bytes.length - 5000] ^= 1;
  const newer = Buffer.from(bytes.toString('latin1').replace('{"format":1', '{"format":9'), 'latin1');
  const apiServer = cluster.pid('apiserver');
  const faults = [
    [flipped, 'checksum of etcd.db'],
    [bytes.subarray(0, 20_000), 'is damaged'],
    ['', 'is damaged'],
    [newer, 'format 9, which is newer'],
  ] as const;
  for (const [content, message] of faults) {
    writeFileSync(file, content);
    expect((await cluster.coracle.attempt(`snapshot restore ${file}`)).stderr).toContain(message);
  }
  expect(cluster.pid('apiserver')).toBe(apiServer);
  expect(existsSync(cluster.folder.path('restore'))).toBe(false);
});

test('encrypted Secrets can be read in a new folder, and a snapshot that does not start changes nothing', async ({
  cluster,
  client,
  namespace,
  scratch,
}) => {
  const [keys, good, bad] = ['keys.yaml', 'good', 'bad'].map((name) => join(scratch, name));
  const providers = [{ aesgcm: { keys: [{ name: 'one', secret: randomBytes(32).toString('base64') }] } }];
  writeFileSync(
    keys,
    JSON.stringify({
      apiVersion: 'apiserver.config.k8s.io/v1',
      kind: 'EncryptionConfiguration',
      resources: [{ resources: ['secrets'], providers }],
    }),
  );
  const secret = { namespace: 'default', name: 'password' };
  {
    await using source = await TestCluster.start({
      without: ['scheduler', 'controller-manager'],
      flags: { apiserver: [`--encryption-provider-config=${keys}`] },
    });
    await source.client.create(Secrets, { metadata: secret, data: { word: 'b2Fy' } });
    await source.coracle(`snapshot save ${good}`);
    writeFileSync(keys, 'not: [a configuration');
    await source.coracle(`snapshot save ${bad}`);
    renameSync(keys, `${keys}.lost`);
  }

  const { folder, remove } = temporaryFolder();
  await using _ = { [Symbol.asyncDispose]: remove };
  await coracleTool(folder.root)(`snapshot restore ${good}`);
  const restored = await Client.fromKubeconfig({ kubeconfig: folder.kubeconfig });
  expect((await restored.get(Secrets, secret)).data).toEqual({ word: 'b2Fy' });
  await restored.close();

  const present = await client.create(ConfigMaps, { metadata: { namespace, name: 'present' } });
  expect((await cluster.coracle.attempt(`snapshot restore ${bad}`)).stderr).toContain(
    'the earlier state is back in place',
  );
  expect(await eventually(() => client.get(ConfigMaps, present.metadata))).toEqual(present);
});
