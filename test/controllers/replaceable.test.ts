import { join } from 'node:path';
import { Deployments, Leases, Namespaces, Nodes, Pods, ReplicaSets } from '@coracle/api';
import { Client } from '@coracle/client';
import { expect, onTestFinished } from 'vitest';
import {
  clusterTest,
  coracleTool,
  eventually,
  requireOrSkip,
  scratchTest,
  type Tool,
  tool,
  until,
} from '../support/index.ts';
import { kill, startUpstream, startUpstreamProgram } from '../support/upstream.ts';
import { podsOf, workload } from './workloads.fixture.ts';

const test = clusterTest({ without: ['controller-manager', 'scheduler'] });

function startComponent(kubeconfig: string, args: string) {
  const child = coracleTool().start([...args.split(' '), `--kubeconfig=${kubeconfig}`, '--log-level=warn']);
  child.stderr.pipe(process.stderr);
  onTestFinished(() => kill(child));
  return child;
}

/** Rolls a Deployment out twice and deletes it, playing the part of the one node. */
async function rollOut(client: Client, kubectl: Tool, namespace: string, podSpec = {}): Promise<void> {
  const capacity = { cpu: '4', memory: '4Gi', pods: '20' };
  await client.create(Nodes, {
    metadata: { name: 'node' },
    status: { capacity, conditions: [{ type: 'Ready', status: 'True' }] },
  });
  const { metadata } = await client.create(
    Deployments,
    workload(namespace, 'web', { replicas: 3 }, { terminationGracePeriodSeconds: 0, ...podSpec }),
  );
  const served = () =>
    until(async () => {
      const status = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };
      const starting = (await podsOf(client, namespace, 'web')).filter(
        (pod) => pod.spec.nodeName && pod.status.phase === 'Pending',
      );
      for (const pod of starting) await client.patch(Pods, pod.metadata, { status }, { subresource: 'status' });
      return (await kubectl('rollout status deployment/web --watch=false')).includes('successfully rolled out');
    });
  await served();
  await kubectl('set env deployment/web VERSION=2');
  await served();
  expect((await podsOf(client, namespace, 'web')).map(({ spec }) => spec.containers[0]?.env?.[0]?.value)).toEqual([
    '2',
    '2',
    '2',
  ]);
  await client.delete(Deployments, metadata);
  await until(async () => (await podsOf(client, namespace, 'web')).length === 0);
  await client.delete(Namespaces, { name: namespace });
  await until(async () => !(await client.find(Namespaces, { name: namespace })));
}

scratchTest(
  "Coracle's controller manager and scheduler roll out a Deployment on upstream's API server",
  async ({ skip }) => {
    requireOrSkip({ skip }, 'etcd', 'kube-apiserver', 'kubectl');
    const upstream = await startUpstream({ controllerManager: false, scheduler: false });
    onTestFinished(upstream.stop);
    const client = await Client.fromKubeconfig(upstream);
    onTestFinished(() => client.close());
    startComponent(upstream.kubeconfig, 'controller-manager --node-monitor-grace-period=1h');
    startComponent(upstream.kubeconfig, 'scheduler');
    await client.create(Namespaces, { metadata: { name: 'guest' } });
    await rollOut(client, tool('kubectl', ['--namespace=guest'], { KUBECONFIG: upstream.kubeconfig }), 'guest');
  },
);

test("upstream's controller manager rolls out a Deployment on Coracle", async ({
  cluster,
  client,
  kubectl,
  namespace,
  scratch,
  skip,
}) => {
  requireOrSkip({ skip }, 'kube-controller-manager');
  const flags = [
    `--kubeconfig=${cluster.kubeconfig}`,
    '--leader-elect=false',
    '--secure-port=0',
    '--node-monitor-grace-period=1h',
    '--kube-api-qps=1000',
  ];
  const child = startUpstreamProgram('kube-controller-manager', flags, join(scratch, 'log'));
  onTestFinished(() => kill(child));
  await rollOut(client, kubectl, namespace, { nodeName: 'node' });
});

test('a standby takes over from a leader that is paused, which then stops; each runs only its own controllers', async ({
  cluster,
  client,
  namespace,
}) => {
  const replica = (name: string, controllers: string) =>
    startComponent(
      cluster.kubeconfig,
      `controller-manager --leader-elect-identity=${name} --leader-elect-lease-duration=10s --controllers=${controllers}`,
    );
  const leads = (name: string) =>
    until(
      async () =>
        (await client.get(Leases, { namespace: 'kube-system', name: 'kube-controller-manager' })).spec
          .holderIdentity === name,
    );
  const first = replica('first', '*,-replicaset');
  await leads('first');
  replica('second', 'replicaset');
  const { metadata } = await client.create(Deployments, workload(namespace, 'web'));
  await until(async () => (await client.get(Deployments, metadata)).status.observedGeneration);
  expect((await client.list(ReplicaSets, { namespace })).items).toHaveLength(1);
  expect(await podsOf(client, namespace, 'web')).toEqual([]);

  first.kill('SIGSTOP');
  await leads('second');
  await eventually(async () => expect(await podsOf(client, namespace, 'web')).toHaveLength(1));
  first.kill('SIGCONT');
  await until(() => first.exitCode === 1);
});

scratchTest.for([
  ['--controllers=*,-deploy', '"-deploy" is not one of serviceaccount,'],
  ['--cluster-cidr=10.0.0.0/25', '--node-cidr-mask-size must be from 25'],
  ['--load-balancer-range=10.0.0.0/24', 'needs --service-cluster-ip-range'],
  ['--cluster-signing-cert-file=package.json', 'give both or neither'],
])('the controller manager refuses %s', async ([flag, message]) => {
  const { code, stderr } = await coracleTool().attempt(`controller-manager ${flag}`);
  expect([code === 0, stderr]).toEqual([false, expect.stringContaining(message ?? '')]);
});
