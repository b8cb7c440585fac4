import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { DataFolder, down, status } from '@coracle/cluster';
import { expect } from 'vitest';
import {
  commandTest,
  coracleEntry,
  coracleTool,
  leftovers,
  processesOf,
  requireOrSkip,
  sideBySide,
  tool,
} from '../support/index.ts';
import { entriesIn, store, stored, upBare } from './folder.fixture.ts';

const test = sideBySide(2, commandTest);

function plant(root: string, files: Record<string, string>): string[] {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  return Object.keys(files).sort();
}

test.for([
  ['cluster.json', '{"name": "my-eks-cluster"}'],
  ['cluster.json', ''],
  ['node.json', '{"name": "mine", "format": 1}'],
  ['pki/apiserver-to-etcd.crt', 'mine'],
])('a folder with a foreign %s holds no cluster', async ([name, content], { coracle, folder }) => {
  const own = plant(folder.root, { [name]: content, kubeconfig: '', 'logs/etcd.log': '', 'etcd/etcd/member/db': '' });
  expect((await coracle.attempt(upBare)).stderr).toMatch(/^error: .* holds no cluster.*move that away.\n$/);
  expect(await coracle('down --purge')).toContain('There is no cluster');
  expect(entriesIn(folder.root)).toEqual(own);
});

test("a purge leaves the user's files in each of the cluster's folders, and nothing else", async ({
  coracle,
  folder,
  skip,
}) => {
  requireOrSkip({ skip }, 'nodes');
  await coracle('up --nodes 1 --simulated-nodes 1');
  const folders = [
    '.',
    'etcd',
    'etcd/etcd',
    'pki',
    'pki/nodes',
    'nodes',
    'nodes/node-1',
    'simulated',
    'images',
    'logs',
    'run',
    'restore',
  ];
  const names = [
    ...folders.map((each) => join(each, 'notes.txt')),
    'node.json',
    'images/app.tar',
    'logs/app.log',
    'pki/mine.key',
    'nodes/node-1-copy/host/data',
  ];
  const own = plant(folder.root, Object.fromEntries(names.map((name) => [name, '{}'])));
  expect(await coracle('down --purge')).toContain(`What is left in ${folder.root}`);
  expect(entriesIn(folder.root)).toEqual(own);
});

test('a purge enters no mount', async ({ coracle, folder, scratch, skip }) => {
  requireOrSkip({ skip }, 'root');
  await coracle(upBare);
  const own = plant(scratch, { photo: '' });
  const point = folder.path('etcd', 'etcd/member/shared');
  mkdirSync(point);
  const script = 'mount --bind "$1" "$2" && shift 2 && exec "$@"';
  await coracle('down');
  await tool('unshare')([
    '--mount',
    'sh',
    '-c',
    script,
    'sh',
    scratch,
    point,
    process.execPath,
    coracleEntry,
    'down',
    '--purge',
    '--dir',
    folder.root,
  ]);
  expect([entriesIn(folder.root), entriesIn(scratch)]).toEqual([[], own]);
});

test('a copy never stops its original, whose processes can be stopped after its folder is deleted', async ({
  coracle,
  folder,
  scratch,
  skip,
}) => {
  requireOrSkip({ skip }, 'nodes');
  await coracle('up --nodes 1');
  const processes = await status(folder);
  const copy = join(scratch, 'copy');
  await tool('cp')(['-a', folder.root, copy]);
  const onCopy = coracleTool(copy);
  expect(await onCopy('status')).toContain('The cluster is stopped');
  expect((await onCopy.attempt('up')).stderr).toContain('are taken by');
  await onCopy('down --purge');
  expect([existsSync(copy), await status(folder)]).toEqual([false, processes]);

  rmSync(folder.root, { recursive: true, maxRetries: 5 });
  expect(await coracle('down')).toContain('Its data folder was gone');
  expect(await leftovers(folder)).toEqual([]);
});

test('a folder that was moved while it ran starts in its new place', async ({
  coracle,
  folder,
  scratch,
  onTestFinished,
}) => {
  const first = new DataFolder(join(scratch, 'first'));
  onTestFinished(async () => void (await down(first)));
  await coracleTool(first.root)(upBare);
  await store(first, 'kept');
  renameSync(first.root, folder.root);
  await coracle('up');
  expect([processesOf(first), await stored(folder)]).toEqual([[], ['kept']]);
});

test('a backup that is put in the place of a running cluster is what `up` serves and writes to', async ({
  coracle,
  folder,
  scratch,
}) => {
  const backup = join(scratch, 'backup');
  await coracle(upBare);
  await store(folder, 'early');
  await tool('cp')(['-a', folder.root, backup]);
  await store(folder, 'given-up');
  rmSync(folder.root, { recursive: true });
  renameSync(backup, folder.root);
  await coracle('up');
  expect(await stored(folder)).toEqual(['early']);
});
