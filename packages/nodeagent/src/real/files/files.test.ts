import { execFileSync } from 'node:child_process';
import {
  closeSync,
  linkSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test as base, expect } from 'vitest';
import { sharesDisk } from '../host/observations.ts';
import { writeAtomically } from './atomic-files.ts';
import { descriptorPath, openWithin } from './confined-paths.ts';
import { nodePath, prepareHostPath } from './host-path.ts';
import { discardFiles, measureFiles } from './pod-files.ts';

const test = base.extend<{ folder: string }>({
  async folder({}, use) {
    const folder = realpathSync(mkdtempSync(join(tmpdir(), 'coracle-files-')));
    await use(folder);
    rmSync(folder, { recursive: true });
  },
});

const file = (path: string, text: string) => ({ path, data: Buffer.from(text), mode: 0o640 });

test('a volume changes by one link, and only if its content has', async ({ folder }) => {
  const volume = join(folder, 'volume');
  const version = () => readlinkSync(join(volume, '..data'));
  await writeAtomically(volume, [file('a', '1'), file('deep/b', '1')]);
  const first = version();
  await writeAtomically(volume, [file('a', '1'), file('deep/b', '1')]);
  expect(version()).toBe(first);

  mkdirSync(join(volume, 'mount-point'));
  await writeAtomically(volume, [file('a', '2')]);
  expect(readdirSync(volume)).toEqual([version(), '..data', 'a', 'mount-point']);
  expect([readFileSync(join(volume, 'a'), 'utf8'), statSync(join(volume, 'a')).mode & 0o777]).toEqual(['2', 0o640]);
});

test.for(['../out', 'a/../../out', '/out', '..data', '.'])('the path %s is refused', async (path, { folder }) => {
  await expect(writeAtomically(join(folder, 'volume'), [file(path, '')])).rejects.toThrow('invalid path');
  expect(readdirSync(folder)).toEqual([]);
});

test('a subPath follows links inside its volume, and is created if missing', ({ folder }) => {
  mkdirSync(join(folder, 'real'));
  symlinkSync('real', join(folder, 'link'));
  const descriptor = openWithin(folder, 'link/new/deeper');
  expect(readlinkSync(descriptorPath(descriptor))).toBe(join(folder, 'real/new/deeper'));
  closeSync(descriptor);
});

test('a subPath does not follow a link out of its volume, or round in circles', ({ folder }) => {
  const volume = join(folder, 'volume');
  mkdirSync(volume);
  for (const [name, target] of Object.entries({ up: '..', absolute: folder, loop: 'loop' }))
    symlinkSync(target, join(volume, name));
  expect(() => openWithin(volume, 'up/new')).toThrow('outside of the volume');
  expect(() => openWithin(volume, 'absolute/new')).toThrow('outside of the volume');
  expect(() => openWithin(volume, 'loop')).toThrow('too many levels');
  expect(readdirSync(folder)).toEqual(['volume']);
});

test('a subPath is not followed through thousands of steps', ({ folder }) => {
  symlinkSync('a/../'.repeat(500), join(folder, 'link'));
  expect(() => openWithin(folder, 'link/new')).toThrow('more than 256 parts');
});

test.for([3, 300])('%i files are measured as du does, links once and never followed', async (count, { folder }) => {
  for (let index = 0; index < count; index++) writeFileSync(join(folder, `${index}`), 'text');
  linkSync(join(folder, '0'), join(folder, 'same'));
  symlinkSync('/usr', join(folder, 'elsewhere'));
  const bytes = Number.parseInt(execFileSync('du', ['-sB1', folder]).toString(), 10);
  expect(await measureFiles(folder, new AbortController().signal)).toEqual({ bytes, inodes: count + 2 });
});

test('folders nested deeper than a path can name are measured and discarded', async ({ folder }) => {
  execFileSync('mkdir', ['-p', `${'d'.repeat(200)}/`.repeat(50)], { cwd: folder });
  expect(await measureFiles(folder, new AbortController().signal)).toMatchObject({ inodes: 51 });
  await discardFiles(folder);
  expect(readdirSync(folder)).toEqual([]);
});

test("a hostPath stays in the node's folder, and has its type checked", ({ folder }) => {
  symlinkSync('/elsewhere', join(folder, 'link'));
  expect(nodePath(folder, '/../link/x')).toBe(join(folder, 'elsewhere/x'));
  expect(statSync(prepareHostPath(folder, '/made', 'FileOrCreate')).isFile()).toBe(true);
  expect(() => prepareHostPath(folder, '/made', 'Directory')).toThrow(
    'hostPath type check failed: /made is not a directory',
  );
});

test("a claim counts toward the node's disk only if it lies on it", async ({ folder }) => {
  const claims = [folder, '/proc', join(folder, 'gone')];
  expect(await Promise.all(claims.map((claim) => sharesDisk(claim, [tmpdir()])))).toEqual([true, false, false]);
});
