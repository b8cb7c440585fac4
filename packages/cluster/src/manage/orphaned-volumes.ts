// A restore of an older snapshot, or the deletion of a Retain volume, leaves a folder that no PersistentVolume names.
// It is kept, so that a newer snapshot or a new PersistentVolume finds the data, until the user asks to delete it.
import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import {
  deletionOrder,
  isNodeReady,
  type LocalVolumeFolder,
  localVolumePath,
  type Node,
  nodeInternalIp,
  type PersistentVolume,
  pendingDeletionOrders,
} from '@coracle/api';
import type { DataFolder } from '../parts/folder/data-folder.ts';
import { withLock } from '../parts/folder/lock.ts';
import { LocalCluster } from '../parts/local-cluster.ts';
import { ClusterError } from '../system/cluster-error.ts';
import { becomesTrue } from '../system/wait.ts';
import { recover } from '../up/recovery.ts';
import { requireRunning } from './nodes.ts';

const DELETION_TIMEOUT_MS = 120_000;
/** `status` reads these too, and is often run because something hangs. */
const READ_TIMEOUT_MS = 10_000;

export interface OrphanedVolume extends LocalVolumeFolder {
  node: string;
}

async function read<T>(cluster: LocalCluster, path: string): Promise<T> {
  const { status, body } = await cluster.askApi(path, 'GET', undefined, READ_TIMEOUT_MS);
  if (status !== 200) throw new ClusterError(`The API server answers ${status} to ${path}: ${body}`);
  return JSON.parse(body);
}

const list = async <T>(cluster: LocalCluster, path: string) => (await read<{ items: T[] }>(cluster, path)).items;

/** A node that does not answer has its folders listed, and pruned, when it does. */
async function foldersOn(cluster: LocalCluster, node: Node): Promise<OrphanedVolume[]> {
  if (!isNodeReady(node) || !nodeInternalIp(node)) return [];
  const { name } = node.metadata;
  const folders = await read<LocalVolumeFolder[]>(cluster, `/api/v1/nodes/${name}/proxy/volumes`).catch(() => []);
  return folders.map((folder) => ({ ...folder, node: name }));
}

/** The first name under the root of local volumes, if the volume's path leads there. */
function folderUsedBy({ spec }: PersistentVolume): string | undefined {
  const path = posix.normalize((spec.local ?? spec.hostPath)?.path ?? '');
  const root = localVolumePath('');
  return path.startsWith(root) ? path.slice(root.length).split('/')[0] : undefined;
}

export async function orphanedVolumes(cluster: LocalCluster): Promise<OrphanedVolume[]> {
  const realNodes = '/api/v1/nodes?labelSelector=!coracle.dev/simulated';
  const nodes = await list<Node>(cluster, realNodes);
  const folders = (await Promise.all(nodes.map((node) => foldersOn(cluster, node)))).flat();
  if (folders.length === 0) return [];
  // A volume comes before its folder and leaves an order behind, so read in this order, none is mistaken for an orphan.
  const used = new Set((await list<PersistentVolume>(cluster, '/api/v1/persistentvolumes')).map(folderUsedBy));
  for (const { volumeName } of (await list<Node>(cluster, realNodes)).flatMap(pendingDeletionOrders))
    used.add(volumeName);
  return folders.filter(({ name }) => !used.has(name));
}

async function deleteOrphan(cluster: LocalCluster, { name, node }: OrphanedVolume): Promise<void> {
  const path = `/api/v1/nodes/${node}`;
  const { status, body } = await cluster.askApi(path, 'PATCH', deletionOrder(randomUUID(), name));
  if (status !== 200) throw new ClusterError(`Cannot tell ${node} to delete ${name}: ${body}`);
  const isDone = async () =>
    !pendingDeletionOrders(await read<Node>(cluster, path)).some(({ volumeName }) => volumeName === name);
  if (await becomesTrue(isDone, DELETION_TIMEOUT_MS)) return;
  throw new ClusterError(
    `${node} has not deleted ${name} yet, and will go on trying. See: ${cluster.folder.command(`logs nodeagent/${node}`)}`,
  );
}

/** Deletes the named orphans, or all of them if none is named. */
export function pruneVolumes(
  folder: DataFolder,
  names: readonly string[],
  onDeleted: (orphan: OrphanedVolume) => void,
): Promise<number> {
  requireRunning(folder);
  // In the middle of a restore, which may yet be undone, the cluster's volumes can look like orphans.
  return withLock(folder, async () => {
    await recover(folder);
    const cluster = new LocalCluster(folder, requireRunning(folder));
    const orphans = await orphanedVolumes(cluster);
    const unknown = names.find((name) => !orphans.some((orphan) => orphan.name === name));
    if (unknown !== undefined)
      throw new ClusterError(
        `"${unknown}" is not an orphaned volume, so nothing was deleted. They are listed by: ${folder.command('status')}`,
      );
    const chosen = orphans.filter(({ name }) => names.length === 0 || names.includes(name));
    for (const orphan of chosen) {
      await deleteOrphan(cluster, orphan);
      onDeleted(orphan);
    }
    return chosen.length;
  });
}
