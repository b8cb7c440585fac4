import { on, once } from 'node:events';
import { text } from 'node:stream/consumers';
import { ConfigMaps, type KubeObject, Pods } from '@coracle/api';
import type { Client, WatchEvent } from '@coracle/client';
import { WebSocket } from 'ws';
import { grant, requestToken } from '../gates/gates.fixture.ts';
import { clusterTest, eventually } from '../support/index.ts';

// A watch from a version in the future is refused only after this long.
const flags = { apiserver: ['--etcd-timeout=8s'] };
const test = clusterTest({ without: ['controller-manager', 'scheduler'], flags });

async function take<T>(count: number, events: AsyncIterable<T>): Promise<T[]> {
  const taken: T[] = [];
  for await (const event of events) if (taken.push(event) === count) break;
  return taken;
}

const summarize = (events: WatchEvent<KubeObject>[]) =>
  events.map(({ type, object }) => `${type} ${object.metadata.name}`);
const versionNow = async (client: Client, namespace: string) =>
  (await client.list(ConfigMaps, { namespace })).metadata.resourceVersion;

test.concurrent('a watch resumes after any event, also inside a shared transaction', async ({
  client,
  namespace,
  expect,
}) => {
  const resourceVersion = await versionNow(client, namespace);
  const names = Array.from({ length: 10 }, (_, index) => ({ namespace, name: `object-${index}` }));
  await Promise.all(names.map((metadata) => client.create(ConfigMaps, { metadata })));
  await client.deleteCollection(ConfigMaps, { namespace });
  const all = await take(20, client.watch(ConfigMaps, { namespace, resourceVersion }));
  const versions = all.map(({ object }) => object.metadata.resourceVersion);
  expect(new Set(versions.map((version) => Math.floor(Number(version) / 128))).size).toBeLessThan(20);
  for (const [index, resourceVersion] of versions.slice(0, -1).entries()) {
    expect(await take(19 - index, client.watch(ConfigMaps, { namespace, resourceVersion }))).toEqual(
      all.slice(index + 1),
    );
  }
});

test.concurrent('an object that enters a selector is added, and one that leaves is deleted', async ({
  client,
  namespace,
  expect,
}) => {
  const resourceVersion = await versionNow(client, namespace);
  const { metadata } = await client.create(ConfigMaps, { metadata: { namespace, name: 'a' } });
  const watching = take(3, client.watch(ConfigMaps, { namespace, resourceVersion, labelSelector: 'track=yes' }));
  for (const labels of [{ track: 'yes' }, { more: 'x' }, { track: 'no' }])
    await client.patch(ConfigMaps, metadata, { metadata: { labels } });
  const events = await watching;
  expect(summarize(events)).toEqual(['ADDED a', 'MODIFIED a', 'DELETED a']);
  const { resourceVersion: left } = (await client.get(ConfigMaps, metadata)).metadata;
  expect(events[2]?.object.metadata).toMatchObject({ labels: { track: 'yes' }, resourceVersion: left });
});

test.concurrent("a node's watch sees a pod from its binding to its end", async ({ client, namespace, expect }) => {
  const spec = { containers: [{ name: 'main', image: 'nginx:1.27' }] };
  await client.create(Pods, { metadata: { namespace, name: 'first' }, spec: { ...spec, nodeName: namespace } });
  const events = client.watch(Pods, { fieldSelector: `spec.nodeName=${namespace}` });
  expect((await events.next()).value.object.metadata.name).toBe('first');
  await client.create(Pods, { metadata: { namespace, name: 'elsewhere' }, spec: { ...spec, nodeName: 'other' } });
  const { metadata } = await client.create(Pods, { metadata: { namespace, name: 'a' }, spec });
  await client.subresource('POST', Pods, metadata, 'binding', {
    body: { metadata: { name: 'a' }, target: { name: namespace } },
  });
  const path = `/api/v1/namespaces/${namespace}/pods/a?gracePeriodSeconds=0`;
  const deleted = await client.request<KubeObject>('DELETE', path);
  const seen = await take(2, events);
  expect(summarize(seen)).toEqual(['ADDED a', 'DELETED a']);
  expect(seen[1]?.object.metadata.resourceVersion).toBe(deleted.metadata.resourceVersion);
});

test.concurrent('initial events end with a marked bookmark, and a last one precedes the timeout', async ({
  client,
  namespace,
  expect,
}) => {
  await client.create(ConfigMaps, { metadata: { namespace, name: 'a' } });
  const query = {
    watch: true,
    sendInitialEvents: true,
    resourceVersionMatch: 'NotOlderThan',
    allowWatchBookmarks: true,
    timeoutSeconds: 3,
  };
  const lines = await text(await client.stream(`/api/v1/namespaces/${namespace}/configmaps`, { query }));
  const events = lines
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(events.slice(0, 3).map(({ type }) => type)).toEqual(['ADDED', 'BOOKMARK', 'BOOKMARK']);
  expect(events[1].object).toMatchObject({
    kind: 'ConfigMap',
    metadata: { annotations: { 'k8s.io/initial-events-end': 'true' } },
  });
});

test.concurrent('a version from before the history gets 410, and one from the future 504', async ({
  client,
  expect,
}) => {
  const from = (resourceVersion: string) => take(1, client.watch(ConfigMaps, { resourceVersion }));
  await expect(from('1')).rejects.toMatchObject({ code: 410, reason: 'Expired' });
  await expect(from('999999999999')).rejects.toMatchObject({
    code: 504,
    message: expect.stringContaining('Too large resource version'),
  });
});

test('a watcher that does not read is dropped', async ({ client, namespace, expect }) => {
  const openWatches = async () => /^apiserver_watchers (\d+)/m.exec(await text(await client.stream('/metrics')))?.[1];
  const { metadata } = await client.create(ConfigMaps, {
    metadata: { namespace, name: 'a' },
    data: { v: 'x'.repeat(1_000_000) },
  });
  const unread = await client.stream(`/api/v1/namespaces/${namespace}/configmaps`, { query: { watch: true } });
  unread.on('error', () => {});
  await eventually(async () => expect(await openWatches()).toBe('1'));
  for (let count = 0; count < 200 && (await openWatches()) === '1'; count++) {
    await client.patch(ConfigMaps, metadata, { data: { count: String(count) } });
  }
  expect(await openWatches()).toBe('0');
});

test.concurrent('over WebSocket each event is a text message, and the end is a close', async ({
  client,
  namespace,
  expect,
}) => {
  const { ca, cert, key, servers } = client.connection;
  const open = (query: string) =>
    new WebSocket(`${servers[0]}/api/v1/namespaces/${namespace}/configmaps?watch=1&${query}`, { ca, cert, key });
  const create = (name: string) =>
    client.create(ConfigMaps, { metadata: { namespace, name }, data: { a: 'é\n'.repeat(50_000) } });
  await Promise.all(['a', 'b', 'c'].map(create));

  const socket = open('');
  const messages = take(4, on(socket, 'message'));
  await once(socket, 'open');
  await client.delete(ConfigMaps, { namespace, name: 'a' });
  const events = (await messages).map(([message, isBinary]) => !isBinary && JSON.parse(message));
  expect(summarize(events)).toEqual(['ADDED a', 'ADDED b', 'ADDED c', 'DELETED a']);
  socket.close();

  const expired = open('resourceVersion=1');
  const [[message], [code]] = await Promise.all([once(expired, 'message'), once(expired, 'close')]);
  expect([JSON.parse(message), code]).toMatchObject([{ type: 'ERROR', object: { code: 410 } }, 1000]);
  await expect(once(open('labelSelector=%21'), 'open')).rejects.toThrow('400');
});

test.concurrent("a browser's WebSocket carries its token as a protocol", async ({ client, namespace, expect }) => {
  const { ca, servers } = client.connection;
  const token = await requestToken(client, namespace);
  async function open(secret: string) {
    const protocols = [`base64url.bearer.authorization.k8s.io.${Buffer.from(secret).toString('base64url')}`, 'own'];
    const socket = new WebSocket(`${servers[0]}/api/v1/namespaces/${namespace}/pods?watch=1`, protocols, { ca });
    await once(socket, 'open');
    socket.close();
    return socket.protocol;
  }
  await expect(open('wrong')).rejects.toThrow('401');
  await expect(open(token)).rejects.toThrow('403');
  await grant(client, namespace, `system:serviceaccount:${namespace}:default`, [
    { apiGroups: [''], resources: ['pods'], verbs: ['watch'] },
  ]);
  expect(await open(token)).toBe('own');
});
