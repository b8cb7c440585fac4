import { existsSync, readFileSync, statfsSync } from 'node:fs';
import { statfs } from 'node:fs/promises';
import { freemem, totalmem } from 'node:os';
import type { Observation, Observations } from '../../model/host.ts';

const readNumber = (path: string) => Number(readFileSync(path, 'utf8'));

/** What the machine has left. If the folders lie on several disks, the fullest counts. */
export function observeResources(folders: readonly string[]): Observations {
  const disks = folders.filter((folder) => existsSync(folder)).map((folder) => statfsSync(folder));
  const mostTasks = Math.min(readNumber('/proc/sys/kernel/pid_max'), readNumber('/proc/sys/kernel/threads-max'));
  const tasks = Number(/\/(\d+)/.exec(readFileSync('/proc/loadavg', 'utf8'))?.[1] ?? 0);
  return {
    memory: { available: freemem(), capacity: totalmem() },
    'ephemeral-storage': scarcest(
      disks.map(({ bavail, blocks, bsize }) => ({ available: bavail * bsize, capacity: blocks * bsize })),
    ),
    inodes: scarcest(disks.map(({ ffree, files }) => ({ available: ffree, capacity: files }))),
    pids: { available: mostTasks - tasks, capacity: mostTasks },
  };
}

/** Goes by size, because the subvolumes of one btrfs disk have a device number each. */
export async function sharesDisk(path: string, folders: readonly string[]): Promise<boolean> {
  if (!existsSync(path)) return false;
  const [disk, ...others] = await Promise.all([statfs(path), ...folders.map((folder) => statfs(folder))]);
  // The datasets of one ZFS pool have a size each, but the same room left.
  return others.some(({ blocks, bavail }) => blocks === disk.blocks || Math.abs(bavail - disk.bavail) <= bavail / 10);
}

/** A file system without a limit, as btrfs is for inodes, reports a capacity of 0. */
function scarcest(observations: Observation[]): Observation {
  const [least] = observations.filter(({ capacity }) => capacity > 0).sort((a, b) => a.available - b.available);
  return least ?? { available: Number.POSITIVE_INFINITY, capacity: 0 };
}
