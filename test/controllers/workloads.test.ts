import {
  CronJobs,
  cidrContains,
  controllerOf,
  DaemonSets,
  Deployments,
  EndpointSlices,
  Endpoints,
  Events,
  findCondition,
  Jobs,
  Nodes,
  PersistentVolumeClaims,
  PersistentVolumes,
  PodDisruptionBudgets,
  Pods,
  parseCidr,
  parseIpv4,
  ReplicaSets,
  ReplicationControllers,
  ResourceQuotas,
  Services,
  StatefulSets,
} from '@coracle/api';
import { clusterTest, eventually, until } from '../support/index.ts';
import {
  claimTemplate,
  eventAbout,
  names,
  podsOf,
  podTemplate,
  readyPods,
  service,
  unscheduled,
  workload,
} from './workloads.fixture.ts';

const test = clusterTest({ simulatedNodes: 2 });

test.concurrent('kubectl rolls a Deployment out, shows its history, undoes it and restarts it', async ({
  client,
  namespace,
  kubectl,
  expect,
}) => {
  await client.create(Deployments, workload(namespace, 'web', { replicas: 3, revisionHistoryLimit: 1 }));
  const rolledOut = async (command: string) => {
    await kubectl(command);
    await kubectl('rollout status deployment/web');
    return (await readyPods(client, namespace, 'web', 3)).map(({ spec }) => spec.containers[0]?.env?.[0]?.value);
  };
  await kubectl('rollout status deployment/web');
  expect(await rolledOut('set env deployment/web VERSION=2')).toEqual(['2', '2', '2']);
  expect(await kubectl('rollout history deployment/web')).toMatch(/^1 .*\n2 /m);
  expect(await rolledOut('rollout undo deployment/web')).toEqual([undefined, undefined, undefined]);
  await rolledOut('rollout restart deployment/web');
  await eventually(async () => expect((await client.list(ReplicaSets, { namespace })).items).toHaveLength(2));
  const { metadata } = await client.get(Deployments, { namespace, name: 'web' });
  expect([metadata.generation, metadata.annotations?.['deployment.kubernetes.io/revision']]).toEqual([4, '4']);
  expect(await kubectl('describe deployment web')).toMatch(
    /ScalingReplicaSet .* Scaled up replica set web-\w+ from 0 to 3/,
  );
});

test.concurrent('refused pods show on the Deployment, which recovers once they are allowed', async ({
  client,
  namespace,
  expect,
}) => {
  const quota = await client.create(ResourceQuotas, {
    metadata: { namespace, name: 'few' },
    spec: { hard: { pods: '1' } },
  });
  await until(async () => (await client.get(ResourceQuotas, quota.metadata)).status.used);
  const { metadata } = await client.create(
    Deployments,
    workload(namespace, 'web', { replicas: 3, progressDeadlineSeconds: 2 }),
  );
  const condition = async (type: string) =>
    findCondition((await client.get(Deployments, metadata)).status.conditions, type);
  expect((await until(() => condition('ReplicaFailure'))).message).toMatch('exceeded quota');
  await until(async () => (await condition('Progressing'))?.reason === 'ProgressDeadlineExceeded');
  await client.delete(ResourceQuotas, quota.metadata);
  await until(
    async () =>
      (await condition('Progressing'))?.reason === 'NewReplicaSetAvailable' && !(await condition('ReplicaFailure')),
  );
});

test.concurrent('a ReplicaSet adopts a matching pod, and replaces one that is relabelled', async ({
  client,
  namespace,
  expect,
}) => {
  const { metadata } = await client.create(Pods, {
    ...podTemplate('web'),
    metadata: { namespace, name: 'stray', labels: { app: 'web' } },
  });
  await readyPods(client, namespace, 'web', 1);
  await client.create(ReplicaSets, workload(namespace, 'web', { replicas: 2 }));
  expect(names(await readyPods(client, namespace, 'web', 2))).toContain('stray');
  await until(async () => controllerOf(await client.get(Pods, metadata)));
  await client.patch(Pods, metadata, { metadata: { labels: { app: 'other' } } });
  await readyPods(client, namespace, 'web', 2);
  expect(controllerOf(await client.get(Pods, metadata))).toBeUndefined();
});

test.concurrent('a ReplicationController keeps its replicas, available after minReadySeconds', async ({
  client,
  namespace,
}) => {
  const spec = { replicas: 2, minReadySeconds: 2, template: podTemplate('old') };
  const { metadata } = await client.create(ReplicationControllers, { metadata: { namespace, name: 'old' }, spec });
  await until(async () => (await client.get(ReplicationControllers, metadata)).status.availableReplicas === 2);
});

test.concurrent('a StatefulSet gets local volumes, updates down to its partition, and keeps claims by its policy', async ({
  client,
  namespace,
  kubectl,
  expect,
}) => {
  const { metadata } = await client.create(
    StatefulSets,
    workload(namespace, 'db', { replicas: 3, volumeClaimTemplates: [claimTemplate] }),
  );
  const claims = async () => (await client.list(PersistentVolumeClaims, { namespace })).items;
  const versions = async () =>
    (await readyPods(client, namespace, 'db', 3)).map(({ spec }) => spec.containers[0]?.env?.[0]?.value);
  await readyPods(client, namespace, 'db', 3);
  const volume = { name: (await claims())[2]?.spec.volumeName ?? '' };
  await until(async () => (await client.get(PersistentVolumes, volume)).status.phase === 'Bound');

  await client.patch(StatefulSets, metadata, { spec: { updateStrategy: { rollingUpdate: { partition: 1 } } } });
  await kubectl('set env statefulset/db VERSION=2');
  await kubectl('rollout status statefulset/db');
  await kubectl('delete pod db-0');
  expect(await versions()).toEqual([undefined, '2', '2']);
  await kubectl('rollout undo statefulset/db');
  await eventually(async () => expect(await versions()).toEqual([undefined, undefined, undefined]));

  await client.patch(StatefulSets, metadata, {
    spec: { replicas: 2, persistentVolumeClaimRetentionPolicy: { whenScaled: 'Delete' } },
  });
  await until(async () => !(await client.find(PersistentVolumes, volume)));
  await kubectl('delete statefulset db --cascade=foreground');
  expect(names(await claims())).toEqual(['data-db-0', 'data-db-1']);
});

test.concurrent('a claim binds to a volume made later, outlives its deletion while in use, and leaves it Released', async ({
  client,
  namespace,
  expect,
}) => {
  const spec = { ...claimTemplate.spec, storageClassName: namespace };
  const claim = await client.create(PersistentVolumeClaims, { metadata: { namespace, name: 'data' }, spec });
  const volume = await client.create(PersistentVolumes, {
    metadata: { name: namespace },
    spec: {
      accessModes: spec.accessModes,
      storageClassName: namespace,
      capacity: { storage: '2Mi' },
      hostPath: { path: '/data' },
    },
  });
  const template = podTemplate('user', { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] });
  const pod = await client.create(Pods, { ...template, metadata: { ...template.metadata, namespace, name: 'user' } });
  await readyPods(client, namespace, 'user', 1);
  await client.delete(PersistentVolumeClaims, claim.metadata);
  expect((await client.get(PersistentVolumeClaims, claim.metadata)).metadata.finalizers).toEqual([
    'kubernetes.io/pvc-protection',
  ]);
  await client.delete(Pods, pod.metadata);
  await until(async () => (await client.get(PersistentVolumes, volume.metadata)).status.phase === 'Released');
});

test.concurrent('a DaemonSet follows node labels, and rolls forward and back', async ({
  client,
  namespace,
  kubectl,
  expect,
}) => {
  await client.create(DaemonSets, workload(namespace, 'agent', {}, { nodeSelector: { [namespace]: 'yes' } }));
  await kubectl(`label nodes --all ${namespace}=yes`);
  await readyPods(client, namespace, 'agent', 2);
  for (const [command, version] of [['set env daemonset/agent VERSION=2', '2'], ['rollout undo daemonset/agent']]) {
    await kubectl(command ?? '');
    await kubectl('rollout status daemonset/agent');
    expect(
      (await readyPods(client, namespace, 'agent', 2)).map(({ spec }) => spec.containers[0]?.env?.[0]?.value),
    ).toEqual([version, version]);
  }
  await kubectl(`label node simulated-1 ${namespace}-`);
  expect((await readyPods(client, namespace, 'agent', 1))[0]?.spec.nodeName).toBe('simulated-2');
});

test.concurrent('a CronJob makes up its last run, whose Job completes and then expires with its pods', async ({
  client,
  namespace,
  expect,
}) => {
  const template = podTemplate('work', { ...unscheduled, restartPolicy: 'Never' });
  const jobTemplate = { spec: { template, completionMode: 'Indexed', completions: 3, parallelism: 2 } };
  const spec = { schedule: '0 0 29 2 *', timeZone: 'Asia/Tokyo', jobTemplate };
  const { metadata } = await client.create(CronJobs, { metadata: { namespace, name: 'leap' }, spec });
  await client.patch(
    CronJobs,
    metadata,
    { status: { lastScheduleTime: '2001-01-01T00:00:00Z' } },
    { subresource: 'status' },
  );
  const { lastScheduleTime } = await until(async () => {
    const pending = (await podsOf(client, namespace, 'work')).filter(({ status }) => status.phase === 'Pending');
    for (const pod of pending)
      await client.patch(Pods, pod.metadata, { status: { phase: 'Succeeded' } }, { subresource: 'status' });
    const { status } = await client.get(CronJobs, metadata);
    return status.lastSuccessfulTime ? status : undefined;
  });
  expect(lastScheduleTime).toMatch('-02-28T15:00:00Z');
  const { items: jobs } = await client.list(Jobs, { namespace });
  expect(jobs.map(({ status }) => [status.succeeded, status.completedIndexes])).toEqual([[3, '0-2']]);

  for (const job of jobs) await client.patch(Jobs, job.metadata, { spec: { ttlSecondsAfterFinished: 0 } });
  await until(async () => (await client.list(Jobs, { namespace })).items.length === 0);
  expect(await podsOf(client, namespace, 'work')).toEqual([]);
});

test.concurrent('a LoadBalancer Service gets an address, Endpoints and a slice, which go with it', async ({
  cluster,
  client,
  namespace,
  expect,
}) => {
  await client.create(Deployments, workload(namespace, 'web', { replicas: 2 }));
  const { metadata } = await client.create(Services, service(namespace, 'web', { type: 'LoadBalancer' }));
  const addresses = (await readyPods(client, namespace, 'web', 2)).map(({ status }) => status.podIP).sort();
  const slices = async () => (await client.list(EndpointSlices, { namespace })).items;
  await eventually(async () => {
    expect((await client.get(Endpoints, metadata)).subsets?.[0]?.addresses?.map(({ ip }) => ip).sort()).toEqual(
      addresses,
    );
    expect(
      (await slices()).flatMap(({ endpoints = [] }) => endpoints.flatMap((each) => each.addresses)).sort(),
    ).toEqual(addresses);
  });
  const ip = await until(async () => (await client.get(Services, metadata)).status.loadBalancer?.ingress?.[0]?.ip);
  expect(cidrContains(parseCidr(cluster.local.ranges.loadBalancers), parseIpv4(ip) ?? 0)).toBe(true);
  await client.delete(Services, metadata);
  await until(async () => (await slices()).length === 0 && !(await client.find(Endpoints, metadata)));
});

test.concurrent("a user's Endpoints are mirrored into a slice", async ({ client, namespace, expect }) => {
  const {
    metadata: { name },
  } = await client.create(Services, service(namespace, 'outside', { selector: undefined }));
  await client.create(Endpoints, {
    metadata: { namespace, name },
    subsets: [{ addresses: [{ ip: '192.0.2.7' }], ports: [{ port: 8080 }] }],
  });
  expect(await until(async () => (await client.list(EndpointSlices, { namespace })).items[0])).toMatchObject({
    endpoints: [{ addresses: ['192.0.2.7'], conditions: { ready: true } }],
    ports: [{ port: 8080 }],
  });
});

test('kubectl drain is held up by a disruption budget, and goes through once it has room', async ({
  client,
  namespace,
  kubectl,
  expect,
}) => {
  await client.create(Deployments, workload(namespace, 'drained', { replicas: 2 }));
  const node = (await readyPods(client, namespace, 'drained', 2))[0]?.spec.nodeName;
  const spec = { maxUnavailable: 0, selector: { matchLabels: { app: 'drained' } } };
  const { metadata } = await client.create(PodDisruptionBudgets, { metadata: { namespace, name: 'drained' }, spec });
  await until(async () => (await client.get(PodDisruptionBudgets, metadata)).status.currentHealthy === 2);
  const drain = `drain ${node} --pod-selector=app=drained`;
  expect((await kubectl.attempt(`${drain} --timeout=2s`)).stderr).toMatch('disruption budget');
  await client.patch(PodDisruptionBudgets, metadata, { spec: { maxUnavailable: 1 } });
  await until(async () => (await client.get(PodDisruptionBudgets, metadata)).status.disruptionsAllowed === 1);
  await kubectl(drain);
  expect((await readyPods(client, namespace, 'drained', 2)).map((pod) => pod.spec.nodeName)).not.toContain(node);
  await kubectl(`uncordon ${node}`);
  await until(async () => (await client.list(Nodes)).items.every((each) => !each.spec.taints?.length));
});

test('a controller manager that is killed during a rollout finishes it, and once converged rewrites nothing', async ({
  cluster,
  client,
  namespace,
  kubectl,
  expect,
}) => {
  await client.create(Deployments, workload(namespace, 'web', { replicas: 10 }));
  await client.create(StatefulSets, workload(namespace, 'db', { volumeClaimTemplates: [claimTemplate] }));
  await client.create(DaemonSets, workload(namespace, 'agent'));
  await client.create(Services, service(namespace, 'web'));
  await kubectl('set env deployment/web VERSION=2');
  await cluster.kill('controller-manager');
  for (const name of ['deployment/web', 'statefulset/db', 'daemonset/agent']) await kubectl(`rollout status ${name}`);
  await until(async () => (await podsOf(client, namespace, 'web')).length === 10);

  const versions = () =>
    kubectl('get all,pvc,endpoints,endpointslices,controllerrevisions,sa,cm -o jsonpath={..resourceVersion}');
  // New work that has been done shows that what was queued before it has had its turn.
  async function letControllersCatchUp(): Promise<void> {
    const canary = { metadata: { namespace, generateName: 'canary-' }, spec: { minAvailable: 1 } };
    const { metadata } = await client.create(PodDisruptionBudgets, canary);
    const fieldSelector = `involvedObject.name=${metadata.name},reason=NoPods`;
    await until(async () => (await client.list(Events, { namespace, fieldSelector })).items.length > 0);
  }
  const settled = await until(async () => {
    const earlier = await versions();
    await letControllersCatchUp();
    return earlier === (await versions()) && earlier;
  });
  await cluster.kill('controller-manager');
  await letControllersCatchUp();
  expect(await versions()).toBe(settled);
});

test('a NoExecute taint evicts a pod when its toleration runs out, and spares one without a limit', async ({
  client,
  namespace,
  kubectl,
  expect,
}) => {
  for (const [name, tolerationSeconds] of [['brief', 1], ['patient']] as const) {
    const { spec } = podTemplate('guest', {
      nodeName: 'simulated-1',
      tolerations: [{ key: 'closed', operator: 'Exists', effect: 'NoExecute', tolerationSeconds }],
    });
    await client.create(Pods, { metadata: { namespace, name, labels: { app: 'guest' } }, spec });
  }
  await kubectl('taint node simulated-1 closed:NoExecute');
  await eventAbout(client, namespace, 'TaintManagerEviction');
  expect(names(await readyPods(client, namespace, 'guest', 1))).toEqual(['patient']);
});
