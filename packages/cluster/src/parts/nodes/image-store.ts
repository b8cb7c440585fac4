import { existsSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '@coracle/api';
import { ClusterError } from '../../system/cluster-error.ts';
import { listIfPresent, readIfPresent, writePrivate } from '../../system/files.ts';
import { run } from '../../system/programs.ts';
import type { DataFolder } from '../folder/data-folder.ts';
import { machineArchitecture } from '../images/names.ts';
import { CONTAINERD_SOCKET, snapshotterFor } from './containerd-config.ts';
import { enterNode } from './namespaces.ts';
import { nodePaths } from './power.ts';

// Every loaded archive is kept in the folder `images`, for the nodes that are added or started later.

const builtInArchive = (folder: DataFolder) => folder.path('images', 'built-in.tar');

async function writeBuiltInImages(folder: DataFolder): Promise<void> {
  const { buildBuiltInImages } = await import('../images/built-in.ts');
  writePrivate(builtInArchive(folder), await buildBuiltInImages());
}

export async function ensureBuiltInImages(folder: DataFolder): Promise<void> {
  if (!existsSync(builtInArchive(folder))) await writeBuiltInImages(folder);
}

/** Runs containerd's own client inside a node, on the images that pods use. */
export function ctrImages(initPid: number, ...args: string[]): Promise<string> {
  const [nsenter, ...enter] = enterNode(initPid);
  return run(nsenter, [...enter, 'ctr', `--address=${CONTAINERD_SOCKET}`, '--namespace=k8s.io', 'images', ...args]);
}

/** The archive that this one replaced. It is there until some node has imported this one. */
export const previousArchive = (archive: string) => `${archive}.previous`;

/** Oldest first, so that the latest load of a name wins. */
function storedArchives(folder: DataFolder, node: string) {
  return listIfPresent(folder.path('images'))
    .filter((file) => file.endsWith('.tar'))
    .map((file) => ({
      archive: folder.path('images', file),
      loadedAt: statSync(folder.path('images', file)).mtimeMs,
      /** Holds `loadedAt` once the node has tried the archive, and on the next line the reason if it refused it. */
      receipt: join(nodePaths(folder, node).importedImages, file),
    }))
    .sort((a, b) => a.loadedAt - b.loadedAt);
}

export function refusedArchives(folder: DataFolder, node: string) {
  return storedArchives(folder, node).flatMap(({ archive, loadedAt, receipt }) => {
    const [tried, reason] = readIfPresent(receipt)?.split('\n') ?? [];
    return reason && tried === String(loadedAt) ? [{ node, archive, reason }] : [];
  });
}

/** Resolves to containerd's reason if it refuses the archive. */
async function tryImport(initPid: number, snapshotter: string, archive: string): Promise<string | undefined> {
  const importWith = (...flags: string[]) =>
    ctrImages(initPid, 'import', `--snapshotter=${snapshotter}`, ...flags, archive);
  try {
    // Left to itself, containerd wants every platform of an index that could run here, and Docker saves only one.
    await importWith().catch(() => importWith(`--platform=linux/${machineArchitecture}`));
    return undefined;
  } catch (error) {
    return (
      messageOf(error)
        .split('\n')
        .at(-1)
        ?.replace(/^.*ctr: /, '') || 'ctr failed'
    );
  }
}

/**
 * Imports the archives that the node does not have yet. One that it refuses is noted, holds up nothing else, and is
 * tried again next time: the cause may have been a full disk.
 */
export async function importImages(folder: DataFolder, node: string, initPid: number): Promise<void> {
  const snapshotter = snapshotterFor(nodePaths(folder, node).containerd);
  const attempt = (archive: string) => tryImport(initPid, snapshotter, archive);
  const stored = storedArchives(folder, node);
  const refused = new Set<string>();

  for (const { archive, loadedAt, receipt } of stored) {
    if (readIfPresent(receipt) === String(loadedAt)) continue;
    let reason = await attempt(archive);
    if (reason && archive === builtInArchive(folder)) {
      await writeBuiltInImages(folder);
      reason = await attempt(archive);
      if (reason) throw new ClusterError(`${node} cannot import the sandbox image: ${reason}`);
    }
    writePrivate(receipt, reason ? `${loadedAt}\n${reason}` : String(loadedAt));
    if (reason) refused.add(archive);
    else rmSync(previousArchive(archive), { force: true });
  }
  if (refused.size === 0) return;

  // containerd moves a name before it unpacks the layers, so a refused archive may have taken one from a sound image.
  const sound = stored.map(({ archive }) => (refused.has(archive) ? previousArchive(archive) : archive));
  for (const archive of sound.filter(existsSync)) await attempt(archive);
}
