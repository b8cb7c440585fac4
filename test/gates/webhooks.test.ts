import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import {
  ConfigMaps,
  type Draft,
  EndpointSlices,
  HorizontalPodAutoscalers,
  type MutatingWebhook,
  MutatingWebhookConfigurations,
  Pods,
  Services,
  ValidatingWebhookConfigurations,
} from '@coracle/api';
import { describe, expect, onTestFinished } from 'vitest';
import type { Review } from '../../packages/apiserver/src/features/admission/matching/review.ts';
import { clusterTest, requireOrSkip, type TestCluster, tool, until } from '../support/index.ts';
import { connect, label, pod, refusal } from './gates.fixture.ts';

const test = clusterTest({ without: ['scheduler', 'controller-manager'] }, ['kubectl']);

type Handler = (request: Review, response: ServerResponse) => object | undefined;

const servingFor = (...hosts: string[]) => ({ authority: 'ca', user: 'webhook', usages: ['server'], hosts }) as const;
const caBundleOf = ({ local }: TestCluster) => readFileSync(local.pki.files('ca').certFile, 'base64');
const patching = (...patch: object[]) => ({
  allowed: true,
  patchType: 'JSONPatch',
  patch: btoa(JSON.stringify(patch)),
});

/** A handler that returns nothing answers by itself, or never. */
async function serve(cluster: TestCluster, handler: Handler, host = '127.0.0.1', name = host): Promise<number> {
  const server = createServer(await cluster.local.pki.issue(servingFor(name)), async (incoming, outgoing) => {
    const { request, ...envelope } = (await json(incoming)) as { request: Review };
    const response = handler(request, outgoing);
    if (response) outgoing.end(JSON.stringify({ ...envelope, response: { uid: request.uid, ...response } }));
  });
  await once(server.listen(0, host), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return (server.address() as AddressInfo).port;
}

async function register(
  cluster: TestCluster,
  namespace: string,
  phase: 'mutating' | 'validating',
  ...webhooks: (Draft<MutatingWebhook> & { handler?: Handler })[]
) {
  const complete = webhooks.map(async ({ handler, ...webhook }, index) => ({
    name: `hook-${index}.example.com`,
    clientConfig: handler && {
      url: `https://127.0.0.1:${await serve(cluster, handler)}/`,
      caBundle: caBundleOf(cluster),
    },
    rules: [{ operations: ['*'], apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'] }],
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    ...webhook,
  }));
  const resource = phase === 'mutating' ? MutatingWebhookConfigurations : ValidatingWebhookConfigurations;
  await cluster.client.apply(resource, { metadata: { name: namespace }, webhooks: await Promise.all(complete) });
}

const write = ({ client }: TestCluster, namespace: string, labels?: Record<string, string>) =>
  client.create(ConfigMaps, { metadata: { namespace, generateName: 'settings-', labels }, data: { seen: '' } });

test('a webhook sees who does what, and its warnings and refusal reach the client', async ({
  cluster,
  client,
  namespace,
}) => {
  const seen: Review[] = [];
  const warnings: string[] = [];
  const handler: Handler = (request) => ({
    allowed: seen.push(request) === 1,
    warnings: ['careful'],
    status: { message: 'it stays' },
  });
  await register(cluster, namespace, 'validating', { handler });
  const name = { namespace, name: 'kept' };
  await client.with({ onWarning: (text) => warnings.push(text) }).create(ConfigMaps, { metadata: name });
  expect(await refusal(client.delete(ConfigMaps, name, { dryRun: true }))).toMatchObject({
    code: 400,
    message: 'admission webhook "hook-0.example.com" denied the request: it stays',
  });
  expect(warnings).toEqual(['careful']);
  expect(seen).toMatchObject([
    {
      ...name,
      operation: 'CREATE',
      kind: { kind: 'ConfigMap' },
      object: { metadata: name },
      oldObject: null,
      dryRun: false,
    },
    {
      operation: 'DELETE',
      object: null,
      oldObject: { metadata: name },
      dryRun: true,
      options: { kind: 'DeleteOptions' },
    },
  ]);
  expect(seen[0].userInfo.groups).toContain('system:masters');
});

test('a write that waits for a webhook holds up no other of its batch', async ({ cluster, client, namespace }) => {
  let answer: (() => void) | undefined;
  const handler: Handler = ({ uid }, outgoing) => {
    const review = { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response: { uid, allowed: false } };
    answer = () => outgoing.end(JSON.stringify(review));
    return undefined;
  };
  const objectSelector = { matchLabels: { slow: 'yes' } };
  await register(cluster, namespace, 'validating', { handler, objectSelector, timeoutSeconds: 30 });
  const batching = connect(cluster, { ...client.connection, batchWrites: true });
  const slow = refusal(batching.create(ConfigMaps, { metadata: { namespace, name: 'slow', labels: { slow: 'yes' } } }));
  await batching.create(ConfigMaps, { metadata: { namespace, name: 'quick' } });
  (await until(() => answer))();
  expect((await slow).message).toContain('denied the request');
});

test('selectors and match conditions keep requests from a webhook', async ({ cluster, namespace }) => {
  await register(cluster, namespace, 'validating', {
    handler: () => ({ allowed: false }),
    objectSelector: { matchLabels: { checked: 'yes' } },
    matchConditions: [{ name: 'not-exempt', expression: "!('exempt' in object.metadata.labels)" }],
  });
  await write(cluster, namespace);
  await write(cluster, namespace, { checked: 'yes', exempt: 'yes' });
  await write(cluster, 'default', { checked: 'yes' });
  expect((await refusal(write(cluster, namespace, { checked: 'yes' }))).message).toContain('without explanation');
});

test('a webhook that asks for it runs again after a later one changes the object', async ({ cluster, namespace }) => {
  const appending =
    (mark: string): Handler =>
    (request) => {
      const { data } = request.object as { data?: Record<string, string> };
      return patching({ op: 'replace', path: '/data/seen', value: data?.seen + mark });
    };
  const again = { reinvocationPolicy: 'IfNeeded' };
  await register(cluster, namespace, 'mutating', { handler: appending('a'), ...again }, { handler: appending('b') });
  expect((await write(cluster, namespace)).data?.seen).toBe('aba');
});

test('a rule for one version gets the others converted to it', async ({ cluster, client, namespace }) => {
  await register(cluster, namespace, 'mutating', {
    rules: [
      {
        operations: ['CREATE'],
        apiGroups: ['autoscaling'],
        apiVersions: ['v1'],
        resources: ['horizontalpodautoscalers'],
      },
    ],
    handler: () => patching({ op: 'replace', path: '/spec/targetCPUUtilizationPercentage', value: 55 }),
  });
  const spec = { maxReplicas: 3, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' } };
  const created = await client.create(HorizontalPodAutoscalers, { metadata: { namespace, name: 'web' }, spec });
  expect(created.spec.metrics?.[0].resource?.target.averageUtilization).toBe(55);
});

test.for<[string, Handler, string]>([
  ['never answers', () => undefined, 'context deadline exceeded'],
  ['answers 500', (_, response) => void response.writeHead(500).end('broken'), 'the server answered 500: broken'],
  ['sends no JSON', (_, response) => void response.end('<html>'), 'failed calling webhook'],
  ['answers another request', () => ({ uid: 'other', allowed: true }), 'expected response.uid'],
])(
  'a webhook that %s fails the request, unless it may be ignored',
  async ([, handler, message], { cluster, namespace }) => {
    const timeoutSeconds = message.includes('deadline') ? 1 : 30;
    await register(cluster, namespace, 'mutating', { handler, timeoutSeconds });
    expect(await refusal(write(cluster, namespace))).toMatchObject({
      code: 500,
      message: expect.stringContaining(message),
    });
    await register(cluster, namespace, 'mutating', { handler, timeoutSeconds, failurePolicy: 'Ignore' });
    await write(cluster, namespace);
  },
);

test('a patch cannot move the object, and what it makes is still validated', async ({ cluster, namespace }) => {
  await register(cluster, namespace, 'mutating', {
    handler: () => patching({ op: 'add', path: '/metadata/namespace', value: 'default' }),
  });
  expect((await refusal(write(cluster, namespace))).code).toBe(500);
  await register(cluster, namespace, 'mutating', {
    handler: () => patching({ op: 'add', path: '/data/no spaces', value: '' }),
  });
  expect((await refusal(write(cluster, namespace))).code).toBe(422);
});

test('a webhook behind a Service is reached at a ready endpoint, under the Service name', async ({
  cluster,
  client,
  namespace,
  skip,
}) => {
  requireOrSkip({ skip }, 'root');
  // An endpoint may not be a loopback address, so the server gets one from a range kept for documentation.
  const address = '192.0.2.80';
  await tool('ip')(`address add ${address}/32 dev lo`);
  onTestFinished(async () => void (await tool('ip')(`address delete ${address}/32 dev lo`)));
  const metadata = { namespace, name: 'hook', labels: { 'kubernetes.io/service-name': 'hook' } };
  const endpoint = async (certified: string, ready = true) => {
    const port = await serve(cluster, () => ({ allowed: true }), address, certified);
    const endpoints = [{ addresses: [address], conditions: { ready } }];
    await client.apply(EndpointSlices, { metadata, addressType: 'IPv4', ports: [{ name: 'https', port }], endpoints });
  };
  await client.create(Services, { metadata, spec: { ports: [{ name: 'https', port: 443 }] } });
  await register(cluster, namespace, 'validating', {
    clientConfig: { service: { namespace, name: 'hook' }, caBundle: caBundleOf(cluster) },
  });

  await endpoint(`hook.${namespace}.svc`, false);
  expect((await refusal(write(cluster, namespace))).message).toContain('no endpoints available for service "hook"');
  await endpoint('other.example.com');
  expect((await refusal(write(cluster, namespace))).message).toContain("does not match certificate's altnames");
  await endpoint(`hook.${namespace}.svc`);
  await write(cluster, namespace);
});

describe('the example', () => {
  const folder = new URL('../../examples/admission/', import.meta.url).pathname;

  async function install(cluster: TestCluster, namespace: string, ...examples: string[]): Promise<void> {
    await cluster.local.pki.ensure('webhook', servingFor('127.0.0.1'));
    const { certFile, keyFile } = cluster.local.pki.files('webhook');
    const server = tool(process.execPath).start([`${folder}server.js`, certFile, keyFile, '0']);
    onTestFinished(() => void server.kill());
    const address = String(await once(server.stdout, 'data'))
      .replace('listening on', '')
      .trim();
    for (const example of examples) {
      const manifest = readFileSync(`${folder}${example}.yaml`, 'utf8');
      const input = manifest.replace('127.0.0.1:8443', address).replace('CA_BUNDLE', caBundleOf(cluster));
      await cluster.kubectl('kube-system')('apply -f -', { input });
      await label(cluster.client, namespace, { [example]: 'enabled' });
    }
  }

  test('require-team-label refuses a pod without the label', async ({ cluster, kubectl, namespace }) => {
    await install(cluster, namespace, 'require-team-label');
    expect((await kubectl.attempt('run web --image=nginx:1.27')).stderr).toContain('Missing required label: team');
    await kubectl('run web --image=nginx:1.27 --labels=team=ops');
  });

  test('add-team-label adds the label where it is missing, before it is required', async ({
    cluster,
    client,
    namespace,
  }) => {
    await install(cluster, namespace, 'add-team-label', 'require-team-label');
    expect((await client.create(Pods, pod(namespace, 'bare'))).metadata.labels).toEqual({ team: 'dev' });
    expect((await client.create(Pods, pod(namespace, 'owned', {}, { team: 'ops' }))).metadata.labels).toEqual({
      team: 'ops',
    });
  });

  test('inject-sidecar adds a container, which gets defaults and a token', async ({ cluster, client, namespace }) => {
    await install(cluster, namespace, 'inject-sidecar');
    const { containers } = (await client.create(Pods, pod(namespace, 'web'))).spec;
    expect(containers).toMatchObject([
      { name: 'main' },
      { name: 'sidecar', imagePullPolicy: 'IfNotPresent', volumeMounts: containers[0].volumeMounts },
    ]);
  });

  test('trusted-registries names the images from elsewhere', async ({ cluster, client, namespace, kubectl }) => {
    await install(cluster, namespace, 'trusted-registries');
    await kubectl('run web --image=registry.example.com/web:1');
    const initContainers = [{ name: 'first', image: 'registry.example.com.attacker.test/web:1' }];
    expect((await refusal(client.create(Pods, pod(namespace, 'bad', { initContainers })))).message).toContain(
      'Not from a trusted registry: busybox:1.36, registry.example.com.attacker.test/web:1',
    );
  });
});

test("a caBundle may be the webhook's own certificate, but not another of the same authority", async ({
  cluster,
  namespace,
}) => {
  const [own, other] = await Promise.all([1, 2].map(() => cluster.local.pki.issue(servingFor('127.0.0.1'))));
  const server = createServer(own, async (incoming, outgoing) => {
    const { request, ...envelope } = (await json(incoming)) as { request: Review };
    outgoing.end(JSON.stringify({ ...envelope, response: { uid: request.uid, allowed: true } }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `https://127.0.0.1:${(server.address() as AddressInfo).port}/`;

  await register(cluster, namespace, 'validating', { clientConfig: { url, caBundle: btoa(own.cert) } });
  expect(await write(cluster, namespace)).toHaveProperty('metadata.uid');
  await register(cluster, namespace, 'validating', { clientConfig: { url, caBundle: btoa(other.cert) } });
  expect(await refusal(write(cluster, namespace))).toMatchObject({
    code: 500,
    message: expect.stringContaining('certificate'),
  });
});
