import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import {
  type ConfigMap,
  ConfigMaps,
  Deployments,
  Events,
  findCondition,
  isPodReady,
  Jobs,
  Nodes,
  Pods,
  ResourceQuotas,
  Secrets,
  SIMULATE_ANNOTATION,
} from '@coracle/api';
import { type AdmissionRequest, admissionWebhook, type Client } from '@coracle/client';
import { startCluster } from '@coracle/cluster/testing';
import { clusterTest } from '@coracle/cluster/vitest';
import { afterAll, describe, expect, test as plainTest, vi } from 'vitest';
import { until } from '../support/index.ts';

const namespace = 'default';
const web = { namespace, name: 'web' };
const guarded = { matchLabels: { guarded: 'true' } };

const test = clusterTest({
  simulatedNodes: 2,
  flags: {
    apiserver: ['--replica-toleration-seconds=0'],
    // So long that no test sees a back-off end, however slow the machine is.
    nodeagent: ['--crash-back-off=5m'],
    'controller-manager': ['--job-back-off=0', '--node-monitor-grace-period=1h'],
  },
  webhooks: [
    {
      resources: [ConfigMaps],
      objectSelector: guarded,
      mutate({ object }: AdmissionRequest<ConfigMap>) {
        if (object) object.data = { colour: 'blue', ...object.data };
      },
      validate: ({ object }) => (object.data.colour === 'red' ? { deny: 'not red' } : {}),
    },
    {
      kind: 'ValidatingWebhookConfiguration',
      metadata: { name: 'own' },
      webhooks: [
        {
          name: 'own.example.com',
          clientConfig: { service: { namespace: 'system', name: 'webhook', path: '/check' } },
          rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['secrets'] }],
          admissionReviewVersions: ['v1'],
          sideEffects: 'None',
          timeoutSeconds: 30,
        },
      ],
    },
  ],
});

const annotations = (text?: string) => (text ? { [SIMULATE_ANNOTATION]: text } : undefined);
const containers = [{ name: 'main', image: 'web:1' }];
const createPod = (client: Client, text?: string, spec = {}) =>
  client.create(Pods, { metadata: { ...web, annotations: annotations(text) }, spec: { containers, ...spec } });
const createDeployment = (client: Client, replicas: number, text?: string) => {
  const labels = { app: 'web' };
  const template = { metadata: { labels, annotations: annotations(text) }, spec: { containers } };
  return client.create(Deployments, { metadata: web, spec: { replicas, selector: { matchLabels: labels }, template } });
};
const listPods = async (client: Client) => (await client.list(Pods, { namespace })).items;
const mainStatus = async (client: Client) => (await listPods(client))[0]?.status.containerStatuses?.[0];
const warnings = async (client: Client) =>
  (await client.list(Events, { fieldSelector: 'type=Warning' })).items.map((each) => `${each.reason}: ${each.message}`);

describe('a simulated pod', () => {
  test('crashes as its template says, backs off, and recovers when the annotation goes', async ({
    cluster,
    client,
  }) => {
    await createDeployment(client, 1, 'exit=3');
    await cluster.settled();
    expect(await mainStatus(client)).toMatchObject({
      restartCount: 1,
      state: { waiting: { reason: 'CrashLoopBackOff' } },
      lastState: { terminated: { exitCode: 3, reason: 'Error' } },
    });
    expect(await warnings(client)).toEqual([expect.stringContaining('BackOff: Back-off restarting failed container')]);

    for (const { metadata } of await listPods(client)) await cluster.simulatePod(metadata, {});
    expect(await mainStatus(client)).toMatchObject({ restartCount: 2, ready: true });
  });

  test('runs out of memory once, turns unready and comes back, all while it runs', async ({ cluster, client }) => {
    await createPod(client);
    await cluster.settled();
    await cluster.simulatePod(web, { outOfMemory: true, times: 1 });
    const lastState = { terminated: { exitCode: 137, reason: 'OOMKilled' } };
    expect(await mainStatus(client)).toMatchObject({ restartCount: 1, ready: true, lastState });

    await cluster.simulatePod(web, { unready: true });
    expect(await mainStatus(client)).toMatchObject({ restartCount: 1, ready: false, state: { running: {} } });
    expect(await warnings(client)).toEqual([expect.stringContaining('Unhealthy: Readiness probe failed')]);
    await cluster.simulatePod(web, {});
    expect(isPodReady(await client.get(Pods, web))).toBe(true);
  });

  test('fails to pull only the image that a rule names, so a rollout stalls', async ({ cluster, client }) => {
    await cluster.simulatePods({ image: 'web:2' }, { pullError: true });
    await createDeployment(client, 1);
    await cluster.settled();
    await client.patch(Deployments, web, {
      spec: { template: { spec: { containers: [{ name: 'main', image: 'web:2' }] } } },
    });
    await cluster.settled();
    const states = (await listPods(client)).map(({ status }) => status.containerStatuses?.[0]?.state.waiting?.reason);
    expect(states.sort()).toEqual([expect.stringMatching(/^(ErrImagePull|ImagePullBackOff)$/), undefined]);
    expect(await warnings(client)).toContainEqual(expect.stringContaining('Failed: Failed to pull image "web:2"'));

    await cluster.simulatePods({ image: 'web:2' }, {});
    expect((await listPods(client)).map((pod) => [pod.spec.containers[0]?.image, isPodReady(pod)])).toEqual([
      ['web:2', true],
    ]);
  });

  test('starts slowly, which settled() does not wait for, and exits later by itself', async ({ cluster, client }) => {
    await createPod(client, 'slow-start=1h');
    await cluster.settled();
    expect(await mainStatus(client)).toMatchObject({ started: false, ready: false, state: { running: {} } });
    await cluster.simulatePod(web, { slowStartMs: 50, exitCode: 7, afterMs: 200, times: 1 });
    await until(async () => (await mainStatus(client))?.lastState.terminated?.exitCode === 7);
    await until(async () => (await mainStatus(client))?.ready);
  });

  test('fails in the init container that is named', async ({ cluster, client }) => {
    await createPod(client, 'prepare: exit=2', {
      restartPolicy: 'Never',
      initContainers: [{ name: 'prepare', image: 'a:1' }],
    });
    await cluster.settled();
    const initContainerStatuses = [{ state: { terminated: { exitCode: 2 } } }];
    expect((await client.get(Pods, web)).status).toMatchObject({ phase: 'Failed', initContainerStatuses });
  });

  test('runs as usual with a wrong annotation, and an Event says why; a wrong call throws', async ({
    cluster,
    client,
  }) => {
    await createPod(client, 'mian: oom');
    await client.patch(Nodes, { name: 'simulated-1' }, { metadata: { annotations: annotations('down') } });
    await cluster.settled();
    expect(await mainStatus(client)).toMatchObject({ ready: true });
    expect((await warnings(client)).sort()).toEqual([
      expect.stringMatching(/^InvalidSimulation: .* a node can only be "unreachable"$/),
      expect.stringMatching(/^InvalidSimulation: .* has no container "mian", only main$/),
    ]);
    await expect(cluster.simulatePod(web, { exitCode: 300 })).rejects.toThrow('from 0 to 255');
    await expect(cluster.simulatePods({ labelSelector: 'a in' }, {})).rejects.toThrow('Cannot simulate those pods');
    await expect(cluster.disconnectNode('node-1')).rejects.toThrow('node-1 is not a simulated node');
  });
});

test('a Job fails once it has used up its limit', async ({ cluster, client }) => {
  await cluster.failJob(web, 9);
  const template = { spec: { containers, restartPolicy: 'Never' } };
  await client.create(Jobs, { metadata: web, spec: { backoffLimit: 2, template } });
  await cluster.settled();
  const { status } = await client.get(Jobs, web);
  expect([status.failed, findCondition(status.conditions, 'Failed')?.reason]).toEqual([3, 'BackoffLimitExceeded']);
  expect(await mainStatus(client)).toMatchObject({ state: { terminated: { exitCode: 9 } } });
});

test('a node goes away at once, loses its replicas, and comes back with its other pods', async ({
  cluster,
  client,
}) => {
  const name = 'simulated-1';
  const readiness = async () => findCondition((await client.get(Nodes, { name })).status.conditions, 'Ready')?.status;
  const places = async () =>
    (await listPods(client)).map((pod) => `${pod.spec.nodeName} ${isPodReady(pod) ? 'ready' : 'unready'}`).sort();
  await createDeployment(client, 2);
  await cluster.settled();
  await createPod(client, undefined, { nodeName: name });
  await cluster.settled();

  await cluster.disconnectNode(name);
  expect(await readiness()).toBe('Unknown');
  expect(await places()).toEqual([
    'simulated-1 unready',
    'simulated-1 unready',
    'simulated-2 ready',
    'simulated-2 ready',
  ]);

  await cluster.reconnectNode(name);
  expect(await readiness()).toBe('True');
  expect(await places()).toEqual(['simulated-1 ready', 'simulated-2 ready', 'simulated-2 ready']);
  expect((await client.get(Pods, web)).status.containerStatuses).toMatchObject([{ restartCount: 0 }]);

  await cluster.disconnectNode(name);
  await cluster.reset();
  await createPod(client, undefined, { nodeName: name });
  await cluster.settled();
  expect([await readiness(), ...(await places())]).toEqual(['True', 'simulated-1 ready']);
});

describe('webhooks', () => {
  test("a handler in the test's process changes and refuses objects", async ({ client }) => {
    const metadata = { ...web, labels: guarded.matchLabels };
    await expect(client.create(ConfigMaps, { metadata, data: { colour: 'red' } })).rejects.toThrow('not red');
    expect((await client.create(ConfigMaps, { metadata })).data).toEqual({ colour: 'blue' });
  });

  test("a configuration that names a Service leads to the test's own server", async ({
    cluster,
    client,
    onTestFinished,
  }) => {
    const { certDir, host, port } = cluster.webhookServer;
    const [cert, key] = ['tls.crt', 'tls.key'].map((file) => readFileSync(join(certDir, file)));
    const server = createServer({ cert, key }, (request, response) =>
      admissionWebhook(() => ({ deny: `no, says ${request.url?.split('?')[0]}` }))(request, response),
    );
    onTestFinished(() => server.close().closeAllConnections());
    await once(server.listen(port, host), 'listening');
    await expect(client.create(Secrets, { metadata: web })).rejects.toThrow('no, says /check');
  });
});

describe('a test that fails', () => {
  let printed = '';
  afterAll(() => {
    vi.restoreAllMocks();
    expect(printed).toMatch(/coracle why --all -A:.*deployment\/web.*controller-manager: .*exceeded quota/is);
  });

  test.fails("prints what is stuck, and the components' errors", async ({ cluster, client }) => {
    vi.spyOn(console, 'error').mockImplementation((text) => {
      printed += text;
    });
    const quota = { metadata: web, spec: { hard: { pods: '0' } } };
    await client.create(ResourceQuotas, quota);
    await cluster.settled();
    await createDeployment(client, 1);
    await cluster.settled();
    expect(await listPods(client)).toHaveLength(1);
  });
});

plainTest('wrong options are refused before anything starts', async () => {
  await expect(startCluster({ flags: { api: [] } as object })).rejects.toThrow('"api", which is not one of etcd');
  await expect(startCluster({ webhooks: [{ resources: [Pods] }] })).rejects.toThrow('webhooks[0] needs');
});
