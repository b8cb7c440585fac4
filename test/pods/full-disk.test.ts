import { readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { findCondition, Nodes, PersistentVolumeClaims, Pods, ServiceAccounts } from '@coracle/api';
import { afterAll, test as base, expect } from 'vitest';
import { attempt, eventually, requireOrSkip, until } from '../support/index.ts';
import { idle, mount, podsOf, shell } from './pods.fixture.ts';
import { startOnSmallDisk } from './small-disk.fixture.ts';

const namespace = 'default';
let starting: ReturnType<typeof startOnSmallDisk> | undefined;
afterAll(async () => (await starting)?.stop());

const test = base.extend({
  async cluster({ skip }, use) {
    requireOrSkip({ skip }, 'etcd', 'nodes', 'kubectl');
    starting ??= startOnSmallDisk(500, ['--nodes=2', '--flag=nodeagent:eviction-pressure-transition-period=2s']);
    const cluster = await starting;
    await until(() => cluster.client.find(ServiceAccounts, { namespace, name: 'default' }));
    // The taint follows the condition in both directions, and either one keeps a pod out.
    const takesPods = ({ spec, status }) =>
      !spec.taints?.length && findCondition(status.conditions, 'DiskPressure')?.status === 'False';
    await until(async () => (await cluster.client.list(Nodes)).items.every(takesPods));
    await use(cluster);
  },
  pods: ({ cluster }, use) => use(podsOf(cluster, namespace)),
});

/** What a pod writes to a tmpfs is charged to its memory. */
const writer = (script: string, fields = {}) =>
  shell('main', script, { resources: { requests: { memory: '4Mi' }, limits: { memory: '700Mi' } }, ...fields });
const scratch = { volumes: [{ name: 'v', emptyDir: {} }] };
const mounted = { volumeMounts: [mount('v', '/v')] };
const flood = (file: string) => `dd if=/dev/zero of=${file} bs=1M count=600; ${idle}`;
const [on1, on2] = [{ nodeName: 'node-1' }, { nodeName: 'node-2' }];

test('small pods start beside those that will misbehave', async ({ pods }) => {
  for (const [name, node] of Object.entries({ near: on1, far: on2 })) {
    const script = `head -c 100000 /dev/zero >/v/kept; ${idle}`;
    await pods.create(name, { ...node, ...scratch, containers: [writer(script, mounted)] });
    await pods.ready(name);
  }
});

test.for([
  ['volume', flood('/v/file')],
  ['layer', flood('/tmp/file')],
  ['message', flood('/dev/termination-log')],
  ['resolver', flood('/etc/resolv.conf')],
  ['deleted', `exec 3>/v/file; rm /v/file; head -c 600000000 /dev/zero >&3; ${idle}`],
  ['inodes', `cd /v; seq 60000 | xargs touch 2>/dev/null; ${idle}`],
])('a pod that floods the disk (%s) is evicted alone, and its files go', async ([name, script], { pods, cluster }) => {
  const before = cluster.freeMegabytes();
  await pods.create(name, { ...on1, ...scratch, containers: [writer(script, mounted)] });
  const { status } = await pods.phase(name, 'Failed');
  const resource = name === 'inodes' ? name : 'ephemeral-storage';
  expect(status).toMatchObject({
    reason: 'Evicted',
    message: expect.stringContaining(`low on resource: ${resource}.`),
  });
  expect(findCondition(status.conditions, 'DisruptionTarget')?.reason).toBe('TerminationByKubelet');
  await until(() => cluster.freeMegabytes() > before - 20);
  for (const other of ['near', 'far']) await pods.ready(other);
});

test('a pod that floods its claim is evicted, and the claim keeps its data', async ({ pods, cluster }) => {
  const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Mi' } } };
  await cluster.client.create(PersistentVolumeClaims, { metadata: { namespace, name: 'data' }, spec });
  const before = cluster.freeMegabytes();
  const script = `for i in $(seq 60); do head -c 10000000 /dev/zero >>/v/file; sleep 0.1; done; ${idle}`;
  const volumes = [{ name: 'v', persistentVolumeClaim: { claimName: 'data' } }];
  await pods.create('claimant', { volumes, containers: [writer(script, mounted)] });
  expect((await pods.phase('claimant', 'Failed')).status.reason).toBe('Evicted');
  expect(cluster.freeMegabytes()).toBeLessThan(before / 2);
  await cluster.kubectl()('delete pod/claimant pvc/data');
  await until(() => cluster.freeMegabytes() > before - 20);
});

test('a log flood is kept near its limit, also during a postStart hook', async ({ pods, cluster }) => {
  const script = `yes ${'x'.repeat(999)} | head -c 200000000; touch /tmp/done; ${idle}`;
  const lifecycle = { postStart: { exec: { command: ['sh', '-c', 'until [ -e /tmp/done ]; do sleep 0.2; done'] } } };
  const { metadata } = await pods.create('chatty', { ...on1, containers: [writer(script, { lifecycle })] });
  await pods.ready('chatty');
  // The walk fails if containerd removes a folder under it.
  const all = await eventually(() => readdirSync(cluster.root, { recursive: true, encoding: 'utf8' }));
  const logs = all.filter((path) => path.includes(`_chatty_${metadata.uid}/main/`));
  expect(logs.length).toBeGreaterThan(1);
  await eventually(() => {
    const sizes = logs.map((path) => statSync(join(cluster.root, path), { throwIfNoEntry: false })?.size ?? 0);
    expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(55 * 2 ** 20);
  });
  await cluster.kubectl()('delete pod chatty');
});

test('on a disk that something else has filled, pods stay, new ones are refused, and one can be deleted', async ({
  pods,
  cluster,
}) => {
  const filler = join(cluster.root, 'filler');
  const fill = (megabytes: number) =>
    attempt('dd', [
      'if=/dev/zero',
      `of=${filler}`,
      'bs=1M',
      `count=${Math.floor(megabytes)}`,
      'oflag=append',
      'conv=notrunc',
    ]);
  await eventually(async () => {
    await fill(Math.max(0, cluster.freeMegabytes() - 10));
    const { spec, status } = await cluster.client.get(Nodes, { name: 'node-1' });
    expect(findCondition(status.conditions, 'DiskPressure')?.status).toBe('True');
    expect(spec.taints?.map(({ key }) => key)).toEqual(['node.kubernetes.io/disk-pressure']);
  });
  await pods.create('late', on1);
  expect((await pods.phase('late', 'Failed')).status).toMatchObject({
    reason: 'Evicted',
    message: 'Pod was rejected: The node had condition: [DiskPressure]. ',
  });

  await fill(100);
  await eventually(() => cluster.client.delete(Pods, { namespace, name: 'near' }));
  await pods.gone('near');
  await pods.ready('far');
  rmSync(filler);
});
