import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ConfigMaps, Secrets } from '@coracle/api';
import { expect } from 'vitest';
import { requireOrSkip, TestCluster, scratchTest as test } from '../support/index.ts';

test("an encrypted Secret is not in etcd's log, and is read again after a restart", async ({ scratch, skip }) => {
  requireOrSkip({ skip }, 'etcd');
  const config = join(scratch, 'encryption.json');
  const providers = [{ aesgcm: { keys: [{ name: 'key1', secret: randomBytes(32).toString('base64') }] } }];
  writeFileSync(
    config,
    JSON.stringify({ kind: 'EncryptionConfiguration', resources: [{ resources: ['secrets'], providers }] }),
  );
  await using cluster = await TestCluster.start({
    without: ['controller-manager', 'scheduler'],
    flags: { apiserver: [`--encryption-provider-config=${config}`] },
  });
  const [secret, plain] = [randomBytes(12).toString('base64'), randomBytes(12).toString('base64')];
  const metadata = { namespace: 'default', name: 'a' };
  await cluster.client.create(Secrets, { metadata, data: { v: secret } });
  await cluster.client.create(ConfigMaps, { metadata, data: { v: plain } });

  const log = cluster.folder.path('etcd', 'etcd', 'member', 'wal');
  const files = readdirSync(log).filter((name) => name.endsWith('.wal'));
  const written = Buffer.concat(files.map((name) => readFileSync(join(log, name))));
  expect([written.includes(plain), written.includes(secret)]).toEqual([true, false]);
  await cluster.kill('apiserver');
  expect((await cluster.client.get(Secrets, metadata)).data).toEqual({ v: secret });
});
