import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { Nodes } from '@coracle/api';
import { afterAll } from 'vitest';
import { imageArchive } from '../support/images.ts';
import { eventually, type Registry, startRegistry, type TestCluster, until } from '../support/index.ts';
import { idle, podTest, shell } from './pods.fixture.ts';

let registry: Registry;
afterAll(() => registry?.stop());

const test = podTest(async () => {
  registry = await startRegistry();
  await registry.push('busybox:1.36');
  return { nodes: 1, images: ['busybox:1.36'], registryMirror: registry.url };
}, ['docker-registry', 'skopeo']).concurrent;

const using = (image: string, imagePullPolicy = 'IfNotPresent') => ({
  containers: [shell('main', idle, { image, imagePullPolicy })],
});

/** The same registry under another name, behind a gate that may delay a request or ask for a password. */
async function gatedRegistry(cluster: TestCluster, name: string, admits: (authorization?: string) => Promise<boolean>) {
  const requests: string[] = [];
  const server = createServer(async ({ method, url, headers }, response) => {
    requests.push(`${method} ${url}`);
    if (!(await admits(headers.authorization)))
      return void response.writeHead(401, { 'www-authenticate': 'Basic realm="test"' }).end();
    request(`${registry.url}${url}`, { method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode ?? 500, answer.headers)),
    )
      .on('error', () => response.destroy())
      .end();
  });
  const { gateway } = cluster.local.ranges;
  await once(server.listen(0, gateway).unref(), 'listening');
  const host = `${gateway}:${(server.address() as AddressInfo).port}`;
  const folder = join(cluster.node('node-1').containerd, 'certs.d', host);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'hosts.toml'), `server = "http://${host}"\n[host."http://${host}"]\n`);
  await registry.push('busybox:1.36', `${name}:1`);
  return { host, image: `${host}/${name}:1`, requests };
}

test('an image that the mirror lacks is retried until it is there', async ({ pods, client, expect }) => {
  await pods.create('a', using('late:1'));
  await pods.event('a', 'Failed: Error: ErrImagePull');
  await pods.main('a', {
    state: { waiting: { reason: 'ImagePullBackOff', message: expect.stringContaining('docker.io/library/late:1') } },
  });
  await registry.push('busybox:1.36', 'library/late:1');
  await pods.ready('a');
  await pods.event('a', 'Pulled: Successfully pulled image "late:1"');
  await eventually(async () => {
    const { status } = await client.get(Nodes, { name: 'node-1' });
    expect(status.images?.flatMap(({ names }) => names)).toContain('docker.io/library/late:1');
  });
});

test('under Always an image is pulled although it is present', async ({ pods }) => {
  await pods.create('a', using('busybox:1.36', 'Always'));
  await pods.event('a', 'Pulling: Pulling image "busybox:1.36"');
  await pods.ready('a');
});

test('under Never a pod waits until the image is loaded', async ({ pods, cluster }) => {
  await pods.create('a', using('nginx:1.27', 'Never'));
  await pods.main('a', { state: { waiting: { reason: 'ErrImageNeverPull' } } });
  await cluster.coracle(['image', 'load', await imageArchive('nginx:1.27')]);
  await pods.ready('a');
});

test('a name that is no image name is not pulled', async ({ pods }) => {
  await pods.create('a', using('Busybox:1:2'));
  await pods.main('a', { state: { waiting: { reason: 'InvalidImageName' } } });
});

test('a private image is pulled as soon as its pull secret exists', async ({ pods, cluster, kubectl }) => {
  const { host, image } = await gatedRegistry(
    cluster,
    'private',
    async (header) => header === `Basic ${btoa('ann:open')}`,
  );
  await pods.create('a', { ...using(image), imagePullSecrets: [{ name: 'login' }] });
  await pods.event('a', 'FailedToRetrieveImagePullSecret');
  await pods.main('a', { state: { waiting: { reason: 'ImagePullBackOff' } } });
  await kubectl(
    `create secret docker-registry login --docker-server=${host} --docker-username=ann --docker-password=open`,
  );
  await pods.ready('a');
});

test('pods share one pull, and a slow one holds up no other pod and no deletion', async ({
  pods,
  cluster,
  kubectl,
  expect,
}) => {
  let open = false;
  const { image, requests } = await gatedRegistry(cluster, 'slow', () => until(() => open));
  for (const name of ['a', 'b', 'c']) await pods.create(name, using(image));
  for (const name of ['a', 'b', 'c']) await pods.event(name, 'Pulling');
  await pods.create('quick', using('busybox:1.36', 'Always'));
  await pods.ready('quick');
  await kubectl('delete pod a');
  open = true;
  await Promise.all([pods.ready('b'), pods.ready('c')]);
  expect(requests.filter((each) => each.endsWith('/manifests/1'))).toHaveLength(1);
});
