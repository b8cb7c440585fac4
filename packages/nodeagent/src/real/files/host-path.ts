import { chmodSync, closeSync, existsSync, mkdirSync, type Stats, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { descriptorPath, openWithin, resolveWithin } from './confined-paths.ts';

const types: Record<string, { noun: string; fits(stats: Stats): boolean }> = {
  Directory: { noun: 'directory', fits: (stats) => stats.isDirectory() },
  File: { noun: 'file', fits: (stats) => stats.isFile() },
  Socket: { noun: 'socket file', fits: (stats) => stats.isSocket() },
  CharDevice: { noun: 'character device', fits: (stats) => stats.isCharacterDevice() },
  BlockDevice: { noun: 'block device', fits: (stats) => stats.isBlockDevice() },
};

/** Where a path of the node is on the machine. Neither `..` nor a link leads out of `root`. */
export const nodePath = (root: string, path: string) => join(root, ...resolveWithin(root, path, 'confine'));

export function prepareHostPath(root: string, path: string, expected: string): string {
  const real = nodePath(root, path);
  try {
    if (!existsSync(real)) create(root, relative(root, real), expected);
  } catch (error) {
    // Its message names a handle, which would tell the user nothing.
    const { code } = error as NodeJS.ErrnoException;
    throw code ? new Error(`${path} does not exist on the node, and cannot be made there (${code})`) : error;
  }
  const type = types[expected.replace('OrCreate', '')];
  const stats = statSync(real, { throwIfNoEntry: false });
  if (type && !(stats && type.fits(stats)))
    throw new Error(`hostPath type check failed: ${path} is not a ${type.noun}`);
  return real;
}

/** By handles, since a pod may swap a link into the path meanwhile. */
function create(root: string, path: string, expected: string): void {
  if (expected === '' || expected === 'DirectoryOrCreate') closeSync(openWithin(root, path, { mode: 0o755 }));
  if (expected !== 'FileOrCreate') return;
  const folder = openWithin(root, dirname(path), { makesFolders: false });
  try {
    writeFileSync(`${descriptorPath(folder)}/${basename(path)}`, '', { flag: 'wx', mode: 0o644 });
  } finally {
    closeSync(folder);
  }
}

/** Any user may write to a new folder, as with an emptyDir. */
export function makeOpenFolder(path: string): void {
  if (mkdirSync(path, { recursive: true })) chmodSync(path, 0o777);
}
