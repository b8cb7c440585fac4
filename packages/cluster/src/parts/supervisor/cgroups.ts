import { existsSync, readdirSync, rmdirSync } from 'node:fs';
import { join } from 'node:path';
import { ClusterError, hasCode } from '../../system/cluster-error.ts';
import { listIfPresent } from '../../system/files.ts';
import { becomesTrue } from '../../system/wait.ts';

const CGROUP_MOUNT = '/sys/fs/cgroup';

/** The folders of a cgroup: one under cgroup v2, and one for each controller under v1. */
export function cgroupFolders(cgroup: string): string[] {
  const isUnified = existsSync(join(CGROUP_MOUNT, 'cgroup.controllers'));
  const hierarchies = isUnified ? [''] : listIfPresent(CGROUP_MOUNT);
  return hierarchies.map((hierarchy) => join(CGROUP_MOUNT, hierarchy, cgroup)).filter((folder) => existsSync(folder));
}

function removeTree(folder: string): boolean {
  try {
    const children = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isDirectory());
    for (const child of children) removeTree(join(folder, child.name));
    rmdirSync(folder);
    return true;
  } catch (error) {
    // A cgroup stays busy for a moment after its last process is killed.
    if (hasCode(error, 'EBUSY', 'ENOENT')) return !existsSync(folder);
    throw error;
  }
}

export async function removeCgroup(cgroup: string): Promise<void> {
  if (await becomesTrue(() => cgroupFolders(cgroup).every(removeTree), 10_000)) return;
  throw new ClusterError(`Cannot remove ${cgroupFolders(cgroup)[0]}: a process is still in it. See its cgroup.procs.`);
}
