// The oldest etcd that Coracle takes, against the one on PATH. With --current-programs they are two versions apart.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { DataFolder } from '@coracle/cluster';
import { beforeEach, expect } from 'vitest';
import { findProcess } from '../../packages/cluster/src/parts/supervisor/supervisor.ts';
import { oldestEtcdFolder } from '../../scripts/machine/oldest-etcd.js';
import { commandTest, requireOrSkip, sideBySide, skipForLackOf, until } from '../support/index.ts';
import { entriesIn, store, stored, upBare } from './folder.fixture.ts';

const test = sideBySide(2, commandTest);

const firstOnPath = (programs: string) => ({ env: { PATH: `${programs}:${process.env.PATH}` } });
const withOldest = firstOnPath(oldestEtcdFolder);

beforeEach(({ skip }) => {
  requireOrSkip({ skip }, 'etcd', 'etcdctl');
  if (!existsSync(oldestEtcdFolder)) skipForLackOf({ skip }, 'etcd 3.3, which `npm test` gets through micromamba');
});

function digestOfData(folder: DataFolder): string {
  const hash = createHash('sha1');
  for (const file of entriesIn(folder.path('etcd'))) hash.update(file).update(readFileSync(folder.path('etcd', file)));
  return hash.digest('hex');
}

test.for([1, 3])('the objects of %i members follow an upgrade and a downgrade', async (count, { coracle, folder }) => {
  await coracle(`${upBare} --replicas ${count}`, withOldest);
  await store(folder, 'first');
  await coracle('down');

  const upgrade = await coracle.attempt('up');
  expect(upgrade).toMatchObject({ code: 0, stderr: expect.stringContaining('from etcd 3.3 to') });
  await store(folder, 'second');

  // This time the cluster is running, as it is when a package is replaced.
  const downgrade = await coracle.attempt('up', withOldest);
  expect(downgrade).toMatchObject({ code: 0, stderr: expect.stringContaining('to etcd 3.3') });
  expect(await stored(folder)).toEqual(expect.arrayContaining(['first', 'second']));
  expect(existsSync(folder.path('restore'))).toBe(false);
});

test('a write that is only in the log is never left behind', async ({ coracle, folder }) => {
  await coracle(upBare);
  await coracle('down');
  await coracle('up --flag etcd:backend-batch-interval=1h');
  await store(folder, 'late');
  process.kill(-Number(findProcess(folder, 'etcd')?.supervisorPid), 'SIGKILL');
  await until(() => !findProcess(folder, 'etcd'));
  await coracle('down');
  const before = digestOfData(folder);

  const { stderr } = await coracle.attempt('up --flag etcd:snapshot-count=1000', withOldest);
  expect(stderr).toMatch(/^error: etcd 3.3 does not start .* not stopped cleanly. Run `up` and `down`/m);
  expect(digestOfData(folder)).toBe(before);

  await coracle('up');
  await coracle('down');
  await coracle('up --flag etcd:snapshot-count=1000', withOldest);
  expect(await stored(folder)).toContain('late');
});

test('an etcd that does not start leaves the data as it was', async ({ coracle, folder, scratch }) => {
  await coracle(upBare, withOldest);
  await store(folder, 'precious');
  await coracle(['snapshot', 'save', join(scratch, 'snapshot')], withOldest);
  await coracle('down');
  const before = digestOfData(folder);

  const { stderr } = await coracle.attempt('up --flag etcd:no-such-flag=1');
  expect(stderr).toMatch(/^error: .*-no-such-flag/m);
  expect(digestOfData(folder)).toBe(before);

  await coracle(['snapshot', 'restore', join(scratch, 'snapshot')]);
  expect(await stored(folder)).toContain('precious');
});

test('a program that is too old is refused before anything is made', async ({ coracle, folder, scratch }) => {
  writeFileSync(join(scratch, 'etcd'), '#!/bin/sh\necho etcd Version: 3.2.26', { mode: 0o755 });
  const { stderr } = await coracle.attempt(upBare, firstOnPath(scratch));
  expect(stderr).toContain(`error: ${scratch}/etcd is version 3.2, and Coracle needs 3.3 or newer.`);
  expect(folder.presentEntries()).toEqual([]);
});

test('a restore asks for etcdutl where etcdctl is too new to do it', async ({ coracle, folder, scratch }) => {
  writeFileSync(join(scratch, 'etcdctl'), '#!/bin/sh\necho etcdctl version: 3.6.9', { mode: 0o755 });
  const { stderr } = await coracle.attempt(['snapshot', 'restore', join(scratch, 'snapshot')], {
    env: { PATH: scratch },
  });
  expect(stderr).toContain('error: Restoring a snapshot needs etcdutl.');
  expect(folder.presentEntries()).toEqual([]);
});
