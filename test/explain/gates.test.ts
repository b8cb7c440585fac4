// The steps that no manifest can break, and who may learn what from the journal.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  ConfigMaps,
  Deployments,
  Namespaces,
  Pods,
  Secrets,
  type Trace,
  ValidatingWebhookConfigurations,
} from '@coracle/api';
import { type Client, causeOf } from '@coracle/client';
import { clusterTest, eventually, suspend, TestCluster, until, usualEtcdTimeout } from '../support/index.ts';
import { askWhy, example } from './explain.fixture.ts';

const test = clusterTest({ simulatedNodes: 2 });

const pod = (namespace: string, name: string, container = {}) => ({
  metadata: { namespace, name },
  spec: { containers: [{ name: 'main', image: 'nginx:1.27', ...container }] },
});
const journal = (client: Client, namespace: string, path: string) =>
  client.request<Trace & { items: unknown[] }>('GET', `/apis/coracle.dev/v1/namespaces/${namespace}/${path}`);

test.concurrent('a bad token is explained to its holder, and its request to an administrator', async ({
  cluster,
  namespace,
  scratch,
  kubectl,
  expect,
}) => {
  const config = JSON.parse(await kubectl('config view --raw --flatten -o json'));
  config.users[0].user = { token: 'mistyped' };
  const kubeconfig = join(scratch, 'kubeconfig');
  writeFileSync(kubeconfig, JSON.stringify(config));
  expect(await askWhy(cluster, namespace, 'pod/web', kubeconfig)).toMatchObject({
    code: 1,
    step: 'authentication',
    reason: 'BadToken',
  });

  await cluster.kubectl(namespace, kubeconfig).attempt(`delete --raw /api/v1/namespaces/${namespace}/pods/web`);
  const answer = await askWhy(cluster, namespace, 'pod/web');
  expect(answer).toMatchObject({ code: 1, step: 'authentication' });
  expect(JSON.stringify(answer)).not.toContain('mistyped');
});

test.concurrent('an expired certificate is named with its date', async ({ cluster, scratch, kubectl, expect }) => {
  const { cert, key } = await cluster.local.pki.issue({
    authority: 'ca',
    user: 'dave',
    usages: ['client'],
    validDays: -0.001,
  });
  const config = JSON.parse(await kubectl('config view --raw --flatten -o json'));
  config.users[0].user = { 'client-certificate-data': btoa(cert), 'client-key-data': btoa(key) };
  const kubeconfig = join(scratch, 'kubeconfig');
  writeFileSync(kubeconfig, JSON.stringify(config));
  const message = expect.stringMatching(/CN=dave\) expired at \d{4}-/);
  expect(await askWhy(cluster, 'default', 'deploy/web', kubeconfig)).toMatchObject({
    code: 1,
    step: 'authentication',
    reason: 'CertificateExpired',
    message,
  });
});

test.concurrent('a refused user is given the smallest Role, and it is enough', async ({
  cluster,
  namespace,
  kubectl,
  expect,
}) => {
  const [alice, bob] = await Promise.all([cluster.user('alice'), cluster.user('bob')]);
  await expect(alice.client.create(Pods, pod(namespace, 'web'))).rejects.toMatchObject({ code: 403 });
  const message = expect.stringContaining('User "alice" cannot create resource "pods"');
  expect(await askWhy(cluster, namespace, 'pod/web')).toMatchObject({ code: 1, step: 'authorization', message });
  expect((await journal(bob.client, namespace, 'refusals')).items).toEqual([]);

  const own = await askWhy(cluster, namespace, 'pod/web', alice.kubeconfig);
  expect(own).toMatchObject({ step: 'authorization', message });
  // It takes an administrator to grant her that.
  for (const command of own.findings[0]?.commands ?? [])
    await kubectl(command.replace(`kubectl --kubeconfig ${alice.kubeconfig} `, ''));
  await alice.client.create(Pods, pod(namespace, 'web'));
  expect(await askWhy(cluster, namespace, 'pod/web', alice.kubeconfig)).toMatchObject({
    message: expect.stringContaining('cannot get'),
  });
  await eventually(async () =>
    expect(await askWhy(cluster, namespace, 'pod/web')).toMatchObject({ code: 0, notes: [] }),
  );
});

test.concurrent('the webhook or policy that refused a pod is named, though the pod never existed', async ({
  cluster,
  client,
  namespace,
  expect,
}) => {
  await client.patch(
    Namespaces,
    { name: namespace },
    { metadata: { labels: { 'pod-security.kubernetes.io/enforce': 'baseline' } } },
  );
  await expect(
    client.create(Pods, pod(namespace, 'root', { securityContext: { privileged: true } })),
  ).rejects.toThrow();
  expect(await askWhy(cluster, namespace, 'pod/root')).toMatchObject({
    code: 1,
    step: 'admission',
    reason: 'PodSecurity',
  });

  const webhook = {
    name: 'gone.example.com',
    clientConfig: { service: { namespace, name: 'gone' } },
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
    rules: [{ operations: ['CREATE'], apiGroups: [''], apiVersions: ['v1'], resources: ['pods'] }],
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
  };
  await client.create(ValidatingWebhookConfigurations, { metadata: { name: namespace }, webhooks: [webhook] });
  await expect(client.create(Pods, pod(namespace, 'web'))).rejects.toThrow();
  const message = expect.stringContaining('Refused by the webhook gone.example.com');
  expect(await askWhy(cluster, namespace, 'pod/web')).toMatchObject({ step: 'admission', reason: 'Webhook', message });
});

test.concurrent("a Secret's values are in no trace and no refusal", async ({ client, namespace, expect }) => {
  const metadata = { namespace, name: 'key' };
  await client.create(Secrets, { metadata, stringData: { password: 'hunter2' } });
  await client.patch(Secrets, metadata, { stringData: { password: 'hunter3' } });
  await expect(
    client.patch(Secrets, metadata, [{ op: 'test', path: '/data/password', value: 'hunter4' }]),
  ).rejects.toThrow();
  const [trace, refusals] = [
    await journal(client, namespace, 'traces/key?resource=secrets'),
    await journal(client, namespace, 'refusals'),
  ];
  expect([trace.changes, refusals.items]).toMatchObject([[{ kind: 'Secret', summary: 'changed' }], [{ name: 'key' }]]);
  expect(JSON.stringify([trace, refusals])).not.toMatch(/hunter|aHVudGVy/);
});

test.concurrent('a trace and a verdict show a reader only what they may read', async ({
  cluster,
  client,
  namespace,
  kubectl,
  expect,
}) => {
  const { client: carol, kubeconfig } = await cluster.user('carol');
  const path = 'traces/hello?resource=deployments.apps';
  await cluster.coracle(['apply', '-n', namespace, '-f', example('hello')]);
  await expect(journal(carol, namespace, path)).rejects.toMatchObject({ code: 403 });

  await kubectl('create role reader --verb=get,list --resource=deployments,pods');
  await kubectl('create rolebinding reader --role=reader --user=carol');
  const { changes, hasHidden } = await journal(carol, namespace, path);
  expect([hasHidden, new Set(changes.map(({ kind }) => kind))]).toEqual([true, new Set(['Deployment', 'Pod'])]);
  expect(changes[0]).toMatchObject({ writer: 'another user' });
  expect(changes[0]).not.toHaveProperty('request');

  await client.create(Pods, pod(namespace, 'big', { resources: { requests: { cpu: '4000' } } }));
  await until(async () => (await askWhy(cluster, namespace, 'pod/big')).findings[0]?.evidence?.[0]?.rows.length === 2);
  const answer = await askWhy(cluster, namespace, 'pod/big', kubeconfig);
  expect(answer).toMatchObject({ step: 'scheduling', unseen: [expect.stringMatching(/nodes.*you may not list them/)] });
  expect(JSON.stringify(answer)).not.toContain('simulated-');
  await expect(carol.request('POST', '/apis/coracle.dev/v1/placements', { body: { items: [] } })).rejects.toMatchObject(
    { code: 403 },
  );
  await expect(
    client.request('POST', '/apis/coracle.dev/v1/placements', { body: { items: [{}] } }),
  ).rejects.toMatchObject({ code: 400 });
});

test.concurrent("an operator's writes join the trace, which exports as linked OTLP spans", async ({
  cluster,
  client,
  namespace,
  expect,
}) => {
  const order = await client.create(ConfigMaps, { metadata: { namespace, name: 'order' } });
  await client.create(ConfigMaps, { metadata: { namespace, name: 'unrelated' } });
  await client.with({ cause: causeOf(order) }).create(ConfigMaps, { metadata: { namespace, name: 'receipt' } });
  const { resourceSpans } = JSON.parse(await cluster.coracle(['trace', 'configmap/order', '-n', namespace, '--otlp']));
  const [first, second, ...rest] = resourceSpans[0].scopeSpans[0].spans;
  expect(first).toMatchObject({ name: 'configmap/order: created', traceId: expect.stringMatching(/^[0-9a-f]{32}$/) });
  expect(second).toMatchObject({
    name: 'configmap/receipt: created',
    parentSpanId: first.spanId,
    startTimeUnixNano: first.endTimeUnixNano,
  });
  expect(rest).toEqual([]);
});

test.concurrent('a question that makes no sense exits with 2', async ({ cluster, expect }) => {
  for (const args of [
    'why',
    'why web',
    'why teapot/web',
    'why pod/nothing',
    'why -A',
    'why --all pod/a',
    'why --all -n nowhere',
    'why --all -A -n a',
    'why --all -l =',
  ]) {
    expect(await cluster.coracle.attempt(args)).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining('error'),
    });
  }
});

test.concurrent('a missing controller manager, and then a silent etcd, are named', async ({ expect }) => {
  await using cluster = await TestCluster.start({
    without: ['controller-manager'],
    flags: { apiserver: [usualEtcdTimeout] },
  });
  await cluster.coracle.attempt(['apply', '--timeout=0', '-f', example('hello')]);
  expect(await askWhy(cluster, 'default', 'deploy/hello')).toMatchObject({
    code: 1,
    step: 'controllers',
    reason: 'NoControllerManager',
  });

  const etcd = cluster.pid('etcd');
  await suspend(etcd);
  try {
    await expect(cluster.client.delete(Deployments, { namespace: 'default', name: 'hello' })).rejects.toThrow();
    expect(await askWhy(cluster, 'default', 'deploy/hello')).toMatchObject({
      code: 1,
      step: 'storage',
      reason: 'StorageUnavailable',
    });
  } finally {
    process.kill(etcd, 'SIGCONT');
  }
});
