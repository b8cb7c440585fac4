import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { DataFolder } from '../folder/data-folder.ts';
import { containerdSocket, snapshotterFor } from '../nodes/containerd-config.ts';
import { enterNode } from '../nodes/namespaces.ts';
import { nodePaths } from '../nodes/power.ts';
import { listIfPresent, readIfPresent, writePrivate } from '../system/files.ts';
import { run } from '../system/programs.ts';

// Every loaded archive is kept in the folder `images`, for the nodes that are added or started later.

export async function ensureBuiltInImages(folder: DataFolder): Promise<void> {
  const path = folder.path('images', 'built-in.tar');
  if (existsSync(path)) return;
  const { buildBuiltInImages } = await import('./built-in.ts');
  writePrivate(path, await buildBuiltInImages());
}

/** Runs containerd's own client inside a node, on the images that pods use. */
export function ctrImages(initPid: number, ...args: string[]): Promise<string> {
  const [nsenter, ...enter] = enterNode(initPid);
  return run(nsenter, [...enter, 'ctr', `--address=${containerdSocket}`, '--namespace=k8s.io', 'images', ...args]);
}

/** Imports the archives that the node has not seen, oldest first, so that the latest load of a name wins. */
export async function importImages(folder: DataFolder, node: string, initPid: number): Promise<void> {
  const paths = nodePaths(folder, node);
  const archives = listIfPresent(folder.path('images'))
    .filter((file) => file.endsWith('.tar'))
    .map((file) => ({ file, loadedAt: statSync(folder.path('images', file)).mtimeMs }))
    .sort((a, b) => a.loadedAt - b.loadedAt);
  for (const { file, loadedAt } of archives) {
    const receipt = join(paths.importedImages, file);
    if (readIfPresent(receipt) === String(loadedAt)) continue;
    await ctrImages(
      initPid,
      'import',
      `--snapshotter=${snapshotterFor(paths.containerd)}`,
      folder.path('images', file),
    );
    writePrivate(receipt, String(loadedAt));
  }
}
