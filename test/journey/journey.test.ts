import { statSync } from 'node:fs';
import { Deployments, EndpointSlices, isConditionTrue, Nodes, type Pod, Pods, Services } from '@coracle/api';
import type { Client } from '@coracle/client';
import { afterAll, describe, expect } from 'vitest';
import {
  clusterTest,
  eventually,
  fetchPage,
  type Registry,
  startRegistry,
  type TestCluster,
  tool,
  until,
} from '../support/index.ts';
import { startNeighbour } from '../support/neighbour.ts';

let registry: Registry | undefined;
afterAll(() => registry?.stop());

// The tests follow one Deployment in turn. No image is loaded, so the nodes pull nginx from the mirror.
const test = clusterTest(async () => {
  registry = await startRegistry();
  await registry.push('nginx:1.27');
  return { nodes: 2, images: [], registryMirror: registry.url };
}, ['nodes', 'kubectl', 'docker-registry', 'skopeo', 'curl']);

const web = { namespace: 'default', name: 'web' };
const isReady = (pod: Pod) => isConditionTrue(pod.status?.conditions, 'Ready') && !pod.metadata.deletionTimestamp;

function threeReadyPods(client: Client): Promise<Pod[]> {
  return eventually(async () => {
    const { items } = await client.list(Pods, { namespace: 'default', labelSelector: 'app=web' });
    expect(items.map(isReady)).toEqual([true, true, true]);
    return items;
  });
}

async function serviceUrl(client: Client): Promise<string> {
  return `http://${(await client.get(Services, web)).spec.clusterIP}`;
}

/** Asks until exactly these pods have answered. */
async function expectAnswersFrom(pods: Pod[], ask: () => Promise<string>): Promise<void> {
  await eventually(async () => {
    const answers = await Promise.all(Array.from({ length: 12 }, ask));
    expect(new Set(answers.map((answer) => answer.split(' ')[0]))).toEqual(
      new Set(pods.map((pod) => pod.metadata.name)),
    );
  });
}

async function runningContainers(cluster: TestCluster): Promise<string[]> {
  const lists = ['node-1', 'node-2'].map((name) => cluster.node(name).run('ctr --namespace k8s.io tasks list'));
  return (await Promise.all(lists))
    .flatMap((list) => list.split('\n').filter((line) => line.includes('RUNNING')))
    .map((line) => line.replace(/\s+/g, ' '))
    .sort();
}

describe('from kubectl apply to traffic', () => {
  test('two nodes are Ready, each with a pod range of its own', async ({ client }) => {
    const { items } = await client.list(Nodes);
    expect(items.map((node) => isConditionTrue(node.status?.conditions, 'Ready'))).toEqual([true, true]);
    expect(new Set(items.map((node) => node.spec.podCIDR)).size).toBe(2);
  });

  test('the example becomes three Ready pods, spread over both nodes', async ({ cluster, client }) => {
    const kubectl = cluster.kubectl();
    expect(await kubectl('apply -f examples/web.yaml')).toBe('deployment.apps/web created\nservice/web created');
    await kubectl('rollout status deployment/web --timeout=90s');
    const pods = await threeReadyPods(client);
    expect(new Set(pods.map((pod) => pod.spec.nodeName))).toEqual(new Set(['node-1', 'node-2']));
    expect(await kubectl('get deployment web')).toMatch(/^web +3\/3 +3 +3 /m);
    expect(await kubectl('apply -f examples/web.yaml')).toBe('deployment.apps/web unchanged\nservice/web unchanged');
  });

  test('the machine reaches each pod, and all of them through the Service', async ({ client }) => {
    const pods = await threeReadyPods(client);
    for (const pod of pods) expect(await fetchPage(`http://${pod.status?.podIP}/`)).toBe('Welcome to nginx!\n');
    const url = await serviceUrl(client);
    await expectAnswersFrom(pods, () => fetchPage(`${url}/who`));
  });

  test('a pod reaches the pods of both nodes, itself too, by the name of the Service', async ({ cluster, client }) => {
    const pods = await threeReadyPods(client);
    const ask = ['exec', 'deployment/web', '--', 'sh', '-c', 'for i in $(seq 20); do wget -qO- http://web/who; done'];
    await eventually(async () => {
      const answers = await cluster.kubectl()(ask);
      for (const pod of pods) expect(answers).toContain(pod.metadata.name);
    });
  });

  test('each step leaves the Events that describe shows', async ({ cluster }) => {
    const steps = {
      deployment: ['ScalingReplicaSet'],
      replicaset: ['SuccessfulCreate'],
      pod: ['Scheduled', 'Pulling', 'Pulled', 'Created', 'Started'],
    };
    for (const [kind, reasons] of Object.entries(steps)) {
      await eventually(async () => {
        const description = await cluster.kubectl()(`describe ${kind}`);
        for (const reason of reasons) expect(description).toMatch(new RegExp(`Normal +${reason} `));
      });
    }
  });

  test('a pod that is running but not ready gets no traffic', async ({ cluster, client }) => {
    const [unready, ...others] = await threeReadyPods(client);
    const name = unready?.metadata.name;
    const page = '/usr/share/nginx/html/index.html';
    const readyAddresses = async () => {
      const { items } = await client.list(EndpointSlices, {
        namespace: 'default',
        labelSelector: 'kubernetes.io/service-name=web',
      });
      return items.flatMap((slice) => slice.endpoints.filter((endpoint) => endpoint.conditions?.ready));
    };
    await cluster.kubectl()(`exec ${name} -- mv ${page} /tmp/page`);
    await until(async () => (await readyAddresses()).length === 2);
    const url = await serviceUrl(client);
    await expectAnswersFrom(others, () => fetchPage(`${url}/who`));
    await cluster.kubectl()(`exec ${name} -- mv /tmp/page ${page}`);
    await until(async () => (await readyAddresses()).length === 3);
  });

  test('a deleted pod is replaced, and the new one serves', async ({ cluster, client }) => {
    const [deleted] = await threeReadyPods(client);
    await cluster.kubectl()(`delete pod ${deleted?.metadata.name}`);
    const pods = await threeReadyPods(client);
    expect(pods.map((pod) => pod.metadata.uid)).not.toContain(deleted?.metadata.uid);
    const url = await serviceUrl(client);
    await expectAnswersFrom(pods, () => fetchPage(`${url}/who`));
  });

  test('whichever process is killed comes back, and no container is restarted or doubled', async ({
    cluster,
    client,
  }) => {
    const before = await eventually(async () => {
      const containers = await runningContainers(cluster);
      expect(containers, 'a sandbox and nginx for each pod').toHaveLength(6);
      return containers;
    });
    for (const name of [
      'apiserver',
      'controller-manager',
      'scheduler',
      'nodeagent/node-1',
      'containerd/node-2',
      'etcd',
    ]) {
      await cluster.kill(name);
    }
    // One more replica needs all of them to work again.
    await eventually(() => cluster.kubectl()('scale deployment/web --replicas=4'));
    await until(async () => (await client.get(Deployments, web)).status?.readyReplicas === 4);
    const after = await runningContainers(cluster);
    expect(after).toEqual(expect.arrayContaining(before));
    expect(after).toHaveLength(8);
  });
});

describe('who can reach what', () => {
  test('each process has an identity of its own, and none is an administrator', async ({ cluster }) => {
    const kubeconfigs = {
      'system:kube-controller-manager': cluster.folder.path('pki', 'controller-manager.kubeconfig'),
      'system:kube-scheduler': cluster.folder.path('pki', 'scheduler.kubeconfig'),
      'system:node:node-1': cluster.folder.path('nodes', 'node-1', 'kubeconfig'),
    };
    for (const [user, kubeconfig] of Object.entries(kubeconfigs)) {
      const kubectl = cluster.kubectl('default', kubeconfig);
      expect(await kubectl('auth whoami -o jsonpath={.status.userInfo.username}')).toBe(user);
      expect((await kubectl.attempt('auth can-i * *')).stdout).toMatch(/^no/);
    }
    expect(statSync(cluster.folder.root).mode & 0o777).toBe(0o700);
  });

  test('etcd answers only a certificate of its own authority', async ({ cluster }) => {
    const { pki } = cluster.local;
    const curl = tool('curl', ['--silent', '--http1.1', '--cacert', pki.files('etcd-ca').certFile]);
    const as = (name: string) => ['--cert', pki.files(name).certFile, '--key', pki.files(name).keyFile];
    for (const listener of ['etcd', 'etcd peer']) {
      const url = `https://127.0.0.1:${cluster.local.port(listener)}/version`;
      expect(await curl([...as('apiserver-to-etcd'), url])).toContain('etcdserver');
      expect((await curl.attempt([...as('admin'), url])).code).not.toBe(0);
      expect((await curl.attempt([url])).code).not.toBe(0);
    }
  });

  test('an unassigned address of the cluster is refused', async ({ cluster }) => {
    const { services, loadBalancers, pods } = cluster.local.ranges;
    for (const range of [services, loadBalancers, pods]) {
      const url = `http://${range.replace(/0\.0\/\d+$/, '250.250')}/`;
      await expect(fetchPage(url)).rejects.toThrow(/ECONNREFUSED|E(HOST|NET)UNREACH/);
      const { stderr } = await cluster.kubectl().attempt(`exec deployment/web -- timeout 10 wget -qO- ${url}`);
      expect(stderr).toMatch(/refused|No route|unreachable/);
    }
  });

  test('pods reach the LAN as the machine, and the LAN reaches nothing', async ({ cluster, client }) => {
    await using neighbour = await startNeighbour(0);
    const fromPod = (address: string) =>
      cluster.kubectl().attempt(`exec deployment/web -- timeout 10 wget -qO- http://${address}/`);
    expect((await fromPod(neighbour.address)).stdout).toBe(neighbour.machine);

    expect(await fetchPage(`http://${neighbour.linkLocal}/`)).toBe(neighbour.machine);
    expect((await fromPod(neighbour.linkLocal)).stderr).toMatch(/refused|No route|unreachable|denied/);

    const [pod] = (await client.list(Pods, { namespace: 'default' })).items;
    const port = cluster.local.port('apiserver');
    const urls = [
      `http://${pod?.status?.podIP}`,
      await serviceUrl(client),
      `https://${cluster.local.ranges.gateway}:${port}`,
      `https://${neighbour.machine}:${port}`,
    ];
    const attempts = await Promise.all(
      urls.map((url) => neighbour.run.attempt(`curl --insecure --show-error --silent --connect-timeout 1 ${url}`)),
    );
    for (const { stderr } of attempts) expect(stderr).toMatch(/Failed to connect|timed out/i);
  });
});
