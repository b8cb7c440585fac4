// The volumes' part in a restore. Each present folder is renamed to a hidden one beside it, which needs no room and
// works on any disk. A record of that is written first, so that it can be undone, or finished, after a power cut.
import { lstatSync, mkdirSync, renameSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { DataFolder } from '../../parts/folder/data-folder.ts';
import { removeTree } from '../../parts/folder/erase.ts';
import { readRecord, syncPath, writeDurably } from '../../system/files.ts';
import { run } from '../../system/programs.ts';

export interface Replacement {
  /** The volume's folder on the machine. */
  path: string;
  /** What is to take its place. Without it, the volume is left with no folder. */
  staged?: string;
}

interface Move {
  path: string;
  /** Where the earlier folder is meanwhile, if there was one. */
  kept?: string;
}

const recordOf = (folder: DataFolder) => folder.path('restore', 'previous', 'volumes.json');
const exists = (path: string) => lstatSync(path, { throwIfNoEntry: false }) !== undefined;

function recordMoves(folder: DataFolder, moves: readonly Move[]): void {
  // The record of a data folder that is copied must not lead to the original's volumes.
  const portable = (path: string) => (path.startsWith(`${folder.root}/`) ? path.slice(folder.root.length + 1) : path);
  const record = moves.map(({ path, kept }) => ({ path: portable(path), kept: kept && portable(kept) }));
  writeDurably(recordOf(folder), JSON.stringify(record));
}

function recordedMoves(folder: DataFolder): Move[] {
  return (readRecord<Move[]>(recordOf(folder)) ?? []).map(({ path, kept }) => ({
    path: resolve(folder.root, path),
    kept: kept && resolve(folder.root, kept),
  }));
}

/** Call it after `swapIn`, while the volumes' nodes are off. */
export async function swapVolumesIn(folder: DataFolder, restoreId: string, replacements: readonly Replacement[]) {
  if (replacements.length === 0) return;
  const moves = replacements.map(({ path, staged }, index) => {
    const kept = exists(path) ? join(dirname(path), `.before-restore-${restoreId}-${index}`) : undefined;
    return { path, staged, kept };
  });
  recordMoves(folder, moves);
  for (const { path, staged, kept } of moves) {
    mkdirSync(dirname(path), { recursive: true });
    if (kept) renameSync(path, kept);
    // A shared folder may be on another disk, to which `mv` copies with owners, links and holes.
    if (staged) await run('mv', ['--no-target-directory', staged, path]);
  }
  await run('sync', ['--file-system', ...new Set(moves.map(({ path }) => dirname(path)))]);
}

/** Safe to repeat, should it be cut short too. */
export function undoVolumeSwap(folder: DataFolder): void {
  for (const { path, kept } of recordedMoves(folder).toReversed()) {
    if (!exists(kept ?? path)) continue;
    removeTree(path);
    if (kept) renameSync(kept, path);
    syncPath(dirname(path));
  }
}

/** Once the restore is committed or undone. */
export function discardPreviousVolumes(folder: DataFolder): void {
  for (const { kept } of recordedMoves(folder)) if (kept) removeTree(kept);
}
