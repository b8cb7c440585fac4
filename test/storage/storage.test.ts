import { ConfigMaps } from '@coracle/api';
import { Etcd3 } from 'etcd3';
import { pino } from 'pino';
import { expect, onTestFinished } from 'vitest';
import { Cache } from '../../packages/apiserver/src/core/storage/cache/cache.ts';
import { Follower } from '../../packages/apiserver/src/core/storage/cache/follower.ts';
import { Etcd } from '../../packages/apiserver/src/core/storage/etcd/etcd.ts';
import { Encryption } from '../../packages/apiserver/src/core/storage/format/encryption.ts';
import type { Storage } from '../../packages/apiserver/src/core/storage/storage.ts';
import { pickPort } from '../../packages/cluster/src/system/ports.ts';
import { eventually, until } from '../support/index.ts';
import { storedValue, etcdTest as test, write } from './etcd.fixture.ts';

const names = (count: number) => Array.from({ length: count }, (_, index) => `object-${index}`);

function record(storage: Storage): string[] {
  const changes: string[] = [];
  storage.followAll(({ type, entry, origin }) =>
    changes.push(`${entry.resourceVersion} ${type} ${entry.name} ${origin.writer}`),
  );
  return changes;
}

test('concurrent writes share a transaction, and two servers give each the same rising version', async ({ etcd }) => {
  const [one, other] = [await etcd.openStorage(), await etcd.openStorage()];
  const [seenByOne, seenByOther] = [record(one), record(other)];
  const before = one.cache.revision;
  await Promise.all(names(100).map((name) => write(one, name, 'first')));
  await Promise.all(names(100).map((name, index) => write(one, name, index % 3 ? 'second' : undefined)));
  await other.catchUp();

  expect(one.cache.revision - before).toBe(4);
  expect(seenByOther).toEqual(seenByOne);
  expect(seenByOne.every((line) => line.endsWith(' ada'))).toBe(true);
  const versions = seenByOne.map((line) => Number.parseInt(line, 10));
  expect(versions).toEqual([...new Set(versions)].sort((a, b) => a - b));
  expect(versions).toHaveLength(200);
});

test("what is written between a server's load and its watch reaches its cache, with no further write", async ({
  etcd,
}) => {
  const other = await etcd.openStorage();
  await write(other, 'doomed', 'x');
  const [connection, cache, life] = [
    new Etcd({ servers: [etcd.url] }),
    new Cache(new Encryption()),
    new AbortController(),
  ];
  onTestFinished(() => {
    life.abort();
    connection.close();
  });
  const hooks = { log: pino({ level: 'silent' }), onProgress() {}, onConnect() {} };
  const follower = new Follower({ etcd: connection, cache, signal: life.signal, restore: undefined, ...hooks });
  await follower.load();
  const seen: string[] = [];
  cache.subscribe({
    changed: ({ type, entry }) => seen.push(`${type} ${entry.name}`),
    reloaded: () => seen.push('reload'),
  });

  await write(other, 'doomed', undefined);
  await write(other, 'late', 'x');
  void follower.run();
  await until(() => cache.revision === other.cache.revision);
  expect(seen).toEqual(['DELETED doomed', 'ADDED late']);
});

test('of the writes that race for one version or one claim, exactly one wins', async ({ etcd }) => {
  const servers = [await etcd.openStorage(), await etcd.openStorage()];
  const race = async (attempt: (storage: Storage, name: string) => Promise<unknown>) =>
    (
      await Promise.all(servers.flatMap((storage, side) => names(5).map((name) => attempt(storage, `${name}-${side}`))))
    ).filter(Boolean);
  expect(await race((storage, name) => write(storage, 'shared', name))).toHaveLength(1);
  expect(await race((storage, name) => write(storage, name, 'x', { claim: ['port/80'] }))).toHaveLength(1);

  const [storage = await etcd.openStorage()] = servers;
  await storage.catchUp();
  expect(storage.count(ConfigMaps)).toBe(2);
  await write(storage, storage.claimant('port/80')?.split('/')[1] ?? '', undefined, { release: ['port/80'] });
  expect([storage.claimant('port/80'), storage.count(ConfigMaps)]).toEqual([undefined, 1]);
});

test('without etcd, reads and writes fail clearly; with it back, the watch goes on where it was', async ({ etcd }) => {
  const storage = await etcd.openStorage();
  await write(storage, 'a', 'before');
  const { resourceVersion } = storage;
  await etcd.kill();
  await expect(storage.catchUp()).rejects.toMatchObject({ code: 503 });
  await eventually(() => expect(write(storage, 'b', 'lost')).rejects.toThrow('nothing was written'));
  expect(storedValue(storage, 'a')).toBe('before');

  await etcd.start();
  await eventually(() => storage.catchUp());
  await write(storage, 'a', 'after');
  const changes = storage.cache.collection('configmaps').history.after(resourceVersion);
  expect(changes?.map(({ type, entry }) => [type, entry.name])).toEqual([['MODIFIED', 'a']]);
});

test('a write that etcd does not answer is reported as unknown, without a hint to retry', async ({ etcd }) => {
  const storage = await etcd.openStorage({ etcd: { servers: [etcd.url], deadlineMs: 2500 } });
  await etcd.suspend();
  const failure = await write(storage, 'a', 'maybe').catch((error) => error);
  expect(failure).toMatchObject({ code: 504, message: expect.stringContaining('may or may not') });
  expect(failure.details.retryAfterSeconds).toBeUndefined();
});

test.for([
  ['all members are there', 0],
  ['a member is away', 1],
])(
  'a full etcd refuses puts, takes deletes, and takes puts again once there is room, when %s',
  async ([, away], { etcd }) => {
    await etcd.kill();
    await etcd.start(`--quota-backend-bytes=${4 * 1024 * 1024}`);
    const servers = [etcd.url, ...(away ? [`http://127.0.0.1:${await pickPort()}`] : [])];
    const storage = await etcd.openStorage({ etcd: { servers } });
    const large = 'x'.repeat(200_000);
    let count = 0;
    await eventually(() =>
      expect(write(storage, `large-${count++}`, large)).rejects.toThrow('database space exceeded'),
    );
    await storage.catchUp();
    await Promise.all(storage.list(ConfigMaps).map(({ name }) => write(storage, name, undefined)));
    expect(storage.count(ConfigMaps)).toBe(0);
    await eventually(() => write(storage, 'again', large));
    await storage.catchUp();
    expect(storedValue(storage, 'again')).toBe(large);
  },
);

test('a restore raises every version once, and a running server reloads', async ({ etcd }) => {
  const running = await etcd.openStorage();
  await write(running, 'a', 'kept');
  const before = running.resourceVersion;
  const restored = await etcd.openStorage({ restore: 'first' });
  expect(restored.get(ConfigMaps, 'test', 'a')?.resourceVersion).toBeGreaterThan(before + 2 ** 30);
  expect(Number.isSafeInteger(restored.resourceVersion)).toBe(true);
  expect((await etcd.openStorage({ restore: 'first' })).resourceVersion).toBe(restored.resourceVersion);

  await until(() => running.resourceVersion === restored.resourceVersion);
  expect(running.cache.collection('configmaps').history.after(before)).toBeUndefined();
  expect(await write(running, 'a', 'changed')).toBeDefined();
});

test('a server that was started for an earlier restore accepts a later one', async ({ etcd }) => {
  const earlier = await etcd.openStorage({ restore: 'first' });
  const later = await etcd.openStorage({ restore: 'second' });
  await until(() => earlier.resourceVersion === later.resourceVersion);
  await write(earlier, 'a', 'value');
  expect(await etcd.raw.get('/coracle/format').json()).toMatchObject({ restore: 'second' });
});

test("other programs' keys and compactions do not disturb the cache", async ({ etcd }) => {
  const storage = await etcd.openStorage();
  const { resourceVersion } = storage;
  const { header } = await etcd.raw.put('/someone/else').value('x');
  await storage.catchUp();
  await etcd.raw.kv.compact({ revision: header.revision });
  await write(storage, 'a', 'value');
  expect(storage.cache.collection('configmaps').history.after(resourceVersion)).toHaveLength(1);
});

test('a server that etcd was compacted past reloads, and misses no delete', async ({ etcd }) => {
  const lagging = await etcd.openStorage();
  await write(lagging, 'gone', 'value');
  const changes = record(lagging);
  const { resourceVersion } = lagging;

  // At another address, etcd goes on without the lagging server.
  const url = `http://127.0.0.1:${await pickPort()}`;
  await etcd.kill();
  await etcd.start(`--listen-client-urls=${url}`);
  const other = await etcd.openStorage({ etcd: { servers: [url] } });
  await write(other, 'gone', undefined);
  const raw = new Etcd3({ hosts: url });
  await raw.kv.compact({ revision: other.cache.revision, physical: true });
  raw.close();
  await etcd.kill();
  await etcd.start();

  await eventually(() => lagging.catchUp());
  expect(changes).toEqual([expect.stringContaining('DELETED gone')]);
  expect(lagging.cache.collection('configmaps').history.after(resourceVersion)).toBeUndefined();
});

test('a server whose etcd went back in time does not go on serving what was lost', async ({ etcd, scratch }) => {
  const storage = await etcd.openStorage();
  await write(storage, 'lost', 'value');
  await etcd.kill();
  await etcd.start(`--data-dir=${scratch}/empty`);
  await eventually(() => storage.catchUp());
  expect(storage.count(ConfigMaps)).toBe(0);
});
