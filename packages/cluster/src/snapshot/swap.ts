// A restore moves the present state to `restore/previous` and tries the snapshot's where no client can reach it. Then
// it writes the new `cluster.json`, which commits it. Before that write the earlier state can come back and nothing is
// lost. After it the restored state may have acknowledged writes, and stays.
import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import type { ClusterConfig } from '../folder/config.ts';
import type { DataFolder } from '../folder/data-folder.ts';
import { removeTree } from '../folder/erase.ts';
import { readRecord, removeIfEmpty, syncPath, syncTree, writeDurably } from '../system/files.ts';

const swapped = ['etcd', 'pki'] as const;

/** Puts `etcd` and `pki` from `staged` in place. No process may be using them. */
export function swapIn(folder: DataFolder, present: ClusterConfig, staged: string): void {
  const previous = folder.path('restore', 'previous');
  writeDurably(join(previous, 'cluster.json'), JSON.stringify(present));
  for (const entry of swapped) {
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

/** Safe to repeat, should it be cut short too. */
export function undoSwap(folder: DataFolder): void {
  for (const entry of swapped) {
    const kept = folder.path('restore', 'previous', entry);
    if (!existsSync(kept)) continue;
    removeTree(folder.path(entry));
    renameSync(kept, folder.path(entry));
  }
  syncPath(folder.root);
}

/** Removes what a restore leaves, once it is committed or undone. */
export function discardPrevious(folder: DataFolder): void {
  const [previous, discarded] = [folder.path('restore', 'previous'), folder.path('restore', 'discarded')];
  if (existsSync(previous)) {
    // Half of it must never be taken for a state to go back to.
    removeTree(discarded);
    renameSync(previous, discarded);
    syncPath(folder.path('restore'));
  }
  if (!existsSync(folder.path('restore'))) return;
  for (const path of [discarded, folder.path('restore', 'staged')]) removeTree(path);
  removeIfEmpty(folder.path('restore'));
}
