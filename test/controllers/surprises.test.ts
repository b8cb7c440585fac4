// Corners of Kubernetes' behaviour that are easy to miss. Tests play the nodes' part.
import {
  APIServices,
  ConfigMaps,
  controllerReference,
  Deployments,
  EndpointSlices,
  Endpoints,
  findCondition,
  HorizontalPodAutoscalers,
  isDeleting,
  type KubeObject,
  Namespaces,
  Nodes,
  PersistentVolumeClaims,
  PersistentVolumes,
  Pods,
  ReplicaSets,
  type Resource,
  Secrets,
  ServiceAccounts,
  Services,
  StatefulSets,
  StorageClasses,
  type TokenReview,
} from '@coracle/api';
import type { Client } from '@coracle/client';
import { clusterTest, eventually, until } from '../support/index.ts';
import { claimTemplate, eventAbout, podsOf, podTemplate, service, workload } from './workloads.fixture.ts';

const flags = ['--node-monitor-grace-period=1h', '--horizontal-pod-autoscaler-sync-period=1s'];
const test = clusterTest({ without: ['scheduler'], flags: { 'controller-manager': flags } });

const gone = (client: Client, resource: Resource, { metadata }: KubeObject) =>
  until(async () => !(await client.find(resource, metadata)));

test.concurrent('a pod leaves a failed node when its tolerations say, and only a replica with no claim gets short ones', async ({
  client,
  namespace,
  expect,
}) => {
  const nodeName = 'failed';
  const notReady = { key: 'node.kubernetes.io/not-ready', operator: 'Exists', effect: 'NoExecute' };
  const replicas = {
    patient: { tolerations: [{ ...notReady, tolerationSeconds: 300 }] },
    claiming: { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] },
    scratching: { volumes: [{ name: 'data', ephemeral: { volumeClaimTemplate: { spec: claimTemplate.spec } } }] },
    gpu: { tolerations: [{ key: 'gpu', operator: 'Exists' }] },
    web: {},
  };
  for (const [name, spec] of Object.entries(replicas)) {
    await client.create(ReplicaSets, workload(namespace, name, {}, { nodeName, ...spec }));
  }
  await client.create(StatefulSets, workload(namespace, 'db', {}, { nodeName }));
  const { metadata, spec } = podTemplate('bare', { nodeName });
  await client.create(Pods, { metadata: { namespace, name: 'bare', ...metadata }, spec });

  const apps = [...Object.keys(replicas), 'db', 'bare'];
  const shown = async (app: string) => {
    const pod = await until(async () => (await podsOf(client, namespace, app))[0]);
    return [app, pod.spec.tolerations?.find(({ key }) => key === notReady.key)?.tolerationSeconds];
  };
  expect(Object.fromEntries(await Promise.all(apps.map(shown)))).toEqual({
    patient: 300,
    claiming: 300,
    scratching: 300,
    gpu: 4,
    web: 4,
    db: 300,
    bare: 300,
  });

  for (const [name, status] of [
    ['healthy', 'True'],
    [nodeName, 'False'],
  ]) {
    await client.create(Nodes, { metadata: { name }, status: { conditions: [{ type: 'Ready', status }] } });
  }
  const evicted = async () => {
    const { items } = await client.list(Pods, { namespace });
    return new Set(items.filter(isDeleting).map((pod) => pod.metadata.labels?.app));
  };
  await until(async () => (await evicted()).size >= 2);
  for (const name of ['gpu', 'web']) await client.delete(ReplicaSets, { namespace, name });
  expect(await evicted()).toEqual(new Set(['gpu', 'web']));
});

test.concurrent('an ephemeral volume has a claim for as long as its pod lives', async ({
  client,
  namespace,
  expect,
}) => {
  const volumes = [{ name: 'scratch', ephemeral: { volumeClaimTemplate: { spec: claimTemplate.spec } } }];
  const pod = await client.create(Pods, {
    metadata: { namespace, name: 'web' },
    spec: podTemplate('web', { volumes, nodeName: 'healthy' }).spec,
  });
  const claim = await until(() => client.find(PersistentVolumeClaims, { namespace, name: 'web-scratch' }));
  expect(claim.metadata.ownerReferences).toEqual([controllerReference(pod)]);
  await client.delete(Pods, pod.metadata, { propagationPolicy: 'Foreground', gracePeriodSeconds: 0 });
  await Promise.all([gone(client, Pods, pod), gone(client, PersistentVolumeClaims, claim)]);
});

test.concurrent('a token Secret is filled in with a token that works, and goes with its account', async ({
  client,
  namespace,
  expect,
}) => {
  const account = await client.create(ServiceAccounts, { metadata: { namespace, name: 'robot' } });
  const annotations = { 'kubernetes.io/service-account.name': 'robot' };
  const secret = await client.create(Secrets, {
    metadata: { namespace, name: 'robot', annotations },
    type: 'kubernetes.io/service-account-token',
  });
  const data = await until(async () => (await client.get(Secrets, secret.metadata)).data);
  expect(Object.keys(data).sort()).toEqual(['ca.crt', 'namespace', 'token']);
  const body = { apiVersion: 'authentication.k8s.io/v1', kind: 'TokenReview', spec: { token: atob(data.token ?? '') } };
  const review = await client.request<TokenReview>('POST', '/apis/authentication.k8s.io/v1/tokenreviews', { body });
  expect(review.status.user?.username).toBe(`system:serviceaccount:${namespace}:robot`);
  await client.delete(ServiceAccounts, account.metadata);
  await gone(client, Secrets, secret);
});

test.concurrent('Endpoints are mirrored once their Service loses its selector, and go with it', async ({
  client,
  namespace,
}) => {
  const { metadata } = await client.create(Services, service(namespace, 'db'));
  const endpoints = await until(() => client.find(Endpoints, metadata));
  await client.patch(Services, metadata, { spec: { selector: null } });
  await until(async () => {
    await client.patch(Endpoints, metadata, { subsets: [{ addresses: [{ ip: '192.0.2.7' }], ports: [{ port: 80 }] }] });
    return (await client.list(EndpointSlices, { namespace })).items.some(
      (slice) => slice.endpoints?.[0]?.addresses[0] === '192.0.2.7',
    );
  });
  await client.patch(Endpoints, metadata, { metadata: { labels: null } });
  await client.delete(Services, metadata);
  await gone(client, Endpoints, endpoints);
});

test.concurrent('a reference with the right uid but the wrong name is to no owner', async ({ client, namespace }) => {
  const owner = await client.create(ConfigMaps, { metadata: { namespace, name: 'owner' } });
  const ownerReferences = [{ ...controllerReference(owner), name: 'other' }];
  await gone(
    client,
    ConfigMaps,
    await client.create(ConfigMaps, { metadata: { namespace, name: 'lost', ownerReferences } }),
  );
});

test.concurrent('repeated refusals of a template add up to one Event', async ({ client, namespace, expect }) => {
  const { metadata } = await client.create(
    Deployments,
    workload(namespace, 'web', {}, { serviceAccountName: 'absent' }),
  );
  await until(async () => ((await eventAbout(client, namespace, 'FailedCreate')).count ?? 0) > 1);
  await until(async () => findCondition((await client.get(Deployments, metadata)).status.conditions, 'ReplicaFailure'));
  const { conditions } = (await client.get(Deployments, metadata)).status;
  expect(conditions?.map(({ reason }) => reason)).toEqual([
    'NewReplicaSetCreated',
    'MinimumReplicasUnavailable',
    'FailedCreate',
  ]);
});

test.concurrent('a resumed Deployment says so until it advances', async ({ client, namespace }) => {
  const { metadata } = await client.create(Deployments, workload(namespace, 'web'));
  const status = async () => (await client.get(Deployments, metadata)).status;
  await until(async () => (await status()).updatedReplicas);
  for (const [paused, reason] of [
    [true, 'DeploymentPaused'],
    [false, 'DeploymentResumed'],
  ]) {
    await client.patch(Deployments, metadata, { spec: { paused } });
    await until(async () => findCondition((await status()).conditions, 'Progressing')?.reason === reason);
  }
});

test.concurrent("a StatefulSet's pod gets its identity labels back", async ({ client, namespace, expect }) => {
  await client.create(StatefulSets, workload(namespace, 'db'));
  expect((await eventAbout(client, namespace, 'SuccessfulCreate')).message).toBe(
    'create Pod db-0 in StatefulSet db successful',
  );
  const [pod, label] = [{ namespace, name: 'db-0' }, 'statefulset.kubernetes.io/pod-name'];
  await client.patch(Pods, pod, { metadata: { labels: { [label]: null } } });
  await until(async () => (await client.get(Pods, pod)).metadata.labels?.[label] === 'db-0');
});

test.concurrent('an autoscaler enforces its minimum without metrics, and stands down beside a rival', async ({
  client,
  namespace,
  expect,
}) => {
  await client.create(Deployments, workload(namespace, 'web'));
  const spec = {
    scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' },
    minReplicas: 2,
    maxReplicas: 4,
  };
  await client.create(HorizontalPodAutoscalers, { metadata: { namespace, name: 'first' }, spec });
  expect(await eventAbout(client, namespace, 'SuccessfulRescale')).toMatchObject({
    message: 'New size: 2; reason: Current number of replicas below Spec.MinReplicas',
    source: { component: 'horizontal-pod-autoscaler' },
  });
  await client.create(HorizontalPodAutoscalers, { metadata: { namespace, name: 'second' }, spec });
  await eventAbout(client, namespace, 'AmbiguousSelector');
});

test.concurrent('a hand-made volume that asks to be deleted fails when its claim goes', async ({
  client,
  namespace,
}) => {
  const spec = { ...claimTemplate.spec, storageClassName: namespace };
  const { metadata } = await client.create(PersistentVolumes, {
    metadata: { name: namespace },
    spec: {
      accessModes: spec.accessModes,
      storageClassName: namespace,
      capacity: { storage: '1Mi' },
      hostPath: { path: '/data' },
      persistentVolumeReclaimPolicy: 'Delete',
    },
  });
  const reaches = (phase: string) =>
    until(async () => (await client.get(PersistentVolumes, metadata)).status.phase === phase);
  const claim = await client.create(PersistentVolumeClaims, { metadata: { namespace, name: 'data' }, spec });
  await reaches('Bound');
  await client.delete(PersistentVolumeClaims, claim.metadata);
  await reaches('Failed');
});

test("the class standard is made for a claim that waits, is not the default, and gives way to a user's own", async ({
  client,
  namespace,
  expect,
}) => {
  const metadata = { name: 'standard' };
  const spec = {
    storageClassName: 'standard',
    accessModes: ['ReadWriteOnce'],
    resources: { requests: { storage: '1Mi' } },
  };
  await client.create(StorageClasses, { metadata, provisioner: 'example.com/own' });
  const claim = await client.create(PersistentVolumeClaims, { metadata: { namespace, name: 'data' }, spec });
  await eventually(async () =>
    expect((await client.get(PersistentVolumeClaims, claim.metadata)).metadata.annotations).toMatchObject({
      'volume.kubernetes.io/storage-provisioner': 'example.com/own',
    }),
  );
  await client.delete(StorageClasses, metadata);
  expect((await until(() => client.find(StorageClasses, metadata))).provisioner).toBe('coracle.dev/local');
  const defaults = (await client.list(StorageClasses)).items.filter(
    (each) => each.metadata.annotations?.['storageclass.kubernetes.io/is-default-class'] === 'true',
  );
  expect(defaults.map((each) => each.metadata.name)).toEqual(['local']);
});

test('an aggregated API that does not answer holds up the deletion of a namespace', async ({
  client,
  namespace,
  expect,
}) => {
  const api = await client.create(APIServices, {
    metadata: { name: 'v1.absent.example.com' },
    spec: {
      group: 'absent.example.com',
      version: 'v1',
      groupPriorityMinimum: 100,
      versionPriority: 100,
      insecureSkipTLSVerify: true,
      service: { namespace, name: 'absent' },
    },
  });
  await until(async () =>
    (await client.request<{ groups: { name: string }[] }>('GET', '/apis')).groups.some(
      ({ name }) => name === api.spec.group,
    ),
  );
  const stuck = await client.get(Namespaces, { name: namespace });
  await client.delete(Namespaces, stuck.metadata);
  const failure = await until(async () => {
    const condition = findCondition(
      (await client.get(Namespaces, stuck.metadata)).status.conditions,
      'NamespaceDeletionDiscoveryFailure',
    );
    return condition?.status === 'True' && condition;
  });
  expect(failure.message).toContain('absent.example.com/v1');
  await client.delete(APIServices, api.metadata);
  await gone(client, Namespaces, stuck);
});
