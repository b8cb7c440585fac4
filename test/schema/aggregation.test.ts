import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { APIServices, ConfigMaps, findCondition } from '@coracle/api';
import { clusterTest, eventually, start } from '../support/index.ts';

const test = clusterTest({ nodes: 0, without: ['scheduler', 'controller-manager'] });
const example = join(import.meta.dirname, '../../examples/aggregated-api');
const name = 'v1.greetings.example.com';
const path = '/apis/greetings.example.com/v1/greetings/you';

test('the example server sees who asks, and its death harms nothing else', async ({
  cluster,
  client,
  scratch,
  kubectl,
  expect,
  onTestFinished,
}) => {
  const { pki } = cluster.local;
  const pair = await pki.issue({
    authority: 'ca',
    user: 'greetings',
    usages: ['server'],
    hosts: ['greetings.default.svc'],
  });
  const trust = await client.get(ConfigMaps, { namespace: 'kube-system', name: 'extension-apiserver-authentication' });
  for (const [file, text] of Object.entries({ 'tls.crt': pair.cert, 'tls.key': pair.key, ...trust.data })) {
    writeFileSync(join(scratch, file), text);
  }
  const server = start(process.execPath, [join(example, 'server.js')], {
    env: { PORT: '0', TLS_DIR: scratch, TRUST_DIR: scratch },
  });
  onTestFinished(() => void server.kill());
  const [port] = /\d+/.exec(String(await once(server.stdout, 'data')));
  const manifest = readFileSync(join(example, 'api-service.yaml'), 'utf8');
  const input = manifest.replace('8443', port).replace('CA_BUNDLE', btoa((await pki.authority('ca')).cert));
  const isInOpenApi = async () =>
    'com.example.greetings.v1.Greeting' in (await client.request('GET', '/openapi/v2')).definitions;
  expect(await isInOpenApi()).toBe(false);
  await cluster.kubectl()('apply -f -', { input });
  const reason = async () =>
    findCondition((await client.get(APIServices, { name })).status.conditions, 'Available')?.reason;
  await eventually(async () => expect(await reason()).toBe('Passed'));
  expect(await kubectl('get greetings -o jsonpath={.items[0].text}')).toBe('Hello, coracle-admin');
  expect(await isInOpenApi()).toBe(true);
  expect(await kubectl('explain --output=plaintext-openapiv2 greetings.text')).toContain("the reader's name");

  const { client: alice } = await cluster.user('alice', ['readers']);
  await expect(alice.request('GET', path)).rejects.toMatchObject({ code: 403 });
  await kubectl('create clusterrole greeted --verb=get --resource=greetings.greetings.example.com');
  await kubectl('create clusterrolebinding greeted --clusterrole=greeted --group=readers');
  const headers = { 'x-remote-user': 'root', 'x-remote-group': 'system:masters' };
  expect(await alice.request('GET', path, { headers })).toMatchObject({
    text: 'Hello, alice',
    groups: ['readers', 'system:authenticated'],
  });

  await client.patch(APIServices, { name }, { spec: { caBundle: btoa((await pki.authority('etcd-ca')).cert) } });
  await eventually(async () => expect(await reason()).toBe('FailedDiscoveryCheck'));
  // The server's own certificate will do as well as its authority's.
  await client.patch(APIServices, { name }, { spec: { caBundle: btoa(pair.cert) } });
  await eventually(async () => expect(await reason()).toBe('Passed'));

  server.kill();
  await once(server, 'exit');
  await expect(client.request('GET', path)).rejects.toMatchObject({ code: 503 });
  await eventually(async () => expect(await reason()).toBe('FailedDiscoveryCheck'));
  expect(await isInOpenApi()).toBe(false);
  expect(await kubectl('get namespace default -o name')).toBe('namespace/default');
  await cluster.kubectl()('delete service greetings');
  await eventually(async () => expect(await reason()).toBe('ServiceNotFound'));
  await client.delete(APIServices, { name });
  await expect(client.request('GET', path)).rejects.toMatchObject({ code: 404 });
});

test("the server's own versions are listed as local", async ({ kubectl, expect }) => {
  await eventually(async () => expect(await kubectl('get apiservices')).toMatch(/v1\.apps\s+Local\s+True/));
});

test.for(['apply', 'apply --server-side', 'create'])(
  'an add-on takes metrics.k8s.io over with kubectl %s, and gives it back',
  async (command, { client, kubectl, expect }) => {
    const service = { namespace: 'kube-system', name: 'metrics-server' };
    const input = JSON.stringify({
      apiVersion: 'apiregistration.k8s.io/v1',
      kind: 'APIService',
      metadata: { name: 'v1beta1.metrics.k8s.io' },
      spec: { group: 'metrics.k8s.io', version: 'v1beta1', groupPriorityMinimum: 100, versionPriority: 100, service },
    });
    const nodeMetrics = () => client.request('GET', '/apis/metrics.k8s.io/v1beta1/nodes');
    await kubectl(`${command} -f -`, { input });
    await expect(nodeMetrics()).rejects.toThrow('the APIService v1beta1.metrics.k8s.io is unavailable');
    await kubectl('delete -f -', { input });
    expect(await nodeMetrics()).toMatchObject({ kind: 'NodeMetricsList' });
  },
);
