import { createHash } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { requireConfig } from '../parts/folder/config.ts';
import type { DataFolder } from '../parts/folder/data-folder.ts';
import { withLock } from '../parts/folder/lock.ts';
import { fetchArchive } from '../parts/images/fetch.ts';
import { importImages, previousArchive, refusedArchives } from '../parts/nodes/image-store.ts';
import { initPid, recordedNodes } from '../parts/nodes/namespaces.ts';
import { ClusterError } from '../system/cluster-error.ts';
import { syncPath } from '../system/files.ts';
import { allFinished } from '../system/wait.ts';

/** Stores the archive in place of an older build of the same images, which stays beside it until a node takes this one. */
async function storeArchive(folder: DataFolder, source: string): Promise<{ archive: string; names: string[] }> {
  const incoming = folder.path('images', 'incoming');
  mkdirSync(folder.path('images'), { recursive: true });
  try {
    const names = await fetchArchive(source, incoming);
    const archive = folder.path(
      'images',
      `${createHash('sha256').update(names.join()).digest('hex').slice(0, 16)}.tar`,
    );
    syncPath(incoming);
    if (existsSync(archive) && !existsSync(previousArchive(archive))) linkSync(archive, previousArchive(archive));
    renameSync(incoming, archive);
    syncPath(folder.path('images'));
    return { archive, names };
  } finally {
    rmSync(incoming, { force: true });
  }
}

function withdrawArchive(archive: string): void {
  if (existsSync(previousArchive(archive))) renameSync(previousArchive(archive), archive);
  else rmSync(archive);
}

/** Makes an image available on every node, present and future. Returns its names. */
export async function loadImage(folder: DataFolder, source: string): Promise<string[]> {
  if (!folder.isJoined) requireConfig(folder);
  return withLock(folder, async () => {
    const { archive, names } = await storeArchive(folder, source);
    const running = recordedNodes(folder).flatMap((name) => {
      const pid = initPid(folder, name);
      return pid ? [{ name, pid }] : [];
    });
    await allFinished(running.map(({ name, pid }) => importImages(folder, name, pid)));

    const refusals = running.flatMap(({ name }) => refusedArchives(folder, name));
    const own = refusals.filter((refusal) => refusal.archive === archive);
    const [first] = own;
    if (!first) return names;
    if (own.length === running.length) withdrawArchive(archive);
    const outcome = own.length === running.length ? 'Nothing was loaded.' : 'Other nodes took it.';
    throw new ClusterError(`${first.node} refused ${source}: ${first.reason}\n${outcome}`);
  });
}
