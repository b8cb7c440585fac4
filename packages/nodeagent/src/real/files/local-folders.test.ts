import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { localVolumePath } from '@coracle/api';
import { expect, onTestFinished, test } from 'vitest';
import { LocalFolders } from './local-folders.ts';

const name = `pvc-${randomUUID()}`;

function newNode() {
  const root = mkdtempSync(join(tmpdir(), 'coracle-folders-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  mkdirSync(join(root, 'host'));
  const pathOf = (volume: string) => join(root, 'host', localVolumePath(volume));
  return { root, pathOf, startAgent: () => new LocalFolders(join(root, 'agent'), join(root, 'host')) };
}

test('a folder that was there already is used, and never listed or removed', async () => {
  const { pathOf, startAgent } = newNode();
  mkdirSync(pathOf(name), { recursive: true });
  const folders = startAgent();
  folders.ensure({ name });
  expect(folders.list()).toEqual([]);
  for (const order of [name, '', '.', '..', '../volumes']) expect(await folders.remove(order)).toBe(false);
  expect(existsSync(pathOf(name))).toBe(true);
});

test('a link in the place of a folder is removed, and what it leads to is not', async () => {
  const { pathOf, startAgent } = newNode();
  startAgent().ensure({ name, claim: 'shop/db' });
  rmSync(pathOf(name), { recursive: true });
  mkdirSync(pathOf('mine'));
  writeFileSync(pathOf('mine/note'), '');
  symlinkSync('mine', pathOf(name));
  expect(startAgent().list()).toEqual([{ name, claim: 'shop/db' }]);
  expect(await startAgent().remove(name)).toBe(true);
  expect([name, 'mine/note'].map((each) => existsSync(pathOf(each)))).toEqual([false, true]);
});

test('a link that is swapped in during a removal does not lead it to the machine', async () => {
  const { root, pathOf, startAgent } = newNode();
  const folders = startAgent();
  folders.ensure({ name });
  expect(statSync(pathOf(name)).mode & 0o777).toBe(0o777);
  mkdirSync(join(root, 'machine', name), { recursive: true });

  const removal = folders.remove(name);
  renameSync(dirname(pathOf(name)), join(root, 'host/moved'));
  symlinkSync(join(root, 'machine'), dirname(pathOf(name)));
  await removal;
  expect(['machine', 'host/moved'].map((parent) => existsSync(join(root, parent, name)))).toEqual([true, false]);
});

test('the volumes of version 0.1.0 are taken over, once', async () => {
  const { root, pathOf, startAgent } = newNode();
  for (const path of [join(root, 'agent/pods'), pathOf(name), pathOf('mine')]) mkdirSync(path, { recursive: true });
  writeFileSync(pathOf(`${name}.retain`), '');
  expect(startAgent().list()).toEqual([{ name }]);
  mkdirSync(pathOf(`pvc-${randomUUID()}`));
  expect(await startAgent().remove(name)).toBe(true);
  expect(startAgent().list()).toEqual([]);
});
