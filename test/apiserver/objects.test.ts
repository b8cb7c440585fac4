import { type ConfigMap, ConfigMaps, Deployments, type KubeList, Leases, Nodes, Pods, Services } from '@coracle/api';
import { clusterTest } from '../support/index.ts';

const test = clusterTest({ without: ['controller-manager', 'scheduler'] });

const podSpec = { containers: [{ name: 'main', image: 'nginx:1.27' }] };
const labels = { app: 'web' };
const namesOf = ({ items }: KubeList<{ metadata: { name: string } }>) => items.map(({ metadata }) => metadata.name);

test.concurrent('a stale write conflicts, and one that changes nothing keeps its version', async ({
  client,
  namespace,
  expect,
}) => {
  const created = await client.create(ConfigMaps, { metadata: { namespace, name: 'a' }, data: { v: '1' } });
  expect(await client.update(ConfigMaps, created)).toEqual(created);
  await client.update(ConfigMaps, { ...created, data: { v: '2' } });
  await expect(client.update(ConfigMaps, created)).rejects.toMatchObject({ code: 409, reason: 'Conflict' });
  await expect(client.delete(ConfigMaps, { namespace, name: 'a', uid: 'another' })).rejects.toMatchObject({
    code: 409,
  });
  await expect(client.create(ConfigMaps, { metadata: { namespace, name: 'a' } })).rejects.toMatchObject({
    reason: 'AlreadyExists',
  });
});

test.concurrent('a hundred concurrent patches of one object all count', async ({ client, namespace, expect }) => {
  const { metadata } = await client.create(ConfigMaps, { metadata: { namespace, name: 'a' } });
  await Promise.all(
    Array.from({ length: 100 }, (_, index) => client.patch(ConfigMaps, metadata, { data: { [`key-${index}`]: 'x' } })),
  );
  expect(Object.keys((await client.get(ConfigMaps, metadata)).data ?? {})).toHaveLength(100);
});

test.concurrent('the generation follows the spec, and the status has its own door', async ({
  client,
  namespace,
  kubectl,
  expect,
}) => {
  const spec = { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: podSpec } };
  const { metadata } = await client.create(Deployments, {
    metadata: { namespace, name: 'web' },
    spec,
    status: { replicas: 9 },
  });
  const change = { spec: { replicas: 5 }, status: { replicas: 2 } };
  expect(await client.patch(Deployments, metadata, change, { subresource: 'status' })).toMatchObject({
    metadata: { generation: 1 },
    spec: { replicas: 1 },
    status: { replicas: 2 },
  });
  await client.patch(Deployments, metadata, { ...change, status: { replicas: 7 } });
  await kubectl('scale deployment/web --current-replicas=5 --replicas=3');
  expect(await client.get(Deployments, metadata)).toMatchObject({
    metadata: { generation: 3 },
    spec: { replicas: 3 },
    status: { replicas: 2 },
  });
});

test.concurrent('a dry run answers like the real thing and stores nothing', async ({ client, namespace, expect }) => {
  const metadata = { namespace, name: 'a' };
  const dryRun = { dryRun: true };
  const service = await client.create(Services, { metadata, spec: { ports: [{ port: 80 }] } }, dryRun);
  expect([service.spec.type, service.metadata.resourceVersion]).toEqual(['ClusterIP', undefined]);
  expect(await client.find(Services, metadata)).toBeUndefined();
  const created = await client.create(ConfigMaps, { metadata });
  expect((await client.patch(ConfigMaps, metadata, { data: { v: '1' } }, dryRun)).data).toEqual({ v: '1' });
  await client.delete(ConfigMaps, metadata, dryRun);
  expect(await client.get(ConfigMaps, metadata)).toEqual(created);
});

test.concurrent('an object stays until its last finalizer is gone', async ({ client, namespace, expect }) => {
  const { metadata } = await client.create(ConfigMaps, {
    metadata: { namespace, name: 'a', finalizers: ['example.com/hold'] },
  });
  await client.delete(ConfigMaps, metadata, { propagationPolicy: 'Foreground' });
  expect((await client.get(ConfigMaps, metadata)).metadata).toMatchObject({
    deletionTimestamp: expect.any(String),
    finalizers: ['example.com/hold', 'foregroundDeletion'],
  });
  await client.patch(ConfigMaps, metadata, { metadata: { finalizers: null } });
  expect(await client.find(ConfigMaps, metadata)).toBeUndefined();
});

test.concurrent('a pod on a node gets its grace, and goes when the node confirms', async ({
  client,
  namespace,
  expect,
}) => {
  await client.create(Nodes, { metadata: { name: namespace } });
  const { metadata } = await client.create(Pods, {
    metadata: { namespace, name: 'a' },
    spec: { ...podSpec, nodeName: namespace },
  });
  await client.delete(Pods, metadata);
  await client.patch(Pods, metadata, { status: { phase: 'Running' } }, { subresource: 'status' });
  expect((await client.get(Pods, metadata)).metadata.deletionGracePeriodSeconds).toBe(30);
  await client.delete(Pods, metadata, { gracePeriodSeconds: 0 });
  expect(await client.find(Pods, metadata)).toBeUndefined();
});

test.concurrent('every page shows the list as it was at the first', async ({ client, namespace, expect }) => {
  await Promise.all([...'abcde'].map((name) => client.create(ConfigMaps, { metadata: { namespace, name } })));
  const first = await client.list(ConfigMaps, { namespace, limit: 2 });
  await client.delete(ConfigMaps, { namespace, name: 'c' });
  await client.patch(ConfigMaps, { namespace, name: 'd' }, { data: { v: 'later' } });
  await client.create(ConfigMaps, { metadata: { namespace, name: 'f' } });
  const rest = await client.list(ConfigMaps, { namespace, limit: 3, continue: first.metadata.continue });
  expect([namesOf(first), first.metadata.remainingItemCount, namesOf(rest)]).toEqual([['a', 'b'], 3, ['c', 'd', 'e']]);
  expect([rest.metadata, rest.items[1]?.data]).toEqual([
    { resourceVersion: first.metadata.resourceVersion },
    undefined,
  ]);
  await expect(client.list(ConfigMaps, { namespace, continue: 'nonsense' })).rejects.toMatchObject({ code: 400 });
});

test.concurrent('a collection is deleted by selector', async ({ client, namespace, expect }) => {
  const create = (name: string) => client.create(ConfigMaps, { metadata: { namespace, name, labels } });
  await Promise.all(Array.from({ length: 70 }, (_, index) => create(`web-${index}`)));
  await client.create(ConfigMaps, { metadata: { namespace, name: 'kept' } });
  await client.deleteCollection(ConfigMaps, { namespace, labelSelector: 'app=web' });
  expect(namesOf(await client.list(ConfigMaps, { namespace }))).toEqual(['kept']);
});

test.concurrent('a long list comes whole, as metadata or as a table', async ({
  client,
  namespace,
  kubectl,
  expect,
}) => {
  const data = { v: 'x'.repeat(200_000) };
  await Promise.all([...'abc'].map((name) => client.create(ConfigMaps, { metadata: { namespace, name }, data })));
  const { items } = await client.list(ConfigMaps, { namespace });
  expect(items.map((item) => item.data)).toEqual([data, data, data]);
  const bare = await client.list(ConfigMaps, { namespace, metadataOnly: true });
  expect(bare.kind).toBe('PartialObjectMetadataList');
  expect(bare.items).toEqual(items.map((item): ConfigMap => ({ ...item, data: undefined })));
  expect(await kubectl('get configmaps --chunk-size=2')).toMatch(/^NAME +DATA +AGE\na +1 .*\nb +1 .*\nc +1 .*$/);
});

test.concurrent('a body over 3 MiB and an object over 1.5 MiB are refused', async ({ client, namespace, expect }) => {
  const lease = (bytes: number) =>
    client.create(Leases, { metadata: { namespace, name: 'a' }, spec: { holderIdentity: 'x'.repeat(bytes) } });
  await expect(lease(4_000_000)).rejects.toMatchObject({ code: 413, message: expect.stringContaining('3145728') });
  await expect(lease(1_600_000)).rejects.toMatchObject({ code: 413, message: expect.stringContaining('in storage') });
  expect((await lease(1_560_000)).spec?.holderIdentity).toHaveLength(1_560_000);
});

test.concurrent('a request that fits no route gets the code that says why', async ({ client, namespace, expect }) => {
  const base = `/api/v1/namespaces/${namespace}/configmaps`;
  const cases: [string, string, object | undefined, number][] = [
    ['GET', '/api/v1/nothing', undefined, 404],
    ['GET', `/api/v1/namespaces/${namespace}/nodes`, undefined, 404],
    ['GET', `${base}/a/constructor`, undefined, 404],
    ['GET', `${base}/a%2Fb`, undefined, 400],
    ['GET', `${base}?limit=many`, undefined, 400],
    ['GET', `${base}?fieldSelector=data.v%3D1`, undefined, 400],
    ['GET', `${base}?resourceVersionMatch=Exact`, undefined, 422],
    ['POST', `${base}/a`, {}, 405],
    ['DELETE', '/api/v1/configmaps', undefined, 405],
    ['POST', base, { kind: 'Secret', metadata: { name: 'a' } }, 400],
    ['POST', base, { metadata: { name: 'a', namespace: 'default' } }, 400],
    ['PUT', `${base}/a`, { metadata: { name: 'b' } }, 400],
  ];
  for (const [method, path, body, code] of cases) {
    await expect(client.request(method, path, { body }), `${method} ${path}`).rejects.toMatchObject({ code });
  }
});

test.concurrent('the server explains its health, and times each stage', async ({ kubectl, expect }) => {
  expect(await kubectl('get --raw /readyz?verbose')).toMatch(/\[\+\]etcd ok.*readyz check passed/s);
  const metrics = await kubectl('get --raw /metrics');
  for (const stage of ['authentication', 'authorization', 'admission', 'storage']) {
    expect(metrics).toContain(`apiserver_request_stage_duration_seconds_count{stage="${stage}"}`);
  }
});

test.concurrent('classic and aggregated discovery agree', async ({ client, expect }) => {
  type Aggregated = KubeList<{ metadata: { name: string }; versions: { resources: { resource: string }[] }[] }>;
  const accept = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList';
  const aggregated = await client.request<Aggregated>('GET', '/apis', { accept });
  const { groups } = await client.request<{ groups: { name: string }[] }>('GET', '/apis');
  expect(namesOf(aggregated)).toEqual(groups.map(({ name }) => name));
  const { resources } = await client.request<{ resources: object[] }>('GET', '/apis/apps/v1');
  expect(resources).toContainEqual(
    expect.objectContaining({ name: 'deployments/scale', group: 'autoscaling', kind: 'Scale' }),
  );
});
