import { copyFileSync, existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { DataFolder } from '../folder/data-folder.ts';

// Until a restore has succeeded, the state that it replaces waits in `restore/previous`. If the restore fails, or
// the machine does in the middle of it, that state is put back.

const swapped = ['etcd', 'pki'] as const;

/** Puts `etcd` and `pki` from `staged` in place. No process may be using them. */
export function swapIn(folder: DataFolder, staged: string): void {
  const previous = folder.path('restore', 'previous');
  mkdirSync(previous);
  copyFileSync(folder.path('cluster.json'), join(previous, 'cluster.draft'));
  renameSync(join(previous, 'cluster.draft'), join(previous, 'cluster.json'));
  for (const entry of swapped) {
    if (existsSync(folder.path(entry))) renameSync(folder.path(entry), join(previous, entry));
    renameSync(join(staged, entry), folder.path(entry));
  }
}

export function hasUnfinishedSwap(folder: DataFolder): boolean {
  return existsSync(folder.path('restore', 'previous'));
}

/** Safe to repeat, should it be cut short too. */
export function undoSwap(folder: DataFolder): void {
  for (const entry of [...swapped, 'cluster.json'] as const) {
    const kept = folder.path('restore', 'previous', entry);
    if (!existsSync(kept)) continue;
    if (entry !== 'cluster.json') rmSync(folder.path(entry), { recursive: true, force: true });
    renameSync(kept, folder.path(entry));
  }
  rmSync(folder.path('restore'), { recursive: true, force: true });
}

export function commitSwap(folder: DataFolder): void {
  renameSync(folder.path('restore', 'previous'), folder.path('restore', 'discarded'));
  rmSync(folder.path('restore'), { recursive: true });
}
