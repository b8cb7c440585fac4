import { ConfigMaps, EndpointSlices, isAlreadyExists, Services } from '@coracle/api';
import { Client } from '@coracle/client';
import { expect, onTestFinished } from 'vitest';
import { clusterTest, eventually, suspend, type TestCluster, usualEtcdTimeout } from '../support/index.ts';

const test = clusterTest({
  replicas: 3,
  without: ['controller-manager', 'scheduler'],
  flags: { apiserver: [usualEtcdTimeout] },
});

/** A client for each API server, which does not fail over. */
function clientsOf(cluster: TestCluster): Client[] {
  const clients = cluster.local
    .urls('apiserver')
    .map((url) => Client.fromConnection({ ...cluster.client.connection, servers: [url] }));
  onTestFinished(async () => void (await Promise.all(clients.map((client) => client.close()))));
  return clients;
}

async function pause(cluster: TestCluster, ...names: string[]): Promise<() => void> {
  const pids = names.map((name) => cluster.pid(name));
  const resume = () => {
    for (const pid of pids) process.kill(pid, 'SIGCONT');
  };
  onTestFinished(resume);
  await suspend(...pids);
  return resume;
}

async function listedPorts(client: Client): Promise<unknown[]> {
  const labelSelector = 'kubernetes.io/service-name=kubernetes';
  const { items } = await client.list(EndpointSlices, { namespace: 'default', labelSelector });
  return items.map(({ ports }) => ports?.[0]?.port).sort();
}

test('what one server acknowledges, the others show at once and under the same version', async ({
  cluster,
  namespace,
}) => {
  const clients = clientsOf(cluster);
  for (const [index, writer] of [...clients, ...clients].entries()) {
    const written = await writer.apply(ConfigMaps, { metadata: { namespace, name: 'a' }, data: { v: String(index) } });
    expect(await Promise.all(clients.map((reader) => reader.get(ConfigMaps, written.metadata)))).toEqual(
      clients.map(() => written),
    );
  }
});

test('servers that hand out addresses together never give one twice', async ({ cluster, namespace }) => {
  const create = (client: Client, nodePort?: number) =>
    client.create(Services, {
      metadata: { namespace, generateName: 's' },
      spec: { type: 'NodePort', ports: [{ port: 80, nodePort }] },
    });
  const clients = clientsOf(cluster);
  const outcomes = await Promise.allSettled(clients.map((client) => create(client, 30_001)));
  expect(outcomes.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected', 'rejected']);
  const services = await Promise.all(clients.flatMap((client) => Array.from({ length: 20 }, () => create(client))));
  expect(new Set(services.flatMap(({ spec }) => [spec.clusterIP, spec.ports?.[0]?.nodePort])).size).toBe(120);
});

test('the kubernetes Service lists the live servers', async ({ cluster }) => {
  const ports = [1, 2, 3].map((replica) => cluster.local.port(`apiserver/${replica}`));
  const [first = cluster.client] = clientsOf(cluster);
  await eventually(async () => expect(await listedPorts(first)).toEqual(ports.toSorted()));
  const resume = await pause(cluster, 'apiserver/3');
  await eventually(async () => expect(await listedPorts(first)).toEqual(ports.slice(0, 2).sort()));
  resume();
  await eventually(async () => expect(await listedPorts(first)).toEqual(ports.toSorted()));
});

test('writes and watches go on when the etcd member in use hangs', async ({ cluster, client, namespace }) => {
  const [first = client] = clientsOf(cluster);
  const { resourceVersion } = (await first.list(ConfigMaps, { namespace })).metadata;
  const event = first.watch(ConfigMaps, { namespace, resourceVersion }).next();
  await pause(cluster, 'etcd/1');
  await eventually(() =>
    first.create(ConfigMaps, { metadata: { namespace, name: 'a' } }).catch((error) => {
      if (!isAlreadyExists(error)) throw error;
    }),
  );
  expect((await event).value).toMatchObject({ type: 'ADDED', object: { metadata: { name: 'a' } } });
});

test.for([1, 2, 3])(
  'with etcd member %i hanging, a server loses at most one write',
  async (member, { cluster, namespace }) => {
    const clients = clientsOf(cluster);
    const write = (client: Client) => client.create(ConfigMaps, { metadata: { namespace, generateName: 'a' } });
    await eventually(() => Promise.all(clients.map(write)));
    await pause(cluster, `etcd/${member}`);
    const lostAndThenServed = async (client: Client) => {
      await write(client).catch((error) => expect(error.code).toBeOneOf([503, 504]));
      await eventually(() => client.list(ConfigMaps, { namespace }));
      return write(client);
    };
    await Promise.all(clients.map(lostAndThenServed));
  },
);

test('without a quorum, only reads that may be stale are answered', async ({ cluster, client }) => {
  const [first = client] = clientsOf(cluster);
  const resume = await pause(cluster, 'etcd/2', 'etcd/3');
  const namespace = 'default';
  const refusal = { code: expect.toBeOneOf([503, 504]), message: expect.stringContaining('etcd') };
  await expect(first.create(ConfigMaps, { metadata: { namespace, name: 'a' } })).rejects.toMatchObject(refusal);
  await expect(first.list(Services, { namespace })).rejects.toMatchObject(refusal);
  expect((await first.list(Services, { namespace, resourceVersion: '0' })).items).toHaveLength(1);
  resume();
  await eventually(() => first.list(Services, { namespace }));
});
