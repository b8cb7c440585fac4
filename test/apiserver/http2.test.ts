import { once } from 'node:events';
import { connect } from 'node:http2';
import { connect as connectTls } from 'node:tls';
import { ConfigMaps } from '@coracle/api';
import { Client } from '@coracle/client';
import { expect, onTestFinished } from 'vitest';
import { clusterTest, eventually } from '../support/index.ts';

const test = clusterTest({ without: ['controller-manager', 'scheduler'] });

function overHttp2({ connection }: Client, changes = {}): Client {
  const client = Client.fromConnection({ ...connection, http2: true, ...changes });
  onTestFinished(() => client.close());
  return client;
}

const whoAmI = (client: Client) =>
  client.request('POST', '/apis/authentication.k8s.io/v1/selfsubjectreviews', { body: {} });

test.for([
  [['http/1.1', 'h2'], 'h2'],
  [['http/1.1'], 'http/1.1'],
])('a client that offers %j gets %s', async ([ALPNProtocols, chosen], { client }) => {
  const { ca, servers } = client.connection;
  const socket = connectTls({ host: '127.0.0.1', port: Number(new URL(servers[0]).port), ca, ALPNProtocols });
  await once(socket, 'secureConnect');
  expect(socket.alpnProtocol).toBe(chosen);
  socket.destroy();
});

test('a certificate, its absence and impersonation count as they do over HTTP/1.1', async ({ client }) => {
  expect((await whoAmI(overHttp2(client))).status).toEqual((await whoAmI(client)).status);
  await expect(whoAmI(overHttp2(client, { cert: undefined, key: undefined }))).rejects.toMatchObject({ code: 401 });
  const impersonating = overHttp2(client, { impersonate: { user: 'ada', groups: ['a, b', 'c'] } });
  expect((await whoAmI(impersonating)).status.userInfo).toEqual({
    username: 'ada',
    groups: ['a, b', 'c', 'system:authenticated'],
  });
  await expect(impersonating.list(ConfigMaps)).rejects.toMatchObject({ code: 403 });
});

test('large writes, lists and watches go side by side, and a body past the limit is refused', async ({
  client,
  namespace,
}) => {
  const multiplexed = overHttp2(client);
  const create = (name: string, bytes: number) =>
    multiplexed.create(ConfigMaps, { metadata: { namespace, name }, data: { text: 'x'.repeat(bytes) } });
  const { resourceVersion } = (await multiplexed.list(ConfigMaps, { namespace })).metadata;
  const created = await Promise.all(Array.from({ length: 20 }, (_, index) => create(`large-${index}`, 900_000)));
  const lists = await Promise.all(
    [multiplexed, multiplexed, client].map((each) => each.list(ConfigMaps, { namespace })),
  );
  expect(lists.map(({ items }) => items.length)).toEqual([20, 20, 20]);
  const watched = new Set();
  for await (const { object } of multiplexed.watch(ConfigMaps, { namespace, resourceVersion })) {
    if (watched.add(object.metadata.uid).size === created.length) break;
  }
  for (let count = 0; count < 5; count++)
    await expect(create('too-large', 4_000_000)).rejects.toMatchObject({ code: 413 });
  await create('small', 1);
  await eventually(async () =>
    expect(String(await (await client.stream('/metrics')).toArray())).toContain('apiserver_watchers 0'),
  );
});

test('a request whose body is cut short is not carried out', async ({ client, namespace }) => {
  const { ca, cert, key, servers } = client.connection;
  const port = Number(new URL(servers[0]).port);
  const socket = connectTls({ host: '127.0.0.1', port, ca, cert, key, ALPNProtocols: ['h2'] });
  const session = connect(servers[0], { createConnection: () => socket }).on('error', () => {});
  const stream = session.request({
    ':method': 'POST',
    ':path': `/api/v1/namespaces/${namespace}/configmaps`,
    'content-type': 'application/yaml',
  });
  await new Promise((resolve) => stream.on('error', () => {}).write('metadata: { name: half }\n', resolve));
  await new Promise((resolve) => session.ping(resolve));
  socket.destroy();
  await eventually(async () =>
    expect(String(await (await client.stream('/metrics')).toArray())).toContain(
      'verb="create",group="",resource="configmaps",subresource="",code="400"',
    ),
  );
  expect(await client.find(ConfigMaps, { namespace, name: 'half' })).toBeUndefined();
});

test('managedFields are left out for a client that asks, and nothing else is', async ({ client, namespace }) => {
  const decoys = { managedFields: ',"managedFields":[' };
  const full = await client.create(ConfigMaps, {
    metadata: { namespace, name: 'a', annotations: decoys },
    data: decoys,
  });
  const { managedFields, ...metadata } = full.metadata;
  expect(managedFields).toHaveLength(1);
  const lean = client.with({ omitManagedFields: true });
  expect(await lean.get(ConfigMaps, metadata)).toEqual({ ...full, metadata });
  expect((await lean.list(ConfigMaps, { namespace, metadataOnly: true })).items[0].metadata).toEqual(metadata);
  expect((await lean.watch(ConfigMaps, { namespace }).next()).value.object).toEqual({ ...full, metadata });
});
