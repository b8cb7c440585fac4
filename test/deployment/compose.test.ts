// One story on one cluster: each test goes on from where the last left it.
import { readFileSync } from 'node:fs';
import { afterAll, test as base, expect, vi } from 'vitest';
import { eventually, imageArchive, requireOrSkip, skipForLackOf } from '../support/index.ts';
import { ComposeCluster, docker } from './compose.fixture.ts';
import { containersOf, expectTrafficAcrossNodes, readJson, readyWebPods } from './journey.fixture.ts';

vi.setConfig({ testTimeout: 600_000 });

let cluster;
let starting;
afterAll(() => cluster?.remove());

const test = base.extend({
  async kubectl({ skip, task }, use) {
    requireOrSkip({ skip }, 'docker', 'kubectl', 'nginx');
    if ((await docker.attempt('info')).code !== 0) skipForLackOf({ skip }, 'a Docker engine that answers');
    cluster ??= new ComposeCluster();
    starting ??= cluster.up();
    await starting;
    await use(cluster.kubectl);
    if (task.result?.state === 'fail') console.error(await cluster.compose('logs --tail=25'));
  },
});

const inside = async (service, script) => (await cluster.container(service).exec(['sh', '-c', script])).stdout.trim();

test('an image is loaded, a Deployment applied, and traffic crosses the nodes', async ({ kubectl }) => {
  const input = readFileSync(await imageArchive('nginx:1.27'));
  for (const node of ['node-1', 'node-2']) await cluster.compose(`exec -T ${node} load-image`, { input });
  await kubectl('wait --for=condition=Ready nodes node-1 node-2 --timeout=60s');
  // A node that is Ready keeps its first taint for a moment, in which the other would get every pod.
  await eventually(async () => expect(await kubectl('get nodes -o jsonpath={..taints}')).toBe(''));
  await kubectl('apply -f examples/web.yaml');
  await expectTrafficAcrossNodes(kubectl);
  expect(await kubectl('get --raw /api/v1/namespaces/default/services/web/proxy/')).toBe('Welcome to nginx!');
});

test('a deleted pod is replaced', async ({ kubectl }) => {
  const [{ metadata }] = await readyWebPods(kubectl);
  await kubectl(`delete pod ${metadata.name}`);
  expect((await readyWebPods(kubectl)).map((pod) => pod.metadata.uid)).not.toContain(metadata.uid);
});

test('someone who may only read pods is refused a create', async ({ kubectl }) => {
  await kubectl('create rolebinding reader --clusterrole=view --user=reader');
  await eventually(() => kubectl('get pods --as=reader'));
  expect((await kubectl.attempt('run intruder --image=nginx:1.27 --as=reader')).stderr).toContain(
    'User "reader" cannot create resource "pods"',
  );
});

test('each container has its own keys only, etcd is out of the nodes’ reach, and the API is on loopback', async ({
  kubectl,
}) => {
  const keysOf = async (service) =>
    (await inside(service, 'grep -rlE "PRIVATE KEY|client-key-data" . | sort')).split('\n');
  expect(await keysOf('scheduler')).toEqual(['./kubeconfig']);
  expect(await keysOf('controller-manager')).toEqual(['./kubeconfig']);
  expect(await keysOf('node-1')).toEqual(['./kubeconfig', './server.key']);
  expect(await keysOf('etcd')).toEqual(['./server.key']);

  const connect = `timeout 2 busybox nc ${cluster.container('etcd').getIpAddress(`${cluster.project}_storage`)} 2379 -e true; echo $?`;
  await eventually(async () => expect(await inside('apiserver', connect)).toBe('0'));
  expect(await inside('node-1', connect)).not.toBe('0');

  expect(await docker(`port ${cluster.container('apiserver').getId()}`)).toBe(`6443/tcp -> 127.0.0.1:${cluster.port}`);
  expect(await kubectl('config view -o jsonpath={.clusters[0].cluster.server}')).toBe(
    `https://127.0.0.1:${cluster.port}`,
  );
});

test("the API server's container restarts with nothing lost", async ({ kubectl }) => {
  await kubectl('create configmap kept --from-literal=written=before');
  const before = containersOf(await readyWebPods(kubectl));
  await cluster.container('apiserver').restart({ timeout: 0 });
  await eventually(async () => expect((await readJson(kubectl, 'configmap kept')).data).toEqual({ written: 'before' }));
  expect(containersOf(await readyWebPods(kubectl))).toEqual(before);
  await expectTrafficAcrossNodes(kubectl);
});

test('the state survives down and up', async ({ kubectl }) => {
  const before = await readJson(kubectl, 'configmap kept');
  await cluster.down();
  await cluster.up();
  expect(await readJson(kubectl, 'configmap kept')).toEqual(before);
  await eventually(() => expectTrafficAcrossNodes(kubectl), 120_000);
});

test('published ports lead from loopback to a node port and the Ingress, and pods reach the machine', async ({
  kubectl,
}) => {
  const [site, direct, own] = [1, 2, 3].map((offset) => cluster.port + offset);
  await kubectl('create ingress web --rule /*=web:80');
  await kubectl('expose service web --name=direct --type=NodePort');
  const { nodePort } = (await readJson(kubectl, 'service direct')).spec.ports[0];
  expect((await cluster.publish(`${site}:80`, `${direct}:${nodePort}`)).split('\n').sort()).toEqual(
    [`80/tcp -> 127.0.0.1:${site}`, `${nodePort}/tcp -> 127.0.0.1:${direct}`].sort(),
  );
  for (const port of [direct, site])
    await eventually(
      async () => expect(await cluster.onMachine(`curl -sS 127.0.0.1:${port}`)).toContain('Welcome'),
      120_000,
    );

  await cluster.onMachine(`mkdir /site && echo the machine >/site/index.html && busybox httpd -p ${own} -h /site`);
  expect(await kubectl(`exec deployment/web -- wget -qO- http://host.coracle.internal:${own}/`)).toBe('the machine');

  await cluster.compose('up --detach --no-deps publisher');
  expect(await cluster.compose('ps --all --quiet publisher')).toBe('');
});

test("when a node's power is cut, its pods come back on the other", async ({ kubectl }) => {
  await cluster.compose('kill node-2');
  await eventually(async () => {
    const { items } = await readJson(kubectl, 'endpointslices -l kubernetes.io/service-name=web');
    const ready = items.flatMap((slice) => slice.endpoints ?? []).filter(({ conditions }) => conditions.ready);
    expect(ready.map((endpoint) => endpoint.nodeName)).toEqual(['node-1', 'node-1', 'node-1']);
  }, 120_000);
  const { spec } = await readJson(kubectl, 'service web');
  await eventually(async () =>
    expect(await inside('node-1', `for i in $(seq 10); do curl -sm 2 ${spec.clusterIP}; done | grep -c Welcome`)).toBe(
      '10',
    ),
  );
});
