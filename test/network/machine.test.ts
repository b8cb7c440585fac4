// Between the machine and its cluster: published ports, host.coracle.internal and the registry. One story on one cluster.
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { ConfigMaps, Pods } from '@coracle/api';
import { down, status, up } from '@coracle/cluster';
import { onTestFinished } from 'vitest';
import { isListening, pickPort } from '../../packages/cluster/src/system/ports.ts';
import { asUser, STRANGER } from '../cluster/owner.fixture.ts';
import { clusterTest, eventually, imageArchive, tool } from '../support/index.ts';
import { inNamespace, nginx } from './network.fixture.ts';

const [site, nodePort, hostPort, spare, registry] = await Promise.all(Array.from({ length: 5 }, () => pickPort()));
const publish = [`${site}:80`, `${nodePort}:30080`, `${hostPort}:8081`];
const announcement = { namespace: 'kube-public', name: 'local-registry-hosting' };

const test = clusterTest({ nodes: 2, images: ['nginx:1.27'], publish, registry }, ['skopeo', 'kubectl']).extend({
  here: ({ cluster }, use) => use(inNamespace(cluster.client, cluster.kubectl(), 'default')),
});

/** Sends a request and closes its own side, which must not cut the answer off. */
const finishRequest = (socket) => text(socket.end('GET / HTTP/1.0\r\n\r\n'));
const get = (port, host = '127.0.0.1') => finishRequest(connect(port, host));

async function serveOnMachine(host, port = 0) {
  const server = createServer((_, response) => response.end('the machine'));
  await once(server.listen(port, host), 'listening');
  onTestFinished(() => void server.close());
  return server.address().port;
}

test('a port leads to a node port, a host port or the Ingress, on whichever node has the pod', async ({
  cluster,
  here,
  expect,
}) => {
  await expect(get(hostPort)).rejects.toThrow(/ECONNRESET|EPIPE/);
  await here.pod('web', 'node-2', { ...nginx, ports: [{ containerPort: 80, hostPort: 8081 }] });
  await here.service('web', {
    type: 'NodePort',
    externalTrafficPolicy: 'Local',
    ports: [{ port: 80, nodePort: 30080 }],
  });
  await cluster.kubectl()('create ingress web --rule /*=web:80');
  for (const port of [hostPort, nodePort]) await eventually(async () => expect(await get(port)).toContain('Welcome'));
  await eventually(async () => expect(await (await fetch(`http://127.0.0.1:${site}`)).text()).toContain('Welcome'));
  await cluster.kubectl()('delete ingress web');
  expect(await isListening({ host: cluster.local.ranges.gateway, port: site })).toBe(false);

  expect(await cluster.coracle('status')).toContain(`127.0.0.1:${site} leads to port 80 of the Ingress.`);
  expect(JSON.parse(await cluster.coracle('status --json'))).toMatchObject({
    published: expect.arrayContaining([{ address: '127.0.0.1', port: nodePort, target: 30080 }]),
    registry: `localhost:${registry}`,
  });
});

test('pods reach the machine by name, whatever their DNS, but not what listens on its loopback only', async ({
  here,
  expect,
}) => {
  const [open, loopback] = [await serveOnMachine('0.0.0.0'), await serveOnMachine('127.0.0.1')];
  const idle = { name: 'main', image: nginx.image, command: ['sleep', '3600'], resources: nginx.resources };
  await here.pod('on-node', 'node-1', idle, { hostNetwork: true });
  for (const pod of ['web', 'on-node']) {
    const fetchFrom = (port) => here.inside(pod, `wget -qO- http://host.coracle.internal:${port}/`);
    expect(await fetchFrom(open)).toBe('the machine');
    await expect(fetchFrom(loopback)).rejects.toThrow('refused');
  }
});

test('nodes pull from the registry under the names that the machine pushes to', async ({ client, here, expect }) => {
  const push = tool('skopeo', ['--insecure-policy', 'copy', '--dest-tls-verify=false']);
  await push([`oci-archive:${await imageArchive('nginx:1.27')}`, `docker://localhost:${registry}/team/app:1`]);
  for (const [index, host] of ['localhost', '127.0.0.1'].entries()) {
    const { metadata } = await here.pod(`pulled-${index}`, 'node-1', {
      ...nginx,
      image: `${host}:${registry}/team/app:1`,
    });
    await client.delete(Pods, metadata);
  }
  expect((await client.get(ConfigMaps, announcement)).data['localRegistryHosting.v1']).toContain(
    `host: "localhost:${registry}"\n`,
  );
});

test('a pod can read the registry, and cannot push to it', async ({ here, expect }) => {
  const url = `http://host.coracle.internal:${registry}/v2/team/app`;
  for (const pod of ['web', 'on-node']) {
    expect(await here.inside(pod, `wget -qO- ${url}/tags/list`)).toContain('"1"');
    await expect(here.inside(pod, `wget -qO- --post-data=x ${url}/blobs/uploads/`)).rejects.toThrow('405');
  }
});

test('another user of the machine cannot connect to the registry', async ({ expect }) => {
  for (const address of ['127.0.0.1', '127.0.0.50']) {
    const list = ['busybox', 'wget', '-Y', 'off', '-qO-', `http://${address}:${registry}/v2/_catalog`];
    expect(await asUser(0)(list)).toContain('team/app');
    await expect(asUser(STRANGER)(list)).rejects.toThrow('refused');
  }
});

test('a port that is in use is refused, and a change restarts nothing and cuts no other connection', async ({
  cluster,
  expect,
}) => {
  const before = await status(cluster.folder);
  const taken = await serveOnMachine('0.0.0.0');
  await expect(up(cluster.folder, { publish: [`${taken}:80`] })).rejects.toThrow(`port ${taken} is already in use`);
  await expect(up(cluster.folder, { registry: taken })).rejects.toThrow(`port ${taken} is already in use`);

  const open = connect(nodePort, '127.0.0.1');
  await once(open, 'connect');
  await cluster.coracle(`up --publish ${nodePort}:30080 --publish 0.0.0.0:${spare}:8081`);
  expect(await finishRequest(open)).toContain('Welcome');
  expect(await get(spare, cluster.local.ranges.gateway)).toContain('Welcome');
  await expect(get(hostPort)).rejects.toThrow('ECONNREFUSED');
  const pids = (components) => components.map(({ name, pid }) => [name, pid]);
  expect(pids(await status(cluster.folder))).toEqual(pids(before));
});

test('the ports and the images come back after `down`', async ({ cluster, expect }) => {
  await down(cluster.folder, { now: true });
  for (const port of [nodePort, registry]) await expect(get(port)).rejects.toThrow('ECONNREFUSED');
  await up(cluster.folder);
  await eventually(async () => expect(await get(spare)).toContain('Welcome'));
  expect(await (await fetch(`http://127.0.0.1:${registry}/v2/_catalog`)).json()).toEqual({
    repositories: ['team/app'],
  });
});

test("switched off, they leave no process or announcement, and a user's own announcement stays", async ({
  cluster,
  client,
  expect,
}) => {
  await cluster.coracle(['up', '--publish', '', '--no-registry']);
  expect((await status(cluster.folder)).map(({ name }) => name).join()).not.toMatch(/publisher|registry/);
  expect(await client.find(ConfigMaps, announcement)).toBeUndefined();

  const own = await client.create(ConfigMaps, {
    metadata: announcement,
    data: { 'localRegistryHosting.v1': 'host: a' },
  });
  await up(cluster.folder);
  expect(await client.get(ConfigMaps, announcement)).toEqual(own);

  await down(cluster.folder, { purge: true });
  // Only kubectl's cache is left.
  expect([readdirSync(cluster.folder.root), readdirSync(cluster.folder.path('run'))]).toEqual([['run'], ['kubectl']]);
});
