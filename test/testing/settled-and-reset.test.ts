import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import {
  ClusterRoleBindings,
  ConfigMaps,
  CustomResourceDefinitions,
  Deployments,
  EndpointSlices,
  Events,
  type KubeObject,
  Leases,
  Namespaces,
  Nodes,
  Pods,
  type Resource,
  ResourceQuotas,
  Services,
  TESTING_PATHS,
  ValidatingWebhookConfigurations,
} from '@coracle/api';
import { Client, discover, onChange, runController } from '@coracle/client';
import { DataFolder } from '@coracle/cluster';
import { NotSettledError, startCluster, type TestCluster } from '@coracle/cluster/testing';
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from 'vitest';
import { findProcess } from '../../packages/cluster/src/parts/supervisor/supervisor.ts';

const namespace = 'default';
const kindOf = (kind: string): Resource => {
  return { apiVersion: 'example.com/v1', kind, plural: `${kind.toLowerCase()}s`, namespaced: true };
};
const [Oars, Sails] = [kindOf('Oar'), kindOf('Sail')];
const definitionOf = ({ kind, plural }: Resource) => ({
  metadata: { name: `${plural}.example.com` },
  spec: {
    group: 'example.com',
    scope: 'Namespaced',
    names: { kind, plural },
    versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }],
  },
});
const deployment = (name: string, replicas: number, space = namespace) => ({
  metadata: { namespace: space, name },
  spec: {
    replicas,
    selector: { matchLabels: { app: name } },
    template: { metadata: { labels: { app: name } }, spec: { containers: [{ name: 'main', image: 'web:1' }] } },
  },
});
const service = {
  metadata: { namespace, name: 'web' },
  spec: { type: 'NodePort', selector: { app: 'web' }, ports: [{ port: 80, nodePort: 30_080 }] },
};

let cluster: TestCluster;
let client: Client;
beforeAll(async () => {
  cluster = await startCluster({
    simulatedNodes: 2,
    flags: { 'controller-manager': ['--node-monitor-grace-period=1h'] },
    crds: [definitionOf(Oars)],
  });
  client = cluster.client.with({ quiet: true });
});
afterEach(() => cluster.reset());
afterAll(() => cluster?.stop());

/** Every object, without what heartbeats change. */
async function everything(): Promise<Record<string, unknown>> {
  const kinds = (await discover(client)).resources.filter(({ verbs }) => verbs.includes('watch'));
  const lists = await Promise.all(kinds.map((kind) => client.list(kind)));
  const comparable = ({ metadata: { resourceVersion, managedFields, ...metadata }, ...rest }: KubeObject) =>
    JSON.parse(
      JSON.stringify({ metadata, ...rest }, (key, value) => (/^(renew|lastHeartbeat)Time$/.test(key) ? 0 : value)),
    );
  const objects = lists.flatMap(({ items }) => items);
  return Object.fromEntries(
    objects.map((each) => [`${each.kind} ${each.metadata.namespace}/${each.metadata.name}`, comparable(each)]),
  );
}

test('once it has settled, pods are Ready, have their endpoints and Events, and a deleted owner leaves nothing', async () => {
  await client.create(Deployments, deployment('web', 5));
  await client.create(Services, service);
  await cluster.settled();
  expect((await client.get(Deployments, service.metadata)).status).toMatchObject({ availableReplicas: 5 });
  const slices = await client.list(EndpointSlices, { namespace, labelSelector: 'kubernetes.io/service-name=web' });
  expect(slices.items.flatMap(({ endpoints }) => endpoints).filter((each) => each?.conditions?.ready)).toHaveLength(5);
  expect((await client.list(Events, { namespace, fieldSelector: 'reason=Started' })).items).toHaveLength(5);

  await client.delete(Deployments, service.metadata);
  await cluster.settled();
  expect((await client.list(Pods, { namespace })).items).toEqual([]);
});

test('work that keeps failing is at rest, and is tried again as soon as something has changed', async () => {
  const quota = { metadata: { namespace, name: 'few' }, spec: { hard: { pods: '1' } } };
  const status = async () => (await client.get(Deployments, service.metadata)).status;
  await client.create(ResourceQuotas, quota);
  await client.create(Deployments, deployment('web', 3));
  // Each round is one more failure, and doubles the back-off.
  for (let round = 0; round < 12; round++) {
    await client.create(ConfigMaps, { metadata: { namespace, generateName: 'noise-' } });
    await cluster.settled();
  }
  expect(await status()).toMatchObject({ readyReplicas: 1 });
  await client.delete(ResourceQuotas, quota.metadata);
  await cluster.settled();
  expect(await status()).toMatchObject({ readyReplicas: 3 });
});

test('a component that is frozen is waited for, however quiet the cluster is', async () => {
  const pid = findProcess(new DataFolder(cluster.dir), 'scheduler')?.pid ?? Number.NaN;
  process.kill(pid, 'SIGSTOP');
  onTestFinished(() => void process.kill(pid, 'SIGCONT'));
  await client.create(Deployments, deployment('web', 1));
  const ready = cluster.settled().then(() => client.get(Deployments, service.metadata));
  await expect.poll(async () => (await client.list(Pods, { namespace })).items, { timeout: 60_000 }).toHaveLength(1);
  await everything();
  process.kill(pid, 'SIGCONT');
  expect((await ready).status).toMatchObject({ readyReplicas: 1 });
});

test("it waits for the test's own controller, and names it if that does not finish", async () => {
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const environment = cluster.environment(stop);
  const gate = new AbortController();
  void runController(environment, {
    name: 'rower',
    triggers: [onChange(environment.informers.of(Oars))],
    async reconcile(_key, turn) {
      if (!gate.signal.aborted) await once(gate.signal, 'abort');
      await turn.client.apply(Deployments, deployment('rowed', 1));
    },
  });
  await client.create(Oars, { metadata: { namespace, name: 'left' } });
  const busy = () => cluster.settled({ timeoutMs: 0 }).catch((error) => error instanceof NotSettledError && error.busy);
  await expect.poll(busy, { timeout: 60_000 }).toContain('this process: rower has work for "default/left"');
  gate.abort();
  await cluster.settled();
  expect((await client.get(Deployments, { namespace, name: 'rowed' })).status).toMatchObject({ readyReplicas: 1 });
  stop.abort();
});

test('a reset undoes whatever a test left, and informers follow', async () => {
  const before = await everything();
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const { informers } = cluster.environment(stop);
  const followed = [Oars, Pods, Nodes, Namespaces].map((resource: Resource) => informers.of(resource));
  const held = { finalizers: ['example.com/never'] };

  await client.create(Namespaces, { metadata: { name: 'doomed' } });
  await client.create(CustomResourceDefinitions, definitionOf(Sails));
  await client.create(Sails, { metadata: { namespace: 'doomed', name: 'main', ...held } });
  await client.create(Oars, { metadata: { namespace, name: 'left', ...held } });
  await client.create(Deployments, deployment('web', 3));
  const { clusterIP } = (await client.create(Services, service)).spec;
  await cluster.settled();
  await client.delete(Namespaces, { name: 'doomed' });
  await client.delete(CustomResourceDefinitions, definitionOf(Oars).metadata);
  await client.patch(Nodes, { name: 'simulated-1' }, { spec: { unschedulable: true } });
  await client.delete(Nodes, { name: 'simulated-2' });
  await client.delete(Leases, { namespace: 'kube-system', name: 'kube-scheduler' });
  await client.delete(ConfigMaps, { namespace, name: 'kube-root-ca.crt' });
  await client.delete(Services, { namespace: 'kube-system', name: 'kube-dns' });
  await client.deleteCollection(ClusterRoleBindings, {});
  const webhook = {
    name: 'dead.example.com',
    clientConfig: { url: 'https://127.0.0.1:1/' },
    rules: [{ apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources: ['pods', 'namespaces', 'oars'] }],
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
  };
  await client.create(ValidatingWebhookConfigurations, { metadata: { name: 'dead' }, webhooks: [webhook] });

  await cluster.reset();
  expect(await everything()).toEqual(before);
  expect(followed.map(({ size }) => size)).toEqual([0, 0, 2, 4]);

  await client.create(CustomResourceDefinitions, definitionOf(Sails));
  await client.create(Services, { ...service, spec: { ...service.spec, clusterIP } });
  await client.create(Deployments, deployment('web', 2));
  await cluster.settled();
  const { items } = await client.list(Pods, { namespace });
  expect(items.map(({ spec, status }) => `${spec.nodeName} ${status.phase}`).sort()).toEqual([
    'simulated-1 Running',
    'simulated-2 Running',
  ]);
});

test('no write lands after a reset, of controllers in full flight or of a request that waits for a webhook', async () => {
  const before = await everything();
  const silent = createServer().listen(0, '127.0.0.1');
  await once(silent, 'listening');
  onTestFinished(() => void silent.close());
  const webhook = {
    name: 'silent.example.com',
    clientConfig: { url: `https://127.0.0.1:${(silent.address() as AddressInfo).port}/` },
    rules: [{ apiGroups: ['example.com'], apiVersions: ['*'], operations: ['CREATE'], resources: ['oars'] }],
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    failurePolicy: 'Ignore',
    timeoutSeconds: 30,
  };
  await client.create(ValidatingWebhookConfigurations, { metadata: { name: 'silent' }, webhooks: [webhook] });
  const late = client.create(Oars, { metadata: { namespace, name: 'late' } }).catch((error) => error);
  const [socket] = await once(silent, 'connection');
  await client.create(Deployments, deployment('web', 50));
  await cluster.reset();
  socket.destroy();
  await late;
  await cluster.settled();
  expect(await everything()).toEqual(before);
});

test('only the administrator can reset', async () => {
  const subjects = [{ kind: 'User', name: 'mallory' }];
  const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'cluster-admin' };
  await client.create(ClusterRoleBindings, { metadata: { name: 'mallory' }, subjects, roleRef });
  const other = Client.fromConnection({ ...client.connection, impersonate: { user: 'mallory' } });
  onTestFinished(() => other.close());
  await expect(other.request('POST', TESTING_PATHS.restore)).rejects.toThrow('only the group system:masters');
});
