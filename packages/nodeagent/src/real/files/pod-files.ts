// Measures and deletes what pods have written. That may be a million files, or folders nested deeper than a path can
// name, so all but the smallest jobs go to `du` and `find`, which cope with both and leave the agent free.

import { lstat, opendir, readdir, readlink, stat, statfs, truncate } from 'node:fs/promises';
import { join } from 'node:path';
import { execute } from '@coracle/component/programs';
import type { DiskUsage } from '../../model/runtime.ts';
import { yieldIfBusy } from '../../system/timing.ts';
import { mountsUnder } from './mounts.ts';

/** Up to here a walk is cheaper than starting a program. */
const MAX_ENTRIES_WALKED = 200;
const MAX_DESCRIPTORS_SEARCHED = 20_000;
const MAX_KEPT_FILE_BYTES = 2 ** 20;
const BLOCK_BYTES = 512;

const ifPresent = (error: NodeJS.ErrnoException) => {
  if (error.code !== 'ENOENT') throw error;
  return undefined;
};

/** What a file or a folder takes on its own file system. One that does not exist takes nothing. */
export async function measureFiles(path: string, signal: AbortSignal): Promise<DiskUsage> {
  const small = await measureIfSmall(path);
  if (small) return small;
  const du = async (unit: string) =>
    Number.parseInt(await outputOf('du', ['--summarize', '--one-file-system', unit, '--', path], signal), 10) || 0;
  const [bytes, inodes] = await Promise.all([du('--block-size=1'), du('--inodes')]);
  return { bytes, inodes };
}

async function measureIfSmall(root: string): Promise<DiskUsage | undefined> {
  const bytesByInode = new Map<bigint, number>();
  const paths = [root];
  let device: bigint | undefined;
  try {
    for (const path of paths) {
      const stats = await lstat(path, { bigint: true }).catch(ifPresent);
      device ??= stats?.dev;
      if (!stats || stats.dev !== device) continue;
      bytesByInode.set(stats.ino, Number(stats.blocks) * BLOCK_BYTES);
      for await (const { name } of stats.isDirectory() ? await opendir(path) : []) {
        if (paths.push(join(path, name)) > MAX_ENTRIES_WALKED) return undefined;
      }
    }
  } catch {
    // The folder is too deep, or is changing. Neither troubles du.
    return undefined;
  }
  return { bytes: [...bytesByInode.values()].reduce((sum, bytes) => sum + bytes, 0), inodes: bytesByInode.size };
}

/** Files that these processes keep open after their deletion, on a disk of this size. No folder shows them. */
export async function measureDeletedFiles(pids: readonly number[], diskBytes: number): Promise<DiskUsage> {
  const bytesByInode = new Map<number, number>();
  let searched = 0;
  for (const pid of pids) {
    for (const descriptor of await readdir(`/proc/${pid}/fd`).catch(() => [])) {
      if (++searched > MAX_DESCRIPTORS_SEARCHED) break;
      const path = `/proc/${pid}/fd/${descriptor}`;
      try {
        if (!(await readlink(path)).endsWith(' (deleted)')) continue;
        // An overlay has a device number of its own, but the size of the disk below it.
        const [file, disk] = await Promise.all([stat(path), statfs(path)]);
        if (disk.blocks * disk.bsize === diskBytes) bytesByInode.set(file.ino, file.blocks * BLOCK_BYTES);
      } catch {
        // It was closed meanwhile.
      }
    }
  }
  return { bytes: [...bytesByInode.values()].reduce((sum, bytes) => sum + bytes, 0), inodes: bytesByInode.size };
}

/** Empties a folder, or a file that has grown large. It needs no free space, and never deletes through a mount. */
export async function discardFiles(path: string, signal?: AbortSignal): Promise<void> {
  const stats = await lstat(path).catch(ifPresent);
  if (stats?.isFile() && stats.size > MAX_KEPT_FILE_BYTES) await truncate(path);
  if (!stats?.isDirectory() || mountsUnder(path).length > 0) return;
  await outputOf('find', [path, '-xdev', '-mindepth', '1', '-delete'], signal);
}

/** Both programs complain of each file that vanishes under them, and then do the rest of their job. */
async function outputOf(program: string, args: string[], signal?: AbortSignal): Promise<string> {
  await yieldIfBusy();
  return (await execute(program, args, { signal })).output;
}
