// Answers in protobuf, as Go clients ask for them. The schema package tests the encoding of each kind.
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { request } from 'node:https';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { ConfigMaps, CustomResourceDefinitions, ReplicaSets } from '@coracle/api';
import type { Client } from '@coracle/client';
import { decodeProtobuf, normalize, PROTOBUF_TYPE, shapeOf } from '@coracle/schema';
import protobuf from 'protobufjs';
import { expect } from 'vitest';
import { clusterTest, until } from '../support/index.ts';

const test = clusterTest({ without: ['controller-manager', 'scheduler'] });

const GO = `${PROTOBUF_TYPE}, application/json`;
const metadataOnly = (form: string) => `${PROTOBUF_TYPE};as=${form};g=meta.k8s.io;v=v1, application/json`;

async function open({ connection: { servers, ca, cert, key } }: Client, path: string, accept = GO, method = 'GET') {
  const headers = { accept, 'accept-encoding': 'gzip' };
  const [answer] = await once(request(servers[0] + path, { ca, cert, key, method, headers }).end(), 'response');
  return answer as IncomingMessage;
}

/** Reads it as the given kind of the core group, if the schema table lacks its own. */
function decode(bytes: Buffer, readAs?: string) {
  const { apiVersion, kind } = decodeProtobuf(bytes, { ...shapeOf('v1', 'Status'), fields: new Map() });
  const shape = readAs ? shapeOf('v1', readAs) : shapeOf(apiVersion, kind);
  return normalize(decodeProtobuf(bytes, shape), shape);
}

async function read(answer: IncomingMessage, readAs?: string) {
  expect(answer.headers['content-type']).toBe(PROTOBUF_TYPE);
  const bytes = await buffer(answer);
  return decode(answer.headers['content-encoding'] ? gunzipSync(bytes) : bytes, readAs);
}

const WatchEvent = protobuf
  .parse('message Raw { optional bytes raw = 1; } message Event { optional string type = 1; optional Raw object = 2; }')
  .root.lookupType('Event');

async function* eventsOf(answer: IncomingMessage, readAs?: string) {
  expect(answer.headers['content-type']).toBe(`${PROTOBUF_TYPE};stream=watch`);
  let unread = Buffer.alloc(0);
  for await (const chunk of answer) {
    unread = Buffer.concat([unread, chunk]);
    while (unread.length >= 4 && unread.length >= 4 + unread.readUInt32BE()) {
      const end = 4 + unread.readUInt32BE();
      const { type, object } = WatchEvent.decode(unread.subarray(4, end));
      unread = unread.subarray(end);
      yield { type, object: decode(object.raw, readAs) };
    }
  }
}

test('an object, its scale, its deletion and an error are protobuf', async ({ client, namespace }) => {
  const labels = { app: 'a' };
  const template = { metadata: { labels }, spec: { containers: [{ name: 'a', image: 'a' }] } };
  const spec = { replicas: 0, selector: { matchLabels: labels }, template };
  const set = await client.create(ReplicaSets, { metadata: { namespace, name: 'a' }, spec });
  const path = `/apis/apps/v1/namespaces/${namespace}/replicasets/a`;
  expect(await read(await open(client, path))).toEqual(set);
  expect(await read(await open(client, `${path}/scale`))).toMatchObject({
    kind: 'Scale',
    status: { selector: 'app=a' },
  });
  expect(await read(await open(client, path, GO, 'DELETE'))).toMatchObject({ status: 'Success' });
  expect(await read(await open(client, path))).toMatchObject({ kind: 'Status', code: 404, details: { name: 'a' } });
});

test('a list holds what it does in JSON, however long it is', async ({ client, namespace }) => {
  // The first is a short list, the first two a long one, and the last comes after those that are encoded only once.
  for (const name of 'abcdef') {
    const data = { text: 'é"'.padEnd(name < 'c' ? 100_000 : 800_000, name) };
    await client.create(ConfigMaps, { metadata: { namespace, name }, data });
  }
  const { resourceVersion } = (await client.list(ConfigMaps, { namespace })).metadata;
  const list = `/api/v1/namespaces/${namespace}/configmaps?resourceVersion=${resourceVersion}&resourceVersionMatch=Exact`;
  for (const query of ['&labelSelector=none', '&limit=1', '&limit=2', '', '']) {
    const { metadata, items } = await client.request('GET', list + query, { accept: 'application/json, */*' });
    const whole = await read(await open(client, list + query));
    expect({ items: [], ...whole }).toEqual({ apiVersion: 'v1', kind: 'ConfigMapList', metadata, items });
    const partial = await read(
      await open(client, list + query, metadataOnly('PartialObjectMetadataList')),
      'ConfigMapList',
    );
    expect(partial).toMatchObject({ kind: 'PartialObjectMetadataList', metadata });
    expect(partial.items ?? []).toEqual(items.map(({ metadata }) => ({ metadata })));
  }
});

test('each watcher gets its own events and form of one change', async ({ client, namespace }) => {
  const first = await client.create(ConfigMaps, { metadata: { namespace, name: 'a' }, data: { a: '1' } });
  const path = `/api/v1/namespaces/${namespace}/configmaps?watch=1&sendInitialEvents=true&allowWatchBookmarks=true&resourceVersionMatch=NotOlderThan`;
  const all = eventsOf(await open(client, path));
  const labelled = eventsOf(await open(client, `${path}&labelSelector=new`));
  const partial = eventsOf(await open(client, path, metadataOnly('PartialObjectMetadata')), 'ConfigMap');
  const next = async (events: AsyncGenerator) => (await events.next()).value;
  const nextChange = (events: AsyncGenerator) =>
    next(events).then((event) => (event.type === 'BOOKMARK' ? nextChange(events) : event));
  const asPartial = ({ metadata }) => ({ apiVersion: 'meta.k8s.io/v1', kind: 'PartialObjectMetadata', metadata });

  expect(await next(all)).toEqual({ type: 'ADDED', object: first });
  expect(await next(partial)).toEqual({ type: 'ADDED', object: asPartial(first) });
  expect(await next(all)).toMatchObject({
    type: 'BOOKMARK',
    object: { kind: 'ConfigMap', metadata: { annotations: { 'k8s.io/initial-events-end': 'true' } } },
  });
  const second = await client.update(ConfigMaps, { ...first, metadata: { ...first.metadata, labels: { new: '' } } });
  expect(await nextChange(all)).toEqual({ type: 'MODIFIED', object: second });
  expect(await nextChange(labelled)).toEqual({ type: 'ADDED', object: second });
  expect(await nextChange(partial)).toEqual({ type: 'MODIFIED', object: asPartial(second) });
  for (const events of [all, labelled, partial]) await events.return();
});

test('a watch from too long ago ends with a Status', async ({ client }) => {
  const events = [];
  for await (const event of eventsOf(await open(client, '/api/v1/configmaps?watch=1&resourceVersion=1')))
    events.push(event);
  expect(events).toMatchObject([{ type: 'ERROR', object: { kind: 'Status', code: 410 } }]);
});

test('of a custom resource, only the metadata is protobuf', async ({ client }) => {
  const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }];
  await client.create(CustomResourceDefinitions, {
    metadata: { name: 'boats.example.com' },
    spec: { group: 'example.com', scope: 'Cluster', names: { plural: 'boats', kind: 'Boat' }, versions },
  });
  const path = '/apis/example.com/v1/boats';
  const body = { apiVersion: 'example.com/v1', kind: 'Boat', metadata: { name: 'a' } };
  const boat = await until(() => client.request('POST', path, { body }));
  expect(await client.request('GET', path, { accept: GO })).toMatchObject({ items: [boat] });
  const partial = await read(await open(client, `${path}/a`, metadataOnly('PartialObjectMetadata')), 'ConfigMap');
  expect(partial.metadata).toEqual(boat.metadata);
});
