import { rmSync, symlinkSync } from 'node:fs';
import { ServiceAccounts } from '@coracle/api';
import { logFile } from '@coracle/cluster';
import { expect } from 'vitest';
import { clusterTest, coracleEntry, tool, until } from '../support/index.ts';

const test = clusterTest();

test('status names a full disk, and does not call etcd ready', async ({ cluster, scratch }) => {
  // Only this command sees the small file system, which has a copy of the folder and lies over the real one.
  const onSmallDisk = `set -e; small=$1 folder=$2; shift 2
    mount -t tmpfs -o size=4m tmpfs "$small"
    tar -C "$folder" --exclude=./etcd -c . | tar -C "$small" -x
    head -c 5000000 /dev/zero >"$small/filler" || true
    mount --bind "$small" "$folder"
    exec "$@" --dir "$folder"`;
  const status = [process.execPath, coracleEntry, 'status'];
  const report = await tool('unshare')([
    '--mount',
    'sh',
    '-c',
    onSmallDisk,
    'sh',
    scratch,
    cluster.folder.root,
    ...status,
  ]);
  expect(report).toMatch(/^etcd +\d+ +not ready$/m);
  expect(report).toContain(`The disk that holds ${cluster.folder.root} is full: 0 MB is left.`);
});

test('components whose every log write fails go on working', async ({ cluster, client, namespace }) => {
  for (const name of ['apiserver', 'controller-manager', 'scheduler']) {
    rmSync(logFile(cluster.folder, name));
    symlinkSync('/dev/full', logFile(cluster.folder, name));
    await cluster.kill(name);
  }
  const pid = cluster.pid('controller-manager');
  await client.delete(ServiceAccounts, { namespace, name: 'default' });
  await until(() => client.find(ServiceAccounts, { namespace, name: 'default' }));
  expect(cluster.pid('controller-manager')).toBe(pid);
});
