import { randomUUID } from 'node:crypto';
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { LOCAL_VOLUME_ROOT, localVolumePath } from '@coracle/api';
import { type Headers, pack } from 'tar-stream';
import { afterAll, expect, test } from 'vitest';
import { DataFolder } from '../../parts/folder/data-folder.ts';
import { discardPreviousVolumes, swapVolumesIn, undoVolumeSwap } from '../../up/etcd-data/volume-swap.ts';
import { unpackFolder } from './archive.ts';
import { locate, objectionTo, parseSavedVolumes } from './places.ts';

const scratch = mkdtempSync(join(tmpdir(), 'coracle-volumes-'));
afterAll(() => rmSync(scratch, { recursive: true }));
const newFolder = () => mkdtempSync(join(scratch, 'case-'));

const provisioned = localVolumePath(`pvc-${randomUUID()}`);
const mounts = ['/site/files', LOCAL_VOLUME_ROOT].map((target) => ({ source: '/home/me', target }));

test.for(['/', '/etc/x', '/var', 'data', '/data/../..', '/site', '/site/files/db', localVolumePath('notes')])(
  'a snapshot cannot replace %s',
  (path) => expect(objectionTo(path, mounts)).toBeDefined(),
);

test.for([provisioned, '/data/db', '/site/other'])('a snapshot can replace %s', (path) =>
  expect(objectionTo(path, mounts)).toBeUndefined(),
);

test("a link on a node's disk is not followed", () => {
  const folder = new DataFolder(newFolder());
  mkdirSync(folder.path('nodes', 'node-1', 'host'), { recursive: true });
  symlinkSync(scratch, folder.path('nodes', 'node-1', 'host', 'data'));
  expect(locate(folder, [], { node: 'node-1', path: '/data/db' })).toHaveProperty('objection');
});

test('a list of volumes may not name a path for a node or a member, nor one volume inside another', () => {
  const good = { node: 'node-1', path: '/data', claim: 'default/db', member: 'volume-0.tar' };
  expect(parseSavedVolumes(JSON.stringify([good, { ...good, path: '/data2' }]))).toHaveLength(2);
  for (const bad of [{ node: '../x' }, { path: '/b', member: '../cluster.json' }, { path: '/data/inner' }, {}])
    expect(() => parseSavedVolumes(JSON.stringify([good, { ...good, ...bad }]))).toThrow();
});

const escapes: Record<string, (outside: string) => Headers[]> = {
  'a name with ..': () => [{ name: '../outside/note' }],
  'a full path': (outside) => [{ name: join(outside, 'note') }],
  'a link to a full path': (outside) => [{ name: 'a', type: 'symlink', linkname: outside }, { name: 'a/note' }],
  'a link with ..': () => [{ name: 'a', type: 'symlink', linkname: '../outside' }, { name: 'a/note' }],
  'a hard link': () => [{ name: 'a', type: 'link', linkname: '../outside/note' }, { name: 'a' }],
};

test.for(Object.entries(escapes))('an archive with %s changes nothing outside its volume', async ([, entriesFor]) => {
  const root = newFolder();
  const outside = join(root, 'outside');
  mkdirSync(outside);
  writeFileSync(join(outside, 'note'), 'mine');
  const archive = pack();
  for (const header of entriesFor(outside)) archive.entry(header, header.type ? '' : 'theirs');
  archive.finalize();
  writeFileSync(join(root, 'volume.tar'), await buffer(archive));
  await Promise.allSettled([unpackFolder(join(root, 'volume.tar'), join(root, 'volume'))]);
  expect(readdirSync(root).sort()).toEqual(['outside', 'volume', 'volume.tar']);
  expect(readFileSync(join(outside, 'note'), 'utf8')).toBe('mine');
});

test('a swap that was cut short is undone, also twice and after the data folder has moved', async () => {
  const folder = new DataFolder(newFolder());
  const fill = (path: string, name: string) => mkdirSync(join(path, name), { recursive: true }) && path;
  const [first, added, last] = [folder.path('nodes', 'a'), folder.path('nodes', 'b'), folder.path('nodes', 'c')];
  for (const path of [first, last]) fill(path, 'present');
  const swap = swapVolumesIn(folder, 'id', [
    { path: first, staged: fill(newFolder(), 'saved') },
    { path: added, staged: fill(newFolder(), 'saved') },
    { path: last, staged: join(scratch, 'missing') },
  ]);
  await expect(swap).rejects.toThrow('mv');
  expect(readdirSync(first)).toEqual(['saved']);

  const moved = new DataFolder(`${folder.root}-moved`);
  renameSync(folder.root, moved.root);
  undoVolumeSwap(moved);
  undoVolumeSwap(moved);
  discardPreviousVolumes(moved);
  expect(readdirSync(moved.path('nodes'), { recursive: true }).sort()).toEqual(['a', 'a/present', 'c', 'c/present']);
});
