import { fullImageName } from '@coracle/api';
import type { DataFolder } from '../../parts/folder/data-folder.ts';
import { refusedArchives, wholeArchives } from '../../parts/images/migration.ts';
import { HELLO_IMAGE, SANDBOX_IMAGE } from '../../parts/images/names.ts';
import { blobsOf, buildsOf, digestsOf, ImageStore, type StoredImage } from '../../parts/images/store.ts';
import { hasContainers, observeImages, pruneNodes } from '../../parts/nodes/image-pruning.ts';
import { hasTaken, orderRemoval, readReceipt } from '../../parts/nodes/image-receipts.ts';
import { applyRemovals } from '../../parts/nodes/image-supply.ts';
import { listProcesses } from '../../parts/supervisor/supervisor.ts';
import { ClusterError } from '../../system/cluster-error.ts';
import { allFinished } from '../../system/wait.ts';
import { podsUsing } from './users.ts';
import { nodesOf, runningNodes, withStore } from './with-store.ts';

const MAX_PODS_NAMED = 10;

export interface ListedImage {
  name: string;
  id: string;
  /** In bytes as it is stored, with the layers that other images have too. */
  size: number;
  loadedAt: string;
  /** Those that have this build. */
  nodes: string[];
}

export async function listImages(folder: DataFolder): Promise<ListedImage[]> {
  const receipts = nodesOf(folder).map((node) => ({ node, receipt: readReceipt(folder, node) }));
  if (wholeArchives(folder).length > refusedArchives(folder).length) await withStore(folder, async () => {});
  return new ImageStore(folder)
    .images()
    .map((image) => ({
      name: image.name,
      id: image.build.config.digest,
      size: blobsOf(image.build).reduce((sum, { size }) => sum + size, 0),
      loadedAt: new Date(image.build.loadedAt).toISOString(),
      nodes: receipts.filter(({ receipt }) => hasTaken(receipt, image)).map(({ node }) => node),
    }))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

function requireImage(store: ImageStore, spelling: string): StoredImage {
  const name = fullImageName(spelling);
  if ([SANDBOX_IMAGE, HELLO_IMAGE].includes(name)) throw new ClusterError(`${name} is built in, and stays.`);
  const image = store.find(name);
  if (image) return image;
  throw new ClusterError(
    `No image ${name} was loaded, so nothing was removed. See: ${store.folder.command('image list')}`,
  );
}

/** The owner of a joined machine cannot ask the API server, so there its containers are the evidence. */
async function usersOf(folder: DataFolder, running: readonly string[], name: string): Promise<string | undefined> {
  const isOff = folder.isJoined ? running.length === 0 : listProcesses(folder).length === 0;
  if (isOff)
    throw new ClusterError(
      `Only a running cluster can tell whether a pod needs ${name}. Start it with: ${folder.resumeCommand}`,
    );
  const [node] = running;
  if (folder.isJoined && node) {
    const images = await observeImages(folder, node);
    const builds = Object.values(readReceipt(folder, node).builds).filter((build) => build.names.includes(name));
    return builds.some((build) => hasContainers(build, images)) ? `containers on ${node}` : undefined;
  }
  const pods = await podsUsing(folder, name);
  const more = pods.length > MAX_PODS_NAMED ? ` and ${pods.length - MAX_PODS_NAMED} more` : '';
  return pods.length > 0 ? `the pods ${pods.slice(0, MAX_PODS_NAMED).join(', ')}${more}` : undefined;
}

/** Removes loaded images from the store and from every node, unless a pod needs one of them. Returns their full names. */
export function removeImages(folder: DataFolder, spellings: readonly string[]): Promise<string[]> {
  return withStore(folder, async (store) => {
    const images = spellings.map((spelling) => requireImage(store, spelling));
    const names = [...new Set(images.map(({ name }) => name))];
    const running = await runningNodes(folder);
    for (const name of names) {
      const users = await usersOf(folder, running, name);
      if (users)
        throw new ClusterError(`${name} is used by ${users}, so nothing was removed. Delete or change them first.`);
    }
    for (const node of nodesOf(folder)) orderRemoval(folder, node, names);
    for (const name of names) store.forget(name);
    store.release(digestsOf(images.flatMap(buildsOf)));
    await allFinished(running.map((node) => applyRemovals(folder, node)));
    await pruneNodes(store, running, (build) => build.names.some((name) => names.includes(name)));
    return names;
  });
}

export interface Pruned {
  builds: { id: string; names: string[] }[];
  /** Files in the store that no image has, such as those of a load that was killed. */
  blobs: number;
  /** These keep their old builds. */
  stoppedNodes: string[];
}

/** Deletes the builds that a later load or a removal has left without a name, unless a container still has them. */
export function pruneImages(folder: DataFolder): Promise<Pruned> {
  return withStore(folder, async (store) => {
    const running = await runningNodes(folder);
    const builds = new Map((await pruneNodes(store, running)).map((build) => [build.id, build]));
    const before = store.digests();
    store.release(before);
    store.discardIncoming();
    return {
      builds: [...builds.values()],
      blobs: before.length - store.digests().length,
      stoppedNodes: nodesOf(folder).filter((node) => !running.includes(node)),
    };
  });
}
