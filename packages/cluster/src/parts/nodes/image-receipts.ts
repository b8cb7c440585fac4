import { rmSync } from 'node:fs';
import { readRecord, writePrivate } from '../../system/files.ts';
import type { DataFolder } from '../folder/data-folder.ts';
import { giveToOwner } from '../folder/owner.ts';
import type { StoredImage } from '../images/store.ts';

/** What a node has been given, so that its start need not ask containerd. If it is lost, all is given again. */
export interface Receipt {
  snapshotter: string;
  /** The load of each name that the node has tried last, with containerd's reason if it refused that. */
  names: Record<string, { loadedAt: number; refusal?: string }>;
  /** By image id, the builds that were sent, with their chain ids once they are unpacked. Only these are ever pruned. */
  builds: Record<string, { names: string[]; chain: string[] }>;
  /** Names that the user has removed, and that the node may still have. */
  removals: string[];
}

const receiptFile = (folder: DataFolder, node: string) => folder.path('images', 'nodes', `${node}.json`);

export function readReceipt(folder: DataFolder, node: string): Receipt {
  return { snapshotter: '', names: {}, builds: {}, removals: [], ...readRecord<Receipt>(receiptFile(folder, node)) };
}

export function writeReceipt(folder: DataFolder, node: string, receipt: Receipt): void {
  writePrivate(receiptFile(folder, node), JSON.stringify(receipt));
  giveToOwner(folder, receiptFile(folder, node));
}

export function removeReceipt(folder: DataFolder, node: string): void {
  rmSync(receiptFile(folder, node), { force: true });
}

/** Undefined if the node has not tried the image's present build. */
export function outcomeOf({ names }: Receipt, { name, build }: StoredImage): { refusal?: string } | undefined {
  return names[name]?.loadedAt === build.loadedAt ? names[name] : undefined;
}

export function hasTaken(receipt: Receipt, image: StoredImage): boolean {
  const outcome = outcomeOf(receipt, image);
  return outcome !== undefined && outcome.refusal === undefined;
}

/** The node carries it out with `applyRemovals`, a stopped one at its start. */
export function orderRemoval(folder: DataFolder, node: string, names: readonly string[]): void {
  const receipt = readReceipt(folder, node);
  for (const name of names) delete receipt.names[name];
  writeReceipt(folder, node, { ...receipt, removals: [...new Set([...receipt.removals, ...names])] });
}
