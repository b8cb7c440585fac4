import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Jobs, PersistentVolumeClaims, Pods } from '@coracle/api';
import { expect } from 'vitest';
import {
  ENCRYPTION_MEMBER,
  KEY_MEMBERS,
  readSnapshot,
  writeSnapshot,
} from '../../packages/cluster/src/snapshot/file.ts';
import { mount, podTest, shell } from '../pods/pods.fixture.ts';
import { eventually, leftovers, requireOrSkip, type TestCluster } from '../support/index.ts';

const test = podTest({ nodes: 1, images: ['busybox:1.36'] });

const onNode = { volumeMounts: [mount('notes', '/notes')] };
const volumes = [{ name: 'notes', hostPath: { path: '/notes', type: 'DirectoryOrCreate' } }];
const notesFile = ({ folder }: TestCluster, name: string) => folder.path('nodes', 'node-1', 'host/notes', name);
const notes = (cluster: TestCluster, name: string) => readFileSync(notesFile(cluster, name), 'utf8').trim().split('\n');

/** Notes its start and its stop signal, and then runs `last`. */
const noting = (name: string, last: string, fields = {}) =>
  shell(
    'main',
    `trap 'echo signal >>/notes/${name}; ${last}' TERM; echo start | tee -a /notes/${name}; while :; do sleep 600 & wait; done`,
    {
      ...onNode,
      ...fields,
    },
  );

test('down stops pods gracefully and side by side, and up brings back the same pods', async ({
  cluster,
  client,
  namespace,
  pods,
  kubectl,
}) => {
  const patient = { volumes, terminationGracePeriodSeconds: 100 };
  // Neither exits before the other has had its signal.
  const after = (other: string) => `until grep -q signal /notes/${other}; do sleep 0.1; done; sleep 0.5`;
  const lifecycle = { preStop: { exec: { command: ['sh', '-c', 'echo hook >>/notes/db'] } } };
  await pods.create('db', {
    ...patient,
    containers: [noting('db', `${after('once')}; echo closed >>/notes/db; exit`, { lifecycle })],
  });
  await pods.create('once', {
    ...patient,
    restartPolicy: 'Never',
    containers: [noting('once', `${after('db')}; exit 0`)],
  });
  await pods.create('stubborn', { volumes, terminationGracePeriodSeconds: 5, containers: [noting('stubborn', ':')] });
  const policies = { never: 'Never', retry: 'OnFailure' };
  for (const [name, restartPolicy] of Object.entries(policies)) {
    const spec = {
      ...patient,
      restartPolicy,
      initContainers: [shell('init', 'true')],
      containers: [noting(name, 'exit 143')],
    };
    await client.create(Jobs, { metadata: { namespace, name }, spec: { backoffLimit: 0, template: { spec } } });
  }
  const names = ['db', 'once', 'stubborn', 'never', 'retry'];
  const runningPods = (earlier: readonly unknown[] = []) =>
    eventually(async () => {
      const { items } = await client.list(Pods, { namespace });
      const runs = items.map(({ status }) => status.containerStatuses?.[0]);
      expect(runs.filter((run) => run?.ready && !earlier.includes(run.containerID))).toHaveLength(names.length);
      return { uids: items.map(({ metadata }) => metadata.uid), runs: runs.map((run) => run?.containerID) };
    });
  const before = await runningPods();
  await eventually(() => names.map((name) => notes(cluster, name)));

  const { code, stderr } = await cluster.coracle.attempt('down');
  expect([code, stderr]).toEqual([0, expect.stringMatching(/^Waiting up to \d+ s for \d pods? \(/)]);
  expect(notes(cluster, 'db')).toEqual(['start', 'hook', 'signal', 'closed']);
  expect(await leftovers(cluster.folder)).toEqual([]);

  await cluster.coracle('up');
  expect((await runningPods(before.runs)).uids).toEqual(before.uids);
  for (const name of names.slice(1))
    await eventually(() => expect(notes(cluster, name)).toEqual(['start', 'signal', 'start']));
  for (const name of Object.keys(policies)) {
    const { status } = await client.get(Jobs, { namespace, name });
    expect([status.active, status.failed ?? 0, status.conditions ?? []]).toEqual([1, 0, []]);
  }
  await eventually(async () => expect(await kubectl('logs once')).toBe('start\nstart'));
  await kubectl('delete jobs,pods --all --force --grace-period=0 --wait=false');
});

test('a restore that fails leaves the pods running, with their volumes', async ({
  cluster,
  client,
  namespace,
  pods,
  kubectl,
  scratch,
  skip,
}) => {
  requireOrSkip({ skip }, 'etcdctl');
  // This cluster's own snapshot, from before the claim, with keys that no API server starts with.
  const [file, keys] = [join(scratch, 'snapshot'), join(scratch, ENCRYPTION_MEMBER)];
  await cluster.coracle(`snapshot save ${file}`);
  await readSnapshot(file, scratch);
  writeFileSync(keys, 'not: [a configuration');
  const members = ['cluster.json', ...KEY_MEMBERS, ENCRYPTION_MEMBER, 'etcd.db'];
  await writeSnapshot(file, Object.fromEntries(members.map((name) => [name, join(scratch, name)])));

  const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Mi' } } };
  await client.create(PersistentVolumeClaims, { metadata: { namespace, name: 'data' }, spec });
  await pods.create('steady', {
    restartPolicy: 'Never',
    volumes: [{ name: 'notes', persistentVolumeClaim: { claimName: 'data' } }],
    containers: [noting('steady', 'exit')],
  });
  await pods.ready('steady');

  expect((await cluster.coracle.attempt(`snapshot restore ${file}`)).stderr).toContain('earlier state is back');
  expect(await eventually(() => kubectl('exec steady -- cat /notes/steady'))).toBe('start');
  await kubectl('delete pod steady');
});

test('a down that is killed is finished by up, and down --now cuts a waiting one short', async ({ cluster, pods }) => {
  const waitsForLeave = 'until [ -e /notes/leave ]; do sleep 0.1; done; rm /notes/leave; exit 1';
  await pods.create('slow', {
    volumes,
    restartPolicy: 'Never',
    terminationGracePeriodSeconds: 600,
    containers: [noting('slow', waitsForLeave)],
  });
  const noted = (...lines: string[]) => eventually(() => expect(notes(cluster, 'slow')).toEqual(lines));
  await pods.ready('slow');
  await noted('start');

  const killed = cluster.coracle.start('down');
  await noted('start', 'signal');
  killed.kill('SIGKILL');
  writeFileSync(notesFile(cluster, 'leave'), '');
  await cluster.coracle('up');
  await noted('start', 'signal', 'start');

  const waiting = cluster.coracle.start('down');
  const exited = once(waiting, 'exit');
  await noted('start', 'signal', 'start', 'signal');
  await cluster.coracle('down --now');
  expect(await exited).toEqual([0, null]);
  expect(await leftovers(cluster.folder)).toEqual([]);

  await cluster.coracle('up');
  await noted('start', 'signal', 'start', 'signal', 'start');
  await cluster.coracle('down --now');
  expect(notes(cluster, 'slow').at(-1)).toBe('start');
});
