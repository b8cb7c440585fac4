import { chmodSync, existsSync, mkdirSync, type Stats, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { resolveWithin } from './confined-paths.ts';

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
  if (!existsSync(real)) {
    if (expected === '' || expected === 'DirectoryOrCreate') mkdirSync(real, { recursive: true, mode: 0o755 });
    if (expected === 'FileOrCreate') writeFileSync(real, '', { flag: 'wx', mode: 0o644 });
  }
  const type = types[expected.replace('OrCreate', '')];
  const stats = statSync(real, { throwIfNoEntry: false });
  if (type && !(stats && type.fits(stats)))
    throw new Error(`hostPath type check failed: ${path} is not a ${type.noun}`);
  return real;
}

/** Any user may write to a new folder, as with an emptyDir. */
export function makeOpenFolder(path: string): void {
  if (mkdirSync(path, { recursive: true })) chmodSync(path, 0o777);
}
