import { closeSync, fstatSync } from 'node:fs';
import { chmod, chown, readdir } from 'node:fs/promises';
import type { GroupOwnership } from '../../model/host.ts';
import { descriptorPath, openEntry, openWithin } from './confined-paths.ts';

const FOLDER_BITS = 0o2770;
const FILE_BITS = 0o660;

/** Lets a pod's fsGroup read and write all of the volume at `path` inside `root`. New files inherit the group. */
export function giveToGroup(root: string, path: string, ownership: GroupOwnership): Promise<void> {
  return giveEntry(openWithin(root, path, { makesFolders: false }), ownership);
}

/** Another pod may be using the volume, so the walk goes by handles and follows no link. Closes the handle. */
async function giveEntry(descriptor: number, { group, onlyOnRootMismatch }: GroupOwnership): Promise<void> {
  try {
    const stats = fstatSync(descriptor);
    if (stats.isSymbolicLink()) return;
    if (onlyOnRootMismatch && stats.gid === group && (stats.mode & FOLDER_BITS) === FOLDER_BITS) return;
    const path = descriptorPath(descriptor);
    for (const name of stats.isDirectory() ? await readdir(path) : []) {
      try {
        await giveEntry(openEntry(`${path}/${name}`), { group, onlyOnRootMismatch: false });
      } catch (error) {
        // It has gone, or is mounted read-only, as the pods' logs are in a volume for /var/log.
        if (!['ENOENT', 'EROFS'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
      }
    }
    // The folder comes after its entries, so that a walk that was cut short is not taken for complete.
    await chown(path, -1, group);
    await chmod(path, (stats.mode & 0o7777) | (stats.isDirectory() ? FOLDER_BITS : FILE_BITS));
  } finally {
    closeSync(descriptor);
  }
}
