// Release 0.1.0 kept each loaded archive whole, as `images/HASH.tar`. Each is taken into the store and then deleted. One
// that cannot be taken stays, with the reason beside it, and is tried again: the cause may have been a full disk.
import { rmSync, statSync } from 'node:fs';
import { messageOf } from '@coracle/api';
import { listIfPresent, readIfPresent, writePrivate } from '../../system/files.ts';
import type { DataFolder } from '../folder/data-folder.ts';
import { giveToOwner } from '../folder/owner.ts';
import type { ImageStore } from './store.ts';

const reasonFile = (archive: string) => `${archive}.refused`;

/** Oldest first, so that the latest load of a name wins. */
export function wholeArchives(folder: DataFolder): { archive: string; loadedAt: number }[] {
  return listIfPresent(folder.path('images'))
    .filter((file) => /^[0-9a-f]{16}\.tar(\.previous)?$/.test(file))
    .map((file) => folder.path('images', file))
    .map((archive) => ({ archive, loadedAt: statSync(archive, { throwIfNoEntry: false })?.mtimeMs ?? 0 }))
    .sort((a, b) => a.loadedAt - b.loadedAt);
}

export function refusedArchives(folder: DataFolder): { archive: string; reason: string }[] {
  return wholeArchives(folder).flatMap(({ archive }) => {
    const reason = readIfPresent(reasonFile(archive));
    return reason ? [{ archive, reason }] : [];
  });
}

export async function migrateArchives(store: ImageStore, notify?: (message: string) => void): Promise<void> {
  const archives = wholeArchives(store.folder);
  if (archives.length === 0) return;
  if (archives.length > refusedArchives(store.folder).length)
    notify?.('Moving the loaded images into a store that keeps each layer once.');
  const { addBuilds } = await import('./add.ts');
  for (const { archive, loadedAt } of archives) {
    try {
      for (const [name, build] of await addBuilds(store, archive, loadedAt)) {
        const present = store.find(name)?.build;
        if (!present || present.loadedAt < loadedAt) store.write({ name, build, previous: present });
      }
      for (const file of [reasonFile(archive), archive]) rmSync(file, { force: true });
    } catch (error) {
      writePrivate(reasonFile(archive), messageOf(error).replace(/ Nothing was loaded\..*/s, ''));
      giveToOwner(store.folder, reasonFile(archive));
    }
  }
}
