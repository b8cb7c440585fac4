import { readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { ClusterError, hasCode } from '../../system/cluster-error.ts';
import { identify, isAlive } from '../../system/processes.ts';
import { becomesTrue } from '../../system/wait.ts';
import type { DataFolder } from './data-folder.ts';
import { isAmongRootsFiles } from './owner.ts';

const PATIENCE_MS = 120_000;

function isHeld(path: string): boolean {
  const [, pid, startTime = '', bootId = ''] = /(\d+)\D+(\d+).*([0-9a-f-]{36})/.exec(readlinkSync(path)) ?? [];
  return isAlive({ pid: Number(pid), startTime, bootId });
}

/**
 * The lock is a symbolic link, because that is made together with its content: the identity of its holder. Under
 * 60 bytes it needs no block, so a cluster on a full disk can be stopped.
 */
function tryLock(path: string): boolean {
  const { pid, startTime, bootId } = identify(process.pid);
  try {
    symlinkSync(`${pid} ${startTime} ${bootId}`, path);
    return true;
  } catch (error) {
    if (!hasCode(error, 'EEXIST')) throw error;
  }
  try {
    if (!isHeld(path)) rmSync(path, { force: true });
  } catch (error) {
    if (!hasCode(error, 'ENOENT')) throw error;
  }
  return false;
}

/** Lets one command at a time change a cluster. The folder must exist. */
export async function withLock<T>(folder: DataFolder, work: () => Promise<T>): Promise<T> {
  // The folder's owner could get part of the way, and leave the cluster half changed.
  if (isAmongRootsFiles(folder.path('run')))
    throw new ClusterError(`The cluster in ${folder.root} was started with sudo, so use sudo for this too.`);
  return withOwnersLock(folder, work);
}

/** The same lock, for work that the folder's owner can finish without root. */
export async function withOwnersLock<T>(folder: DataFolder, work: () => Promise<T>): Promise<T> {
  const path = join(folder.root, '.coracle-lock');
  if (!(await becomesTrue(() => tryLock(path), PATIENCE_MS))) {
    throw new ClusterError(`Another coracle command is still changing ${folder.root}. Try again when it has finished.`);
  }
  try {
    return await work();
  } finally {
    rmSync(path, { force: true });
  }
}
