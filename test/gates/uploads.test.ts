import { once } from 'node:events';
import { request as httpsRequest } from 'node:https';
import { connect, createSecureContext } from 'node:tls';
import { ConfigMaps, FlowSchemas, PriorityLevelConfigurations } from '@coracle/api';
import { expect, onTestFinished } from 'vitest';
import { clusterTest, type TestCluster, until } from '../support/index.ts';
import { grant } from './gates.fixture.ts';

const test = clusterTest({ without: ['controller-manager', 'scheduler'] });

const anything = { verbs: ['*'], apiGroups: ['*'], resources: ['*'] };

/** Plain requests, because the client library would retry after a 429, and sends only whole bodies. */
async function actAs({ client, local }: TestCluster, namespace: string, user: string, groups: string[] = []) {
  await grant(client, namespace, user, [anything]);
  const pair = await local.pki.issue({ authority: 'ca', user, groups, usages: ['client'] });
  const secureContext = createSecureContext({ ...pair, ca: (await local.pki.authority('ca')).cert });
  const open = (method: string, path: string, headers = {}) => {
    const url = new URL(path, `${local.urls('apiserver')[0]}/api/v1/namespaces/${namespace}/`);
    const request = httpsRequest(url, { method, headers, secureContext, agent: false }).on('error', () => {});
    onTestFinished(() => void request.destroy());
    return request;
  };
  const answerTo = async (request) => {
    const [response] = await once(request, 'response');
    return { code: response.statusCode, ...JSON.parse(Buffer.concat(await response.toArray()).toString()) };
  };
  const send = (method: string, path: string, body?: string | Buffer, type = 'application/json') =>
    answerTo(open(method, path, { 'content-type': type }).end(body));
  return { open, answerTo, send, secureContext };
}

/** Their level has three seats and no queue, so a seat that is kept shows at once. */
async function narrowTenants(cluster: TestCluster, namespace: string) {
  const limited = { nominalConcurrencyShares: 1, limitResponse: { type: 'Reject' } };
  const metadata = { name: namespace };
  await cluster.client.create(PriorityLevelConfigurations, { metadata, spec: { type: 'Limited', limited } });
  const subjects = [{ kind: 'Group', group: metadata }];
  const rules = [{ subjects, resourceRules: [{ ...anything, namespaces: ['*'] }] }];
  await cluster.client.create(FlowSchemas, { metadata, spec: { priorityLevelConfiguration: metadata, rules } });
  return Promise.all(['slow', 'neighbour'].map((user) => actAs(cluster, namespace, user, [namespace])));
}

const configMap = (name: string, text = '') => JSON.stringify({ metadata: { name }, data: { text } });

test("stalled uploads hold no seat, object or room of another user's, and may still finish", async ({
  cluster,
  namespace,
}) => {
  const [slow, neighbour] = await narrowTenants(cluster, namespace);
  const large = configMap('shared', 'x'.repeat(1_000_000));
  await neighbour.send('POST', 'configmaps', configMap('shared'));
  const stalled = [];
  for (let count = 0; count < 40; count++) {
    const upload = slow.open('PUT', 'configmaps/shared', { 'content-length': large.length, expect: '100-continue' });
    await once(upload, 'continue');
    upload.write(large.slice(0, 100_000));
    stalled.push({ upload, answer: slow.answerTo(upload) });
  }

  expect(await neighbour.send('PUT', 'configmaps/shared', large)).toMatchObject({ code: 200 });

  for (const { upload, answer } of stalled) {
    upload.end(large.slice(100_000));
    expect(await answer).toMatchObject({ code: 200 });
  }
});

test('a list that its client does not read gives its seats back', async ({ cluster, client, namespace }) => {
  const [slow, neighbour] = await narrowTenants(cluster, namespace);
  const data = { text: 'x'.repeat(1_000_000) };
  for (let count = 0; count < 30; count++)
    await client.create(ConfigMaps, { metadata: { namespace, name: `c${count}` }, data });
  const unread = [];
  for (let count = 0; count < 3; count++)
    unread.push((await once(slow.open('GET', 'configmaps').end(), 'response'))[0]);

  await until(async () => (await neighbour.send('GET', 'secrets')).code === 200);

  for (const response of unread) expect(JSON.parse(Buffer.concat(await response.toArray())).items).toHaveLength(30);
});

test('what needs no rights takes only a small body', async ({ cluster, namespace }) => {
  const { send } = await actAs(cluster, namespace, 'curious');
  const review = (body: string) =>
    send('POST', '/apis/authentication.k8s.io/v1/selfsubjectreviews', body, 'application/yaml');
  expect(await review('kind: SelfSubjectReview')).toHaveProperty('status.userInfo.username', 'curious');
  expect(await review(`a: [${','.repeat(9000)}]`)).toMatchObject({
    code: 413,
    message: expect.stringContaining('8192'),
  });
});

test('long YAML and protobuf bodies mean what short ones do', async ({ cluster, namespace }) => {
  const { send } = await actAs(cluster, namespace, 'author');
  const keys = Array.from({ length: 20_000 }, (_, index) => `k${index}`);
  const yaml = `metadata: {name: &name a}\ndata:\n${keys.map((key) => `  ${key}: *name\n`).join('')}`;
  const create = (body: string, query = '') => send('POST', `configmaps${query}`, body, 'application/yaml');

  expect((await create(`${yaml}  [`)).message).toContain('not valid YAML: line 20003');
  expect((await create(`${yaml}  k0: b`, '?fieldValidation=Strict')).message).toContain('key "k0" already set in map');
  expect((await create(yaml)).data).toEqual(Object.fromEntries(keys.map((key) => [key, 'a'])));

  const varint = (value: number): number[] => (value < 128 ? [value] : [(value & 127) | 128, ...varint(value >> 7)]);
  const field = (number: number, ...parts: (Buffer | string)[]) => {
    const content = Buffer.concat(parts.map((part) => Buffer.from(part)));
    return Buffer.concat([Buffer.from([(number << 3) | 2, ...varint(content.length)]), content]);
  };
  const text = 'é'.repeat(100_000);
  const object = field(2, field(1, field(1, 'b')), field(2, field(1, 'text'), field(2, text)));
  const wire = Buffer.concat([Buffer.from('k8s\0'), field(1, field(1, 'v1'), field(2, 'ConfigMap')), object]);
  expect((await send('POST', 'configmaps', wire, 'application/vnd.kubernetes.protobuf')).data).toEqual({ text });
});

test('a large request is served while the answer before it is still being sent', async ({ cluster, namespace }) => {
  const { send, secureContext } = await actAs(cluster, namespace, 'eager');
  for (let index = 0; index < 12; index++)
    await send('POST', 'configmaps', configMap(`c${index}`, 'a'.repeat(900_000)));
  const { hostname: host, port } = new URL(cluster.local.urls('apiserver')[0]);
  const socket = connect({ host, port: Number(port), secureContext });
  const target = `/api/v1/namespaces/${namespace}/configmaps HTTP/1.1\r\nHost: a\r\n`;
  socket.write(`GET ${target}\r\n`);
  await once(socket, 'readable');
  const body = configMap('next', 'a'.repeat(50_000));
  const headers = `Content-Type: application/json\r\nContent-Length: ${body.length}\r\nConnection: close\r\n`;
  socket.write(`POST ${target}${headers}\r\n${body}`);
  // By the time that another request is answered, the server has seen this one.
  await send('GET', 'configmaps/c0');
  const answers = Buffer.concat(await socket.toArray()).toString();
  expect(answers.match(/HTTP\/1\.1 \d+/g)).toEqual(['HTTP/1.1 200', 'HTTP/1.1 201']);
});
