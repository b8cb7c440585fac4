import { messageOf } from '@coracle/api';
import type { DataFolder } from '../parts/folder/data-folder.ts';
import { addBuilds } from '../parts/images/add.ts';
import type { Progress } from '../parts/images/fetch.ts';
import { buildsOf, digestsOf, type ImageStore, type StoredImage } from '../parts/images/store.ts';
import { pruneNodes } from '../parts/nodes/image-pruning.ts';
import { hasTaken, orderRemoval, outcomeOf, readReceipt } from '../parts/nodes/image-receipts.ts';
import { applyRemovals, supplyStoredImages } from '../parts/nodes/image-supply.ts';
import { ClusterError } from '../system/cluster-error.ts';
import { allFinished } from '../system/wait.ts';
import { runningNodes, withStore } from './images/with-store.ts';

async function supplyAll(store: ImageStore, nodes: readonly string[], onWaiting?: (nodes: string[]) => void) {
  const waiting = new Set(nodes);
  const supply = async (node: string) => {
    await supplyStoredImages(store, node);
    waiting.delete(node);
    if (waiting.size > 0) onWaiting?.([...waiting]);
  };
  if (waiting.size > 0) onWaiting?.([...waiting]);
  await allFinished(nodes.map(supply));
}

/** Gives each name back to the image that had it, or to none. */
async function withdraw(store: ImageStore, nodes: string[], loaded: StoredImage[], before: StoredImage[]) {
  for (const { name } of loaded) {
    const earlier = before.find((image) => image.name === name);
    if (earlier) store.write(earlier);
    else {
      for (const node of nodes) orderRemoval(store.folder, node, [name]);
      store.forget(name);
    }
  }
  store.release(digestsOf(loaded.flatMap(buildsOf)));
  await supplyAll(store, nodes);
  await allFinished(nodes.map((node) => applyRemovals(store.folder, node)));
  const refused = loaded.map(({ build }) => build.config.digest);
  await pruneNodes(store, nodes, ({ id }) => refused.includes(id));
}

/** Makes an image available on every node, present and future. Returns its names. */
export function loadImage(folder: DataFolder, source: string, progress?: Progress): Promise<string[]> {
  return withStore(folder, async (store) => {
    const nodes = await runningNodes(folder);
    const builds = await addBuilds(store, source, Date.now(), progress);
    const before = [...builds.keys()].flatMap((name) => store.find(name) ?? []);
    const loaded = [...builds].map(([name, build]) => {
      const earlier = before.find((image) => image.name === name);
      return { name, build, previous: earlier?.previous ?? earlier?.build };
    });
    for (const image of loaded) store.write(image);
    await supplyAll(store, nodes, (waiting) => progress?.(`Unpacking ${source} on ${waiting.join(', ')}`));

    const refusals = nodes.flatMap((node) => {
      const receipt = readReceipt(folder, node);
      const refused = loaded.find((image) => !hasTaken(receipt, image));
      return refused ? [`${node} refused ${source}: ${outcomeOf(receipt, refused)?.refusal}`] : [];
    });
    if (refusals.length > 0 && refusals.length === nodes.length) {
      const trouble = await withdraw(store, nodes, loaded, before).catch(messageOf);
      const rest = trouble ? ` A part of it may be left on the nodes: ${trouble}` : '';
      throw new ClusterError(`${refusals[0]}\nNothing was loaded.${rest}`);
    }
    store.release(digestsOf(before.flatMap(buildsOf)));
    if (refusals.length > 0) throw new ClusterError(`${refusals[0]}\nOther nodes took it.`);
    return [...builds.keys()].sort();
  });
}
