// When a name moves to a new build, containerd may keep the old one under its id. Version 1.6 does for a name's first build.
import type { DataFolder } from '../folder/data-folder.ts';
import { buildsOf, type ImageStore } from '../images/store.ts';
import { ctr, ctrTable } from './ctr.ts';
import { type Receipt, readReceipt, writeReceipt } from './image-receipts.ts';

export interface NodeImages {
  /** By an image's name or id, the digest of its manifest. */
  targets: ReadonlyMap<string, string>;
  /** The chain ids that some container's files lie on, whether it runs or has exited. */
  underContainers: ReadonlySet<string>;
}

type Choice = (build: { id: string; names: string[] }) => boolean;

export async function observeImages(folder: DataFolder, node: string): Promise<NodeImages> {
  const { snapshotter } = readReceipt(folder, node);
  const [images, snapshots] = await Promise.all([
    ctrTable(folder, node, ['images', 'list']),
    ctrTable(folder, node, ['snapshots', `--snapshotter=${snapshotter}`, 'list']),
  ]);
  return {
    targets: new Map(images.map(([name = '', , digest = '']) => [name, digest])),
    underContainers: new Set(snapshots.flatMap(([, parent = '', kind]) => (kind === 'Active' ? [parent] : []))),
  };
}

export const hasContainers = ({ chain }: { chain: string[] }, { underContainers }: NodeImages) =>
  underContainers.has(chain.at(-1) ?? '');

/** The ids of the builds that Coracle gave the node, and that have neither a name nor a container left. */
function unusedBuilds(builds: Receipt['builds'], images: NodeImages): string[] {
  const named = new Set([...images.targets].flatMap(([name, digest]) => (name.startsWith('sha256:') ? [] : [digest])));
  return Object.entries(builds)
    .filter(([id, build]) => !named.has(images.targets.get(id) ?? '') && !hasContainers(build, images))
    .map(([id]) => id);
}

/** Deletes the unused builds that `isChosen`, and resolves to them once their space is free. */
async function pruneNode(folder: DataFolder, node: string, isChosen: Choice) {
  const receipt = readReceipt(folder, node);
  const images = await observeImages(folder, node);
  const unused = unusedBuilds(receipt.builds, images)
    .map((id) => ({ id, names: receipt.builds[id]?.names ?? [] }))
    .filter(isChosen);
  const present = unused.filter(({ id }) => images.targets.has(id));
  if (present.length > 0) await ctr(folder, node, ['images', 'delete', '--sync', '--', ...present.map(({ id }) => id)]);
  for (const { id } of unused) delete receipt.builds[id];
  if (unused.length > 0) writeReceipt(folder, node, receipt);
  return present;
}

/** Never a build that the store has: containerd gives a new image its id a moment after its name. */
export async function pruneNodes(store: ImageStore, nodes: readonly string[], isChosen: Choice = () => true) {
  const stored = new Set(
    store
      .images()
      .flatMap(buildsOf)
      .map(({ config }) => config.digest),
  );
  const mayGo: Choice = (build) => !stored.has(build.id) && isChosen(build);
  return (await Promise.all(nodes.map((node) => pruneNode(store.folder, node, mayGo)))).flat();
}
