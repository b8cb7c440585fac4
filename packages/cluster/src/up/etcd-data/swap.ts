// A restore moves the present state to `restore/previous` and tries the snapshot's where no client can reach it. Then
// it writes the new `cluster.json`, which commits it. Before that write the earlier state can come back and nothing is
// lost. After it the restored state may have acknowledged writes, and stays.
import { existsSync, lstatSync, mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { stopEverything, stopProcesses } from '../../down/stop.ts';
import type { ClusterConfig } from '../../parts/folder/config.ts';
import type { DataFolder } from '../../parts/folder/data-folder.ts';
import { removeTree } from '../../parts/folder/erase.ts';
import { initPid, recordedNodes } from '../../parts/nodes/namespaces.ts';
import { listIfPresent, readRecord, removeIfEmpty, syncPath, syncTree, writeDurably } from '../../system/files.ts';
import { discardPreviousVolumes, undoVolumeSwap } from './volume-swap.ts';

const SWAPPED = ['etcd', 'pki'] as const;

/** Puts `etcd` and `pki` from `staged` in place. No process may be using them. */
export function swapIn(folder: DataFolder, present: ClusterConfig, staged: string): void {
  const previous = folder.path('restore', 'previous');
  writeDurably(join(previous, 'cluster.json'), JSON.stringify(present));
  for (const entry of SWAPPED) {
    syncTree(join(staged, entry));
    // An empty one tells `undoSwap` that there was none.
    mkdirSync(folder.path(entry), { recursive: true, mode: 0o700 });
    renameSync(folder.path(entry), join(previous, entry));
    syncPath(previous);
    renameSync(join(staged, entry), folder.path(entry));
  }
  syncPath(folder.root);
}

export function swapState(folder: DataFolder, config: ClusterConfig): 'none' | 'uncommitted' | 'committed' {
  if (!existsSync(folder.path('restore', 'previous'))) return 'none';
  const earlier = readRecord<ClusterConfig>(folder.path('restore', 'previous', 'cluster.json')) ?? config;
  return earlier.restoreId === config.restoreId && earlier.initialized === config.initialized
    ? 'uncommitted'
    : 'committed';
}

/** Stops what runs on the state that is on trial. Containers that have outlasted the swap run on. */
export async function stopTrial(folder: DataFolder): Promise<void> {
  const hasNodes = recordedNodes(folder).some((name) => initPid(folder, name));
  await (hasNodes ? stopProcesses(folder, (name) => !name.startsWith('containerd/')) : stopEverything(folder));
}

/** Safe to repeat, should it be cut short too. */
export function undoSwap(folder: DataFolder): void {
  undoVolumeSwap(folder);
  for (const entry of SWAPPED) {
    const kept = folder.path('restore', 'previous', entry);
    if (!existsSync(kept)) continue;
    removeTree(folder.path(entry));
    renameSync(kept, folder.path(entry));
  }
  syncPath(folder.root);
}

/** All but a member's own `member` folder is the user's, such as a copy that they made before the restore. */
function keepUsersFiles(earlier: string, present: string): void {
  const carryOver = (path: string) => {
    if (!existsSync(join(present, path))) renameSync(join(earlier, path), join(present, path));
  };
  // Behind a link nothing is deleted.
  const isFolder = (path: string) => lstatSync(join(earlier, path), { throwIfNoEntry: false })?.isDirectory();
  for (const name of isFolder('.') ? listIfPresent(earlier) : []) {
    const isMember = /^etcd(-\d)?$/.test(name) && isFolder(name) && existsSync(join(present, name));
    if (!isMember) carryOver(name);
    else for (const inner of listIfPresent(join(earlier, name))) if (inner !== 'member') carryOver(join(name, inner));
  }
}

/** Removes what a restore leaves, once it is committed or undone. */
export function discardPrevious(folder: DataFolder): void {
  const [previous, discarded] = [folder.path('restore', 'previous'), folder.path('restore', 'discarded')];
  if (existsSync(previous)) {
    discardPreviousVolumes(folder);
    keepUsersFiles(join(previous, 'etcd'), folder.path('etcd'));
    // Half of it must never be taken for a state to go back to.
    removeTree(discarded);
    renameSync(previous, discarded);
    syncPath(folder.path('restore'));
  }
  if (!existsSync(folder.path('restore'))) return;
  for (const path of [discarded, folder.path('restore', 'staged')]) removeTree(path);
  removeIfEmpty(folder.path('restore'));
}
