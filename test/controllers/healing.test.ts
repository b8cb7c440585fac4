import {
  Deployments,
  EndpointSlices,
  HorizontalPodAutoscalers,
  isDeleting,
  isPodReady,
  Jobs,
  Nodes,
  Pods,
  Services,
  StatefulSets,
} from '@coracle/api';
import { clusterTest, eventually, fetchPage, until } from '../support/index.ts';
import {
  claimTemplate,
  eventAbout,
  names,
  nginx,
  podsOf,
  podTemplate,
  readyPods,
  service,
  workload,
} from './workloads.fixture.ts';

const test = clusterTest({ nodes: 2, flags: { 'controller-manager': ['--horizontal-pod-autoscaler-sync-period=1s'] } });

const hostOf = async (address: string | undefined) => (await fetchPage(`http://${address}/who`)).split(/\s/)[0];

test.concurrent('a rolling update drops no request, and a bad image leaves the old pods serving', async ({
  client,
  namespace,
  kubectl,
  expect,
}) => {
  // The hook is all the time that the nodes have to stop sending to a deleted pod.
  const containers = [{ ...nginx, lifecycle: { preStop: { sleep: { seconds: 10 } } } }];
  await client.create(
    Deployments,
    workload(namespace, 'web', { replicas: 2 }, { containers, terminationGracePeriodSeconds: 30 }),
  );
  const { spec } = await client.create(Services, service(namespace, 'web'));
  const old = names(await readyPods(client, namespace, 'web', 2));
  await eventually(() => hostOf(spec.clusterIP));

  const failures: unknown[] = [];
  await kubectl('set env deployment/web VERSION=2');
  await until(async () => {
    await Promise.all([1, 2, 3].map(() => hostOf(spec.clusterIP).catch((error) => failures.push(error))));
    return names(await podsOf(client, namespace, 'web')).every((name) => !old.includes(name));
  });
  expect(failures).toEqual([]);

  const serving = names(await readyPods(client, namespace, 'web', 2));
  await client.patch(
    Deployments,
    { namespace, name: 'web' },
    { spec: { template: { spec: { containers: [{ ...nginx, image: 'absent:1', imagePullPolicy: 'Never' }] } } } },
  );
  await eventAbout(client, namespace, 'ErrImageNeverPull');
  expect(names((await podsOf(client, namespace, 'web')).filter((pod) => isPodReady(pod) && !isDeleting(pod)))).toEqual(
    serving,
  );
  expect(serving).toContain(await hostOf(spec.clusterIP));
});

test.concurrent('an autoscaler follows real memory use up to its maximum, and back down', async ({
  client,
  namespace,
  kubectl,
}) => {
  await client.create(Deployments, workload(namespace, 'scaled'));
  const metrics = (averageValue: string) => [
    { type: 'Resource', resource: { name: 'memory', target: { type: 'AverageValue', averageValue } } },
  ];
  const { metadata } = await client.create(HorizontalPodAutoscalers, {
    metadata: { namespace, name: 'scaled' },
    spec: {
      scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'scaled' },
      maxReplicas: 2,
      metrics: metrics('1Ki'),
      behavior: { scaleDown: { stabilizationWindowSeconds: 0 } },
    },
  });
  await readyPods(client, namespace, 'scaled', 2);
  await until(async () => /\d[kMi]*\/1Ki/.test(await kubectl('get hpa')));
  await client.patch(HorizontalPodAutoscalers, metadata, { spec: { metrics: metrics('1Gi') } });
  await readyPods(client, namespace, 'scaled', 1);
});

test.concurrent('each pod of an indexed Job learns its index', async ({ client, namespace, kubectl, expect }) => {
  const containers = [
    {
      name: 'main',
      image: 'busybox:1.36',
      command: ['sh', '-c', 'echo $JOB_COMPLETION_INDEX'],
      resources: nginx.resources,
    },
  ];
  const spec = {
    completionMode: 'Indexed',
    completions: 2,
    parallelism: 2,
    template: podTemplate('work', { containers, restartPolicy: 'Never' }),
  };
  await client.create(Jobs, { metadata: { namespace, name: 'work' }, spec });
  await kubectl('wait job/work --for=condition=Complete --timeout=60s');
  expect((await kubectl('logs -l app=work')).split('\n').sort()).toEqual(['0', '1']);
});

test("after a power cut a Deployment heals on the other node, while a StatefulSet's pod waits for its own", async ({
  cluster,
  client,
  namespace,
  kubectl,
  expect,
}) => {
  await client.create(Deployments, workload(namespace, 'web', { replicas: 4 }));
  const { spec } = await client.create(Services, service(namespace, 'web'));
  const containers = [{ ...nginx, volumeMounts: [{ name: 'data', mountPath: '/data' }] }];
  const nodeSelector = { 'kubernetes.io/hostname': 'node-2' };
  await client.create(
    StatefulSets,
    workload(namespace, 'db', { volumeClaimTemplates: [claimTemplate] }, { containers, nodeSelector }),
  );
  expect((await readyPods(client, namespace, 'web', 4)).map((pod) => pod.spec.nodeName)).toContain('node-2');
  const [database] = await readyPods(client, namespace, 'db', 1);
  await kubectl('exec db-0 -- touch /data/kept');

  await cluster.coracle('node stop node-2');
  await eventually(async () => {
    const healed = (await podsOf(client, namespace, 'web')).filter(isPodReady);
    expect(healed.map((pod) => pod.spec.nodeName)).toEqual(Array(4).fill('node-1'));
    const endpoints = (await client.list(EndpointSlices, { namespace })).items.flatMap(
      (slice) => slice.endpoints ?? [],
    );
    expect(
      endpoints
        .filter(({ conditions }) => conditions.ready)
        .map(({ targetRef }) => targetRef?.name)
        .sort(),
    ).toEqual(names(healed));
    for (let request = 0; request < 10; request++) expect(names(healed)).toContain(await hostOf(spec.clusterIP));
  });
  expect(await kubectl('get node node-2')).toMatch('NotReady');
  const waiting = await client.get(Pods, { namespace, name: 'db-0' });
  expect([waiting.metadata.uid, isDeleting(waiting), isPodReady(waiting)]).toEqual([
    database?.metadata.uid,
    false,
    false,
  ]);

  await cluster.coracle('node start node-2');
  await readyPods(client, namespace, 'db', 1);
  expect(await kubectl('exec db-0 -- ls /data')).toBe('kept');
  await until(async () => (await podsOf(client, namespace, 'web')).length === 4);
  expect((await client.get(Nodes, { name: 'node-2' })).spec.taints).toBeUndefined();
});
