// Small things that Kubernetes' own tests, and so some clients, rely on.
import { once } from 'node:events';
import { get } from 'node:https';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { ConfigMaps, Services } from '@coracle/api';
import { readYaml } from '@coracle/api/yaml';
import type { Client } from '@coracle/client';
import { expect } from 'vitest';
import { clusterTest } from '../support/index.ts';

const test = clusterTest({ without: ['controller-manager', 'scheduler'] });

test('a timeout must be a duration', async ({ client }) => {
  await expect(client.request('GET', '/version?timeout=foo')).rejects.toMatchObject({
    code: 400,
    message: expect.stringContaining('invalid timeout specified in the request URL'),
  });
  for (const timeout of ['0', '0s', '-1s', '1.5h', ''])
    expect(await client.request('GET', `/version?timeout=${timeout}`)).toHaveProperty('major', '1');
});

test('a review cannot be had as a table', async ({ client }) => {
  const table = 'application/json;as=Table;v=v1;g=meta.k8s.io';
  const review = (accept: string) =>
    client.request('POST', '/apis/authentication.k8s.io/v1/selfsubjectreviews', { body: {}, accept });
  await expect(review(table)).rejects.toMatchObject({ code: 406 });
  expect(await review(`${table},application/json`)).toHaveProperty('kind', 'SelfSubjectReview');
});

test("a manager's fields are in order, with numbers by their value", async ({ client, namespace }) => {
  const ports = [443, 80].map((port) => ({ port, name: `at-${port}` }));
  const { metadata } = await client.apply(Services, {
    metadata: { namespace, name: 'a', labels: { b: '', a: '' } },
    spec: { ports },
  });
  const port = (number) => `"k:{\\"port\\":${number},\\"protocol\\":\\"TCP\\"}":{".":{},"f:name":{},"f:port":{}}`;
  expect(JSON.stringify(metadata.managedFields[0].fieldsV1)).toBe(
    `{"f:metadata":{"f:labels":{"f:a":{},"f:b":{}}},"f:spec":{"f:ports":{${port(80)},${port(443)}}}}`,
  );
});

async function fetchAs({ connection: { servers, ca, cert, key } }: Client, path: string, headers: object) {
  const [answer] = await once(get(servers[0] + path, { ca, cert, key, headers }), 'response');
  const { 'content-type': type, 'content-encoding': encoding } = answer.headers;
  const text = String(encoding ? gunzipSync(await buffer(answer)) : await buffer(answer));
  const isYaml = type.startsWith('application/yaml');
  const values = isYaml ? [...readYaml(text)].map(({ value }) => value) : [JSON.parse(text)];
  return { code: answer.statusCode, type, encoding, text, values };
}

const [JSON_TYPE, YAML, PROTOBUF] = ['json', 'yaml', 'vnd.kubernetes.protobuf'].map((name) => `application/${name}`);

test.for([
  ['/api/v1/namespaces/default', YAML, 200, YAML],
  ['/api/v1/namespaces/absent', YAML, 404, YAML],
  ['/api/v1/namespaces', `${YAML};as=Table;g=meta.k8s.io;v=v1`, 200, YAML],
  ['/api/v1/namespaces', `*/*, ${YAML}`, 200, YAML],
  ['/api/v1/namespaces', `${YAML};q=0.5, ${JSON_TYPE}`, 200, JSON_TYPE],
  ['/api/v1/namespaces', `${JSON_TYPE}, ${PROTOBUF}`, 200, JSON_TYPE],
  ['/api/v1/namespaces', `${PROTOBUF};as=Table;g=meta.k8s.io;v=v1`, 200, JSON_TYPE],
  ['/apis/apps/v1', PROTOBUF, 200, JSON_TYPE],
  ['/api/v1/namespaces?watch=1', YAML, 406, YAML],
  ['/apis/apps/v1/namespaces/default/deployments/a/scale', 'text/html', 406, JSON_TYPE],
  ['/apis/apps', YAML, 200, YAML],
  ['/apis', 'text/html', 406, JSON_TYPE],
  ['/version', YAML, 406, YAML],
  ['/openapi/v3/api/v1', 'text/html', 406, JSON_TYPE],
] as const)('%s, asked for as %s, is a %i in %s', async ([path, accept, code, type], { client }) => {
  const answer = await fetchAs(client, path, { accept });
  expect(answer).toMatchObject({ code, type, values: [{ kind: expect.any(String) }] });
  expect(answer.text.startsWith('{')).toBe(type === JSON_TYPE);
});

test('a list is the same in YAML and with gzip, which only long answers get', async ({ client, namespace }) => {
  const data = { no: 'yes', mode: '0644', long: `${'a line\n'.repeat(20_000)}\n` };
  for (const name of 'abcde') await client.create(ConfigMaps, { metadata: { namespace, name }, data });
  const { resourceVersion } = (await client.list(ConfigMaps, { namespace })).metadata;
  const list = `/api/v1/namespaces/${namespace}/configmaps?resourceVersion=${resourceVersion}&resourceVersionMatch=Exact`;
  // Four items fill two chunks and leave nothing for the last.
  for (const query of ['&labelSelector=none', '&limit=1', '&limit=4', '']) {
    const { values } = await fetchAs(client, list + query, {});
    for (const accept of [JSON_TYPE, YAML]) {
      const encoding = query.includes('none') ? undefined : 'gzip';
      expect(await fetchAs(client, list + query, { accept, 'accept-encoding': 'br, gzip' })).toMatchObject({
        type: accept,
        encoding,
        values,
      });
    }
  }
  const refusing = await fetchAs(client, list, { accept: YAML, 'accept-encoding': 'gzip;q=0' });
  expect(refusing).toMatchObject({ encoding: undefined, values: [{ items: Array(5).fill({ data }) }] });
});
