// Brings a node's containerd up to date with the cluster's store. The node gets only the layers that it lacks, and keeps
// them only unpacked.
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '@coracle/api';
import type { Caller } from '../../system/caller.ts';
import { ClusterError } from '../../system/cluster-error.ts';
import { readIfPresent, writePrivate } from '../../system/files.ts';
import type { DataFolder } from '../folder/data-folder.ts';
import { migrateArchives } from '../images/migration.ts';
import { machineArchitecture } from '../images/names.ts';
import { type Build, chainIds, ImageStore, type Layer, type StoredImage } from '../images/store.ts';
import { snapshotterFor } from './containerd-config.ts';
import { ctr, ctrTable } from './ctr.ts';
import { hasTaken, type Receipt, readReceipt, writeReceipt } from './image-receipts.ts';
import { nodePaths } from './power.ts';

const builtInArchive = (folder: DataFolder) => folder.path('images', 'built-in.tar');

async function writeBuiltInImages(folder: DataFolder): Promise<void> {
  const { buildBuiltInImages } = await import('../images/built-in.ts');
  writePrivate(builtInArchive(folder), await buildBuiltInImages());
}

/** Call it before a node starts. */
export async function prepareImages(folder: DataFolder, { notify }: Caller = {}): Promise<void> {
  const store = new ImageStore(folder);
  store.prepare();
  if (!existsSync(builtInArchive(folder))) await writeBuiltInImages(folder);
  await migrateArchives(store, notify);
}

async function importBuiltInImages(folder: DataFolder, node: string, snapshotter: string): Promise<void> {
  const [archive, receipt] = [builtInArchive(folder), join(nodePaths(folder, node).importedImages, 'built-in.tar')];
  const writtenAt = () => String(statSync(archive).mtimeMs);
  if (readIfPresent(receipt) === writtenAt()) return;
  const attempt = () => ctr(folder, node, ['images', 'import', `--snapshotter=${snapshotter}`, archive]);
  await attempt()
    .catch(() => writeBuiltInImages(folder).then(attempt))
    .catch((error) => {
      throw new ClusterError(`${node} cannot import the sandbox image: ${messageOf(error)}`);
    });
  writePrivate(receipt, writtenAt());
}

/** The layers above the highest that the node has unpacked already. It is asked only if it may have one. */
async function missingLayers(folder: DataFolder, node: string, receipt: Receipt, build: Build): Promise<Layer[]> {
  const chain = chainIds(build);
  if (!Object.values(receipt.builds).some((sent) => sent.chain[0] === chain[0])) return build.layers;
  const snapshots = await ctrTable(folder, node, ['snapshots', `--snapshotter=${receipt.snapshotter}`, 'list']);
  const unpacked = new Set(snapshots.map(([id]) => id));
  for (const [id, sent] of Object.entries(receipt.builds))
    if (sent.chain.length > 0 && !unpacked.has(sent.chain.at(-1))) delete receipt.builds[id];
  return build.layers.slice(chain.findLastIndex((id) => unpacked.has(id)) + 1);
}

async function sendBuild(store: ImageStore, node: string, receipt: Receipt, name: string, build: Build) {
  const { exportBuild } = await import('../images/export.ts');
  const flags = [`--snapshotter=${receipt.snapshotter}`, `--platform=${build.platform}`];
  const send = async (layers: readonly Layer[]) => {
    await ctr(store.folder, node, ['images', 'import', ...flags, '-'], exportBuild(store, name, build, layers));
    return layers;
  };
  const missing = await missingLayers(store.folder, node, receipt, build);
  // Noted first, so that what a failure leaves on the node can be pruned.
  const { names = [], chain = [] } = receipt.builds[build.config.digest] ?? {};
  const noted = { names: [...new Set([...names, name])], chain };
  receipt.builds[build.config.digest] = noted;
  const sent = await send(missing).catch((error) => {
    // containerd may have collected a layer of an old build since it was asked.
    if (missing.length < build.layers.length) return send(build.layers);
    throw error;
  });
  noted.chain = chainIds(build);

  // containerd 2 leaves an image of another platform packed until its first container.
  const isUnpacked = build.platform.split('/')[1] === machineArchitecture;
  if (isUnpacked && sent.length > 0)
    await ctr(store.folder, node, ['content', 'delete', ...new Set(sent.map(({ digest }) => digest))]);
}

/** Resolves to the reason if the node refuses the image. */
async function sendImage(store: ImageStore, node: string, receipt: Receipt, { name, build, previous }: StoredImage) {
  try {
    await sendBuild(store, node, receipt, name, build);
    return undefined;
  } catch (error) {
    // containerd moves a name before it unpacks the layers. If this fails too, the first reason is the one to tell.
    if (previous) await sendBuild(store, node, receipt, name, previous).catch(() => {});
    return messageOf(error);
  }
}

/** Takes from the node the names that the user has removed. */
export async function applyRemovals(folder: DataFolder, node: string): Promise<void> {
  const receipt = readReceipt(folder, node);
  if (receipt.removals.length === 0) return;
  await ctr(folder, node, ['images', 'delete', '--sync', '--', ...receipt.removals]);
  writeReceipt(folder, node, { ...receipt, removals: [] });
}

/**
 * Sends the images that the node does not have yet. One that it refuses is noted, holds up nothing else, and is tried
 * again next time: the cause may have been a full disk.
 */
export async function supplyStoredImages(store: ImageStore, node: string): Promise<void> {
  const { folder } = store;
  const receipt = readReceipt(folder, node);
  receipt.snapshotter ||= snapshotterFor(folder.root);
  for (const image of store.images().filter((each) => !hasTaken(receipt, each))) {
    receipt.removals = receipt.removals.filter((name) => name !== image.name);
    receipt.names[image.name] = {
      loadedAt: image.build.loadedAt,
      refusal: await sendImage(store, node, receipt, image),
    };
    writeReceipt(folder, node, receipt);
  }
}

/** All that a node needs before its agent starts. */
export async function supplyImages(folder: DataFolder, node: string): Promise<void> {
  // Only root can see which file system the node is on, so the receipt says it for the folder's owner.
  const snapshotter = snapshotterFor(nodePaths(folder, node).containerd);
  const receipt = readReceipt(folder, node);
  if (receipt.snapshotter !== snapshotter)
    writeReceipt(folder, node, { ...receipt, snapshotter, names: {}, builds: {} });
  await importBuiltInImages(folder, node, snapshotter);
  // An image too many harms no pod, and its removal is tried again at the next start.
  await applyRemovals(folder, node).catch(() => {});
  await supplyStoredImages(new ImageStore(folder), node);
}
