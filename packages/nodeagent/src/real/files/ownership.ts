import { closeSync, fstatSync } from 'node:fs';
import { chmod, chown, readdir, stat } from 'node:fs/promises';
import type { GroupOwnership } from '../../model/host.ts';
import { descriptorPath, openEntry } from './confined-paths.ts';

const FOLDER_BITS = 0o2770;
const FILE_BITS = 0o660;

/** Lets a pod's fsGroup read and write all of a volume. New files inherit the group. */
export async function giveToGroup(root: string, { group, onlyOnRootMismatch }: GroupOwnership): Promise<void> {
  const { gid, mode } = await stat(root);
  if (onlyOnRootMismatch && gid === group && (mode & FOLDER_BITS) === FOLDER_BITS) return;
  await giveEntry(root, group);
}

/** Another pod may be using the volume, so the walk goes by handles and follows no link. */
async function giveEntry(entry: string, group: number): Promise<void> {
  const descriptor = openEntry(entry);
  try {
    const stats = fstatSync(descriptor);
    if (stats.isSymbolicLink()) return;
    const path = descriptorPath(descriptor);
    for (const name of stats.isDirectory() ? await readdir(path) : []) {
      await giveEntry(`${path}/${name}`, group).catch((error: NodeJS.ErrnoException) => {
        if (error.code !== 'ENOENT') throw error;
      });
    }
    // The folder comes after its entries, so that a walk that was cut short is not taken for complete.
    await chown(path, -1, group);
    await chmod(path, (stats.mode & 0o7777) | (stats.isDirectory() ? FOLDER_BITS : FILE_BITS));
  } finally {
    closeSync(descriptor);
  }
}
