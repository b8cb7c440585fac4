// These tests take one cluster through its life, in order.
import {
  chmodSync,
  chownSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { DaemonSets, Deployments, Pods, StatefulSets } from '@coracle/api';
import { Client } from '@coracle/client';
import { type ComponentStatus, DataFolder, status } from '@coracle/cluster';
import { afterAll, expect } from 'vitest';
import { giveToOwner, letOwnerRead } from '../../packages/cluster/src/parts/folder/owner.ts';
import { ImageStore } from '../../packages/cluster/src/parts/images/store.ts';
import { ctr } from '../../packages/cluster/src/parts/nodes/ctr.ts';
import { findProcess, stopProcess } from '../../packages/cluster/src/parts/supervisor/supervisor.ts';
import { coracleEntry, eventually, requireOrSkip, scratchTest, type Tool, tool, until } from '../support/index.ts';
import { appImage } from './images.fixture.ts';
import {
  asUser,
  buildsRunning,
  bytesOfImages,
  OWNER,
  podSpec,
  STRANGER,
  type SudoCluster,
  saveBuild,
  sudoCluster,
} from './owner.fixture.ts';

let starting: Promise<SudoCluster> | undefined;
afterAll(async () => (await starting)?.remove());

const test = scratchTest.extend<{ cluster: SudoCluster; owner: Tool; client: Client }>({
  async cluster({ skip }, use) {
    requireOrSkip({ skip }, 'etcd', 'nodes');
    const isFirst = !starting;
    starting ??= sudoCluster();
    if (isFirst) await (await starting).sudo('up --nodes 1');
    await use(await starting);
  },
  owner: ({ cluster }, use) => use(cluster.coracleAs(OWNER)),
  async client({ cluster }, use) {
    const client = await Client.fromKubeconfig({ kubeconfig: cluster.folder.kubeconfig });
    await use(client);
    await client.close();
  },
});

scratchTest(
  'sudo starts no cluster in a folder that a stranger has made where anyone may write',
  async ({ scratch, skip }) => {
    requireOrSkip({ skip }, 'etcd', 'nodes');
    const folder = new DataFolder(join(scratch, 'waiting'));
    mkdirSync(folder.root);
    chownSync(folder.root, STRANGER, STRANGER);
    chmodSync(scratch, 0o1777);
    const env = { SUDO_UID: `${OWNER}`, SUDO_GID: `${OWNER}`, CORACLE_DIR: folder.root };
    await expect(tool(process.execPath, [coracleEntry], env)('up --nodes 0')).rejects.toThrow("is another user's");
    expect(readdirSync(folder.root)).toEqual([]);
  },
);

/** A probe gives up on a stalled machine, so this asks until all is ready. */
const readyComponents = (coracle: Tool) =>
  until(async () => {
    const { components, problems } = JSON.parse(await coracle('status --json'));
    return !problems && components.every(({ ready }: ComponentStatus) => ready) && components;
  });

test('the owner sees the status and the logs, also of a later node and a restarted containerd', async ({
  cluster: { folder, sudo },
  owner,
}) => {
  await sudo('node add');
  const pid = findProcess(folder, 'containerd/node-1')?.pid;
  process.kill(Number(pid), 'SIGKILL');
  await until(() => ![pid, undefined].includes(findProcess(folder, 'containerd/node-1')?.pid));
  const names = (components: ComponentStatus[]) => components.map(({ name }) => name);
  expect(names(await readyComponents(owner))).toEqual(names(await status(folder)));
  expect(await owner('logs nodeagent')).toMatch(/node-1.*node-2/s);
});

test('the owner loads a new build, which moves only its new layer and names the pods that run the old one', async ({
  cluster,
  owner,
  client,
}) => {
  const { folder } = cluster;
  expect(await owner(['image', 'load', await saveBuild(cluster.shared, 'one')])).toBe(`Loaded ${appImage}`);
  const labels = { app: 'app' };
  const selector = { matchLabels: labels };
  const templateOf = (image: string, own = labels) => ({ metadata: { labels: own }, spec: podSpec(image) });
  const metadata = { namespace: 'default', name: 'app' };
  await client.create(Deployments, { metadata, spec: { selector, template: templateOf('library/app:1') } });
  await client.create(Pods, { metadata: { ...metadata, name: 'alone' }, spec: podSpec('index.docker.io/app:1') });
  // These have no pods.
  const idle = { selector: { matchLabels: { app: 'idle' } }, template: templateOf(appImage, { app: 'idle' }) };
  await client.create(StatefulSets, { metadata, spec: { ...idle, replicas: 0 } });
  const nowhere = {
    ...idle.template,
    spec: { ...podSpec('other:1'), initContainers: [{ name: 'first', image: 'app:1' }], nodeSelector: labels },
  };
  await client.create(DaemonSets, { metadata, spec: { ...idle, template: nowhere } });
  const other = { ...idle, replicas: 0, template: templateOf('app:11', { app: 'idle' }) };
  await client.create(Deployments, { metadata: { ...metadata, name: 'other' }, spec: other });
  await eventually(async () => expect(await buildsRunning(client)).toEqual(['one', 'one']));

  const before = await bytesOfImages(folder);
  const second = await saveBuild(cluster.shared, 'two');
  expect(await owner(['image', 'load', second])).toMatch(
    /still run the old image(?=.*default +alone )(?=.*default +app-)/s,
  );
  // The layer below has over 1 MB.
  await eventually(async () => expect((await bytesOfImages(folder)) - before).toBeLessThan(500_000));
  const packed = await ctr(folder, 'node-2', ['content', 'list', '--quiet']);
  const layers = new ImageStore(folder).find(appImage)?.build.layers ?? [];
  expect(layers.map(({ digest }) => packed.includes(digest))).toEqual([false, false]);
  await owner('image prune');
  const { spec, status: alone } = await client.get(Pods, { namespace: 'default', name: 'alone' });
  expect(await ctr(folder, String(spec.nodeName), ['images', 'list', '--quiet'])).toContain(
    alone.containerStatuses?.[0]?.imageID,
  );

  const output = await owner(['image', 'load', '--restart', second]);
  expect(output.match(/^Restarted \S+/gm)).toEqual(
    ['deployment', 'statefulset', 'daemonset'].map((kind) => `Restarted ${kind}/app`),
  );
  expect(output).toMatch(/still run the old image:\n.*\ndefault +alone .*\nCreate/);
  await eventually(async () => expect(await buildsRunning(client)).toEqual(['one', 'two']));
});

test("the owner's dump has the pods' logs, also while no API server answers", async ({
  cluster: { folder, shared, sudo },
  owner,
}) => {
  const target = join(shared, 'dump');
  mkdirSync(target);
  chownSync(target, OWNER, OWNER);
  await stopProcess(folder, 'apiserver');
  await owner(['dump', target]).finally(() => sudo('up'));
  expect(readFileSync(join(target, 'missing.txt'), 'utf8')).not.toContain('EACCES');
  expect(readFileSync(join(target, 'pods/default/alone/main.log'), 'utf8')).toContain(' one\n');
  expect(readFileSync(join(target, 'components/nodeagent.node-1.log'), 'utf8')).not.toBe('');
});

test('an image is removed only once no pod uses it, also from a node that is stopped', async ({
  cluster,
  owner,
  client,
}) => {
  const { folder, sudo } = cluster;
  const onNode = (node: string) => ctr(folder, node, ['images', 'list', '--quiet']);
  expect((await owner.attempt('image remove app:1')).stderr).toMatch(/is used by the pods .*default\/alone/);
  const listed = JSON.parse(await owner('image list --json'));
  expect(listed).toMatchObject([{ name: appImage, nodes: ['node-1', 'node-2'] }]);
  const first = (await client.get(Pods, { namespace: 'default', name: 'alone' })).status.containerStatuses?.[0]
    ?.imageID;
  await client.delete(Pods, { namespace: 'default', name: 'alone' });
  await eventually(async () => {
    await owner('image prune');
    for (const node of ['node-1', 'node-2']) expect(await onNode(node)).not.toContain(first);
  });
  await until(async () => (await client.list(Pods, { namespace: 'default' })).items.length === 1);
  expect(await buildsRunning(client)).toEqual(['two']);

  await client.delete(Deployments, { namespace: 'default', name: 'app' });
  await until(async () => (await client.list(Pods, { namespace: 'default' })).items.length === 0);
  await sudo('node stop node-2');
  expect(await owner('image remove app:1')).toBe(`Removed ${appImage}`);
  expect(new ImageStore(folder).digests()).toEqual([]);
  await sudo('node start node-2');
  for (const node of ['node-1', 'node-2']) expect(await onNode(node)).not.toContain(appImage);
});

test('the owner gets no authority and no volume, and another user nothing', async ({ cluster }) => {
  const { folder } = cluster;
  for (const path of ['pki/ca.key', 'pki/etcd-ca.key', 'pki/service-account.key', 'etcd/etcd', 'nodes/node-1/host'])
    expect((await asUser(OWNER).attempt(['test', '-r', join(folder.root, path)])).code, path).toBe(1);
  expect(statSync(folder.root)).toMatchObject({ uid: OWNER, mode: 0o40700 });
  for (const command of ['status', 'logs etcd', 'image list'])
    expect(await cluster.coracleAs(STRANGER).attempt(command)).toMatchObject({ code: 1, stdout: '' });
});

test("root shares nothing that a link in the owner's folder leads to", async ({ cluster: { folder }, scratch }) => {
  const [secret, linked, mine] = [join(scratch, 'secret'), join(scratch, 'linked'), join(folder.root, 'mine')];
  for (const file of [secret, linked]) writeFileSync(file, '', { mode: 0o600 });
  mkdirSync(mine);
  symlinkSync(secret, join(mine, 'file'));
  symlinkSync(scratch, join(mine, 'folder'));
  linkSync(linked, join(mine, 'hard'));
  const paths = ['file', 'folder', 'folder/secret', 'hard'].map((path) => join(mine, path));
  letOwnerRead(folder, ...paths);
  giveToOwner(folder, ...paths);
  for (const path of [secret, linked, scratch])
    expect([statSync(path).uid, statSync(path).mode & 0o077]).toEqual([0, 0]);
});

test('only sudo stops the cluster, and the owner sees that it is stopped', async ({ cluster, owner }) => {
  expect((await owner.attempt('down --purge')).stderr).toContain('use sudo for this too');
  expect(statSync(cluster.folder.kubeconfig).uid).toBe(OWNER);
  await cluster.sudo('down --now');
  expect(await owner('status')).toContain('The cluster is stopped. Resume it with: sudo coracle up');
  expect(await owner(['image', 'load', await saveBuild(cluster.shared, 'three')])).toBe(`Loaded ${appImage}`);
});
