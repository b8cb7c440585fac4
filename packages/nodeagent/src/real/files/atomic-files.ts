import { createHash } from 'node:crypto';
import {
  chmodSync,
  chownSync,
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  rmSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join, normalize } from 'node:path';
import type { VolumeFile } from '../../model/host.ts';
import { yieldIfBusy } from '../../system/timing.ts';

/**
 * Gives a folder these files, all changing at one instant. The layout is Kubernetes' own, because programs
 * that reload their settings watch for it: each name links into `..data`, a link that one rename replaces.
 */
export async function writeAtomically(folder: string, files: readonly VolumeFile[], group?: number): Promise<void> {
  const byPath = new Map(files.map((file) => [checkedPath(file.path), file]));
  // Kept outside the folder: a pod that may not read a file may not have its digest either.
  const digestFile = `${folder}.digest`;
  const digest = await digestOf(files);
  if (existsSync(digestFile) && readFileSync(digestFile, 'utf8') === digest) return;

  rmSync(digestFile, { force: true });
  makeFolder(folder, group);
  const version = mkdtempSync(join(folder, `..${new Date().toISOString().slice(0, 19).replace(/\D/g, '_')}.`));
  try {
    setAccess(version, 0o755, { group, isFolder: true });
    for (const [path, { data, mode, owner }] of byPath) {
      await yieldIfBusy();
      makeFolder(dirname(join(version, path)), group);
      writeFileSync(join(version, path), data);
      setAccess(join(version, path), mode & 0o777, { owner, group, isFolder: false });
    }
  } catch (error) {
    await removeProjected(version);
    throw error;
  }
  await publish(folder, basename(version));
  writeFileSync(digestFile, digest);
}

async function publish(folder: string, version: string): Promise<void> {
  const pending = join(folder, '..data_tmp');
  rmSync(pending, { force: true });
  symlinkSync(version, pending);
  renameSync(pending, join(folder, '..data'));

  const names = new Set(readdirSync(join(folder, version)));
  for (const name of names) {
    await yieldIfBusy();
    if (!lstatSync(join(folder, name), { throwIfNoEntry: false }))
      symlinkSync(join('..data', name), join(folder, name));
  }
  // Any other entry is the mount point of a volume nested in this one.
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    if (names.has(entry.name) || entry.name === version || entry.name === '..data') continue;
    if (entry.isSymbolicLink() || entry.name.startsWith('..')) await removeProjected(join(folder, entry.name));
  }
}

/** A little at a time: `fs.rm` begins on every file at once, and thousands of them stall the agent. */
export async function removeProjected(path: string): Promise<void> {
  await yieldIfBusy();
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats) return;
  if (!stats.isDirectory()) return unlinkSync(path);
  for (const name of readdirSync(path)) await removeProjected(join(path, name));
  rmdirSync(path);
}

function checkedPath(path: string): string {
  const clean = normalize(path);
  if (clean === '.' || clean.startsWith('/') || clean.startsWith('..') || path.split('/').includes('..')) {
    throw new Error(`invalid path "${path}": it must be relative, and neither contain nor start with '..'`);
  }
  return clean;
}

function makeFolder(path: string, group: number | undefined): void {
  if (existsSync(path)) return;
  makeFolder(dirname(path), group);
  mkdirSync(path);
  setAccess(path, 0o755, { group, isFolder: true });
}

function setAccess(
  path: string,
  mode: number,
  { owner, group, isFolder }: { owner?: number; group?: number; isFolder: boolean },
) {
  if (owner !== undefined || group !== undefined) chownSync(path, owner ?? -1, group ?? -1);
  chmodSync(path, group === undefined ? mode : mode | (isFolder ? 0o2550 : 0o440));
}

async function digestOf(files: readonly VolumeFile[]): Promise<string> {
  const hash = createHash('sha256');
  for (const { path, data, mode, owner } of files) {
    await yieldIfBusy();
    hash.update(JSON.stringify([path, mode, owner, data.length])).update(data);
  }
  return hash.digest('hex');
}
