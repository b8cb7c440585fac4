// The images and manifests that a file puts into its cluster.
import { existsSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { messageOf } from '@coracle/api';
import { Client } from '@coracle/client';
import type { Manifest } from '@coracle/client/manifests';
import type { DataFolder } from '@coracle/cluster';
import type { Applied, Diagnosis } from '@coracle/journey';
import { buildKustomization, printDiagnoses, Rollout, readManifests } from '../explain/applying.ts';
import { loadImages } from '../load-images.ts';
import { printWarning, say } from '../terminal.ts';

const KUSTOMIZATIONS = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

/** The objects of one entry of `manifests`. */
export interface Lot {
  path: string;
  manifests: Manifest[];
}

/** Reads all that can be read before the cluster starts, so that a slip is found at once. */
export async function readContents(images: readonly string[], paths: readonly string[]): Promise<Lot[]> {
  const missing = images.find((image) => isAbsolute(image) && !existsSync(image));
  if (missing) throw new Error(`There is no image archive ${missing}.`);
  const lots: Lot[] = [];
  for (const path of paths) {
    const isKustomization = KUSTOMIZATIONS.some((name) => existsSync(join(path, name)));
    lots.push({ path, manifests: await (isKustomization ? buildKustomization(path) : readManifests([path])) });
  }
  return lots;
}

/**
 * Nothing is waited for until all is stored, since a workload may need what a later entry brings. But an entry may
 * also need an earlier one to run, as an operator's objects need its webhook. So one that fails is tried once more then.
 */
async function rollOut(rollout: Rollout, lots: readonly Lot[], timeoutMs: number, signal: AbortSignal) {
  const deadline = Date.now() + timeoutMs;
  const stored: Applied[] = [];
  const followStored = () => rollout.follow(stored.splice(0), Math.max(0, deadline - Date.now()), signal);

  for (const { path, manifests } of lots) {
    signal.throwIfAborted();
    const isLastTry = stored.length === 0;
    let outcome = await rollout
      .store(manifests)
      .catch((error) => (isLastTry ? Promise.reject(error) : messageOf(error)));
    if (typeof outcome === 'string' || (outcome.refused.length > 0 && !isLastTry)) {
      if (typeof outcome === 'string') console.log(outcome);
      say(`${path} may need the manifests before it, so it is tried again once they serve.`);
      const troubles = await followStored();
      if (troubles.length > 0) return [...troubles, ...(typeof outcome === 'string' ? [] : outcome.refused)];
      outcome = await rollout.store(manifests);
    }
    if (outcome.refused.length > 0) return outcome.refused;
    stored.push(...outcome.applied);
  }
  return followStored();
}

async function applyAll(folder: DataFolder, lots: readonly Lot[], timeoutMs: number, signal: AbortSignal) {
  const client = await Client.fromKubeconfig({
    kubeconfig: folder.kubeconfig,
    onWarning: printWarning,
    name: 'coracle',
  });
  const all = lots.flatMap(({ manifests }) => manifests);
  const origin = { context: folder.contextName, file: folder.kubeconfig };
  const rollout = new Rollout(client, 'default', all, { origin, kubeconfig: folder.kubeconfig });
  const troubles: Diagnosis[] = await rollOut(rollout, lots, timeoutMs, signal).finally(() => client.close());
  printDiagnoses(troubles);
  if (troubles.length > 0) throw new Error('Not all of the manifests serve.');
}

/** Throws unless every image is loaded and every manifest comes to serve. */
export async function fill(
  folder: DataFolder,
  { images, lots, timeoutMs }: { images: readonly string[]; lots: readonly Lot[]; timeoutMs: number },
  signal: AbortSignal,
): Promise<void> {
  if (images.length > 0) await loadImages(folder, images);
  if (lots.length > 0) await applyAll(folder, lots, timeoutMs, signal);
}
