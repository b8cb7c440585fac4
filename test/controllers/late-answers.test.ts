// The controllers run in this process, so that a test can choose when the API server's answers reach them.
import {
  ConfigMaps,
  controllerReference,
  Jobs,
  Leases,
  microTimestamp,
  Nodes,
  Pods,
  ServiceAccounts,
} from '@coracle/api';
import { Client, ConnectionError, createEnvironment, pause } from '@coracle/client';
import { onTestFinished, vi } from 'vitest';
import { controllerSelection } from '../../packages/controller-manager/src/controllers.ts';
import { startControllers } from '../../packages/controller-manager/src/main.ts';
import { defineWidgets } from '../schema/widgets.fixture.ts';
import { clusterTest, eventually, type TestCluster, until } from '../support/index.ts';
import { podTemplate } from './workloads.fixture.ts';

const test = clusterTest({ without: ['scheduler', 'controller-manager'] });

/** `beforeAnswer` runs when the API server has answered one of the controller's reads, and holds that answer back. */
async function run(cluster: TestCluster, controller: string, beforeAnswer: (path: string) => Promise<void>) {
  const client = await Client.fromKubeconfig({ kubeconfig: cluster.kubeconfig, quiet: true });
  const { request } = Client.prototype;
  const spy = vi.spyOn(Client.prototype, 'request').mockImplementation(async function (this: Client, ...call) {
    const [method, path] = call;
    const answer = await request.apply(this, call);
    if (this.connection === client.connection && method === 'GET') await beforeAnswer(path);
    return answer;
  });
  const stop = new AbortController();
  onTestFinished(() => {
    stop.abort();
    spy.mockRestore();
    return client.close();
  });
  const environment = createEnvironment(client, { signal: stop.signal });
  startControllers(environment, { nodeMonitorGracePeriod: 1000 }, controllerSelection.parse(controller));
}

test('a node that renews its Lease as soon as the API server answers again stays Ready', async ({
  cluster,
  client,
  expect,
}) => {
  const metadata = { namespace: 'kube-node-lease', name: 'a' };
  const renew = () => client.apply(Leases, { metadata, spec: { renewTime: microTimestamp() } });
  const status = { conditions: [{ type: 'Ready', status: 'True' }] };
  await client.create(Nodes, { metadata: { name: 'a' }, status });
  await renew();
  let outages = 0;
  await run(cluster, 'nodelifecycle', async (path) => {
    if (!path.endsWith('/leases/a')) return;
    await renew();
    outages++;
  });

  const readiness = async () => (await client.get(Nodes, { name: 'a' })).status.conditions[0].status;
  await until(async () => outages >= 3 || (await readiness()) !== 'True');
  expect(await readiness()).toBe('True');
});

test.for(['/v1', '/v1/widgets'])(
  'orphaning spares a dependent whose kind is new, while %s of its group is unanswered',
  async (slowPath, { cluster, client, namespace, expect }) => {
    const gone = ({ metadata }) => until(async () => !(await client.find(ConfigMaps, metadata)));
    let isHolding = false;
    let release: () => void;
    const released = new Promise<void>((resolve) => {
      release = resolve;
    });
    await run(cluster, 'garbagecollector', async (path) => {
      if (path !== `/apis/${namespace}.example.com${slowPath}`) return;
      isHolding = true;
      await released;
    });
    const orphan = ({ metadata }) => client.delete(ConfigMaps, metadata, { propagationPolicy: 'Orphan' });
    // Once this one has gone, the collector is at work.
    const first = await client.create(ConfigMaps, { metadata: { namespace, name: 'first' } });
    await orphan(first);
    await gone(first);

    const schema = { openAPIV3Schema: { type: 'object' } };
    const { Widgets } = await defineWidgets(client, namespace, [{ name: 'v1', served: true, storage: true, schema }]);
    await until(() => isHolding);
    const owner = await client.create(ConfigMaps, { metadata: { namespace, name: 'owner' } });
    const metadata = { namespace, name: 'kept', ownerReferences: [controllerReference(owner)] };
    await eventually(() => client.create(Widgets, { metadata }));
    await orphan(owner);
    // The pause only gives a collector that does not wait the time to show it.
    await pause(500);
    release();

    await gone(owner);
    expect((await client.get(Widgets, metadata)).metadata.ownerReferences).toBeUndefined();
  },
);

test('a Job gets no extra pod from a frozen API server that wakes up', async ({
  cluster,
  client,
  namespace,
  expect,
}) => {
  const { create } = Client.prototype;
  let wakeUp: () => Promise<unknown>;
  const spy = vi.spyOn(Client.prototype, 'create').mockImplementation(function (this: Client, ...call) {
    if (call[0] !== Pods || wakeUp) return create.apply(this, call);
    wakeUp = () => client.create(Pods, call[1]);
    return Promise.reject(new ConnectionError('https://frozen.invalid', 'it hangs, and another is ready'));
  });
  onTestFinished(() => spy.mockRestore());
  await client.apply(ServiceAccounts, { metadata: { namespace, name: 'default' } });
  await run(cluster, 'job', async () => {});
  const template = podTemplate('once', { restartPolicy: 'Never' });
  await client.create(Jobs, { metadata: { namespace, name: 'once' }, spec: { template } });

  await until(async () => (await client.list(Pods, { namespace })).items.length > 0);
  await expect(wakeUp()).rejects.toMatchObject({ reason: 'AlreadyExists' });
});
