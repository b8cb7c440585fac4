import {
  ClusterRoles,
  ConfigMaps,
  CustomResourceDefinitions,
  controllerReference,
  Deployments,
  Events,
  findCondition,
  type KubeObject,
  Namespaces,
  Nodes,
  Pods,
  ReplicaSets,
  type Resource,
  ResourceQuotas,
  Secrets,
  ServiceAccounts,
} from '@coracle/api';
import type { Client } from '@coracle/client';
import { clusterTest, eventually, until } from '../support/index.ts';
import { names, podsOf, podTemplate, workload } from './workloads.fixture.ts';

const test = clusterTest({
  without: ['scheduler'],
  flags: { 'controller-manager': ['--event-ttl=2s', '--terminated-pod-gc-threshold=1'] },
});

const gone = (client: Client, resource: Resource, { metadata }: KubeObject) =>
  until(async () => !(await client.find(resource, metadata)));

function ownedBy(client: Client, namespace: string, name: string, owners: KubeObject[], finalizers?: string[]) {
  const ownerReferences = owners.map((owner) => ({ ...controllerReference(owner), controller: false }));
  return client.create(ConfigMaps, { metadata: { namespace, name, ownerReferences, finalizers } });
}

async function defineWidgets(client: Client, group: string): Promise<Resource> {
  const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }];
  const spec = { group, scope: 'Namespaced', names: { kind: 'Widget', plural: 'widgets' }, versions };
  await client.create(CustomResourceDefinitions, { metadata: { name: `widgets.${group}` }, spec });
  const widgets = { apiVersion: `${group}/v1`, kind: 'Widget', plural: 'widgets', namespaced: true };
  await eventually(() => client.list(widgets));
  return widgets;
}

test.concurrent('an object goes with its last owner, and at once if its owner never existed', async ({
  client,
  namespace,
}) => {
  const [first, second] = [
    await ownedBy(client, namespace, 'first', []),
    await ownedBy(client, namespace, 'second', []),
  ];
  const shared = await ownedBy(client, namespace, 'shared', [first, second]);
  await gone(
    client,
    ConfigMaps,
    await ownedBy(client, namespace, 'lost', [{ ...first, metadata: { ...first.metadata, uid: 'another' } }]),
  );
  await client.delete(ConfigMaps, first.metadata);
  await until(async () => (await client.get(ConfigMaps, shared.metadata)).metadata.ownerReferences?.length === 1);
  await client.delete(ConfigMaps, second.metadata);
  await gone(client, ConfigMaps, shared);
});

test.concurrent('deletion in the foreground waits for grandchildren, and gets through a cycle', async ({
  client,
  namespace,
  expect,
}) => {
  const parent = await ownedBy(client, namespace, 'parent', []);
  const child = await ownedBy(client, namespace, 'child', [parent]);
  const { metadata } = await ownedBy(client, namespace, 'grandchild', [child], ['example.com/hold']);
  await client.delete(ConfigMaps, parent.metadata, { propagationPolicy: 'Foreground' });
  await until(async () => (await client.get(ConfigMaps, metadata)).metadata.deletionTimestamp);
  expect((await client.get(ConfigMaps, parent.metadata)).metadata.finalizers).toEqual(['foregroundDeletion']);
  await client.patch(ConfigMaps, metadata, { metadata: { finalizers: null } });
  await gone(client, ConfigMaps, parent);

  const hen = await ownedBy(client, namespace, 'hen', []);
  const egg = await ownedBy(client, namespace, 'egg', [hen]);
  await client.patch(ConfigMaps, hen.metadata, { metadata: { ownerReferences: [controllerReference(egg)] } });
  await client.delete(ConfigMaps, hen.metadata, { propagationPolicy: 'Foreground' });
  await Promise.all([gone(client, ConfigMaps, hen), gone(client, ConfigMaps, egg)]);
});

test.concurrent('an orphaned ReplicaSet keeps its pods, and a new Deployment adopts it', async ({
  client,
  namespace,
  kubectl,
  expect,
}) => {
  await client.create(Deployments, workload(namespace, 'web'));
  const pod = await until(async () => (await podsOf(client, namespace, 'web'))[0]);
  await kubectl('delete deployment web --cascade=orphan');
  const { metadata } = await client.create(Deployments, workload(namespace, 'web'));
  await until(async () => (await client.get(Deployments, metadata)).status.updatedReplicas);
  expect(names(await podsOf(client, namespace, 'web'))).toEqual(names([pod]));
  await kubectl('delete deployment web');
  await gone(client, Pods, pod);
  expect((await client.list(ReplicaSets, { namespace })).items).toEqual([]);
});

test.concurrent('a new custom kind can own, be owned, and be counted by a quota', async ({ client, namespace }) => {
  const widgets = await defineWidgets(client, `${namespace}.example.com`);
  const counted = `count/widgets.${namespace}.example.com`;
  const quota = await client.create(ResourceQuotas, {
    metadata: { namespace, name: 'widgets' },
    spec: { hard: { [counted]: '1' } },
  });
  const uses = (amount: string) =>
    until(async () => (await client.get(ResourceQuotas, quota.metadata)).status.used?.[counted] === amount);
  await uses('0');
  const top = await ownedBy(client, namespace, 'top', []);
  const widget = await client.create(widgets, {
    metadata: { namespace, name: 'middle', ownerReferences: [controllerReference(top)] },
  });
  const bottom = await ownedBy(client, namespace, 'bottom', [widget]);
  await uses('1');
  await client.delete(ConfigMaps, top.metadata);
  await gone(client, ConfigMaps, bottom);
  await uses('0');
});

test.concurrent('a deleted namespace is emptied, says which finalizer holds it, and then goes', async ({
  client,
  namespace,
  expect,
}) => {
  const widgets = await defineWidgets(client, `${namespace}.example.com`);
  await client.create(widgets, { metadata: { namespace, name: 'custom' } });
  await client.create(Deployments, workload(namespace, 'web', { replicas: 3 }));
  const held = await client.create(Secrets, {
    metadata: { namespace, name: 'held', finalizers: ['example.com/hold'] },
  });
  await client.delete(Namespaces, { name: namespace });
  await eventually(async () => {
    const { status } = await client.get(Namespaces, { name: namespace });
    expect(findCondition(status.conditions, 'NamespaceFinalizersRemaining')?.message).toMatch(
      'example.com/hold in 1 resource instances',
    );
  });
  await client.patch(Secrets, held.metadata, { metadata: { finalizers: null } });
  await until(async () => !(await client.find(Namespaces, { name: namespace })));
  for (const resource of [widgets, Pods, ReplicaSets, Events])
    expect((await client.list<KubeObject>(resource, { namespace })).items).toEqual([]);
});

test.concurrent('the default service account and the root certificate come back', async ({ client, namespace }) => {
  const [account, authority] = [
    { namespace, name: 'default' },
    { namespace, name: 'kube-root-ca.crt' },
  ];
  await client.delete(ServiceAccounts, account);
  await eventually(() => client.patch(ConfigMaps, authority, { data: { 'ca.crt': 'spoiled' } }));
  await until(() => client.find(ServiceAccounts, account));
  await until(async () =>
    (await client.get(ConfigMaps, authority)).data?.['ca.crt']?.startsWith('-----BEGIN CERTIFICATE'),
  );
});

test.concurrent('a labelled role is aggregated into view, and through it into admin, until it is deleted', async ({
  client,
  namespace,
}) => {
  const labels = { 'rbac.authorization.k8s.io/aggregate-to-view': 'true' };
  const rules = [{ apiGroups: [namespace], resources: ['widgets'], verbs: ['get'] }];
  const { metadata } = await client.create(ClusterRoles, { metadata: { name: namespace, labels }, rules });
  const isInAdmin = async () =>
    (await client.get(ClusterRoles, { name: 'admin' })).rules?.some(({ apiGroups }) => apiGroups?.includes(namespace));
  await until(isInAdmin);
  await client.delete(ClusterRoles, metadata);
  await until(async () => !(await isInAdmin()));
});

test.concurrent('Events expire, and so do the oldest finished pods beyond the threshold', async ({
  client,
  namespace,
  expect,
}) => {
  const event = await client.create(Events, {
    metadata: { namespace, name: 'old' },
    involvedObject: { namespace, kind: 'Pod', name: 'a' },
  });
  for (const name of ['a', 'b']) {
    const { metadata } = await client.create(Pods, {
      ...podTemplate('done'),
      metadata: { namespace, name, labels: { app: 'done' } },
    });
    await client.patch(Pods, metadata, { status: { phase: 'Succeeded' } }, { subresource: 'status' });
  }
  await gone(client, Events, event);
  await eventually(async () => expect(names(await podsOf(client, namespace, 'done'))).toEqual(['b']));
});

test.concurrent('nodes that register together get pod ranges of their own', async ({ client, expect }) => {
  await Promise.all([...'abcdef'].map((name) => client.create(Nodes, { metadata: { name } })));
  await eventually(async () =>
    expect(new Set((await client.list(Nodes)).items.flatMap(({ spec }) => spec.podCIDR ?? [])).size).toBe(6),
  );
});
