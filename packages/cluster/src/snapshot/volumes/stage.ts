import { existsSync, readFileSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { messageOf } from '@coracle/api';
import type { ClusterConfig } from '../../parts/folder/config.ts';
import type { DataFolder } from '../../parts/folder/data-folder.ts';
import { furnishHostRoot } from '../../parts/nodes/host-files.ts';
import { nodePaths } from '../../parts/nodes/power.ts';
import { ClusterError } from '../../system/cluster-error.ts';
import { writeDurably } from '../../system/files.ts';
import { swapVolumesIn } from '../../up/etcd-data/volume-swap.ts';
import { VOLUMES_MEMBER } from '../file.ts';
import { unpackFolder } from './archive.ts';
import { isProvisioned, locate, parseSavedVolumes, type SavedVolume } from './places.ts';

export interface StagedVolume extends SavedVolume {
  /** The unpacked data, if it has any. */
  staged?: string;
}

function requirePlace(folder: DataFolder, config: ClusterConfig, volume: SavedVolume) {
  const refusal = (why: string) =>
    new ClusterError(`Cannot restore the claim ${volume.claim} to ${volume.path} on ${volume.node}: ${why}.`);
  if (!config.nodes.some(({ name }) => name === volume.node))
    throw refusal(`there is no such node. Add it with: ${folder.command(`node add ${volume.node}`)}`);
  const found = locate(folder, config.mounts, volume);
  if ('objection' in found) throw refusal(found.objection);
  return found;
}

function readVolumes(staged: string): SavedVolume[] {
  if (!existsSync(join(staged, VOLUMES_MEMBER))) return [];
  try {
    return parseSavedVolumes(readFileSync(join(staged, VOLUMES_MEMBER), 'utf8'));
  } catch (error) {
    throw new ClusterError(`The snapshot is damaged: ${messageOf(error)}. Nothing was changed.`);
  }
}

/** Unpacks the volumes of the snapshot in `staged`, where no pod can reach them. Returns those that are to change. */
export async function stageVolumes(folder: DataFolder, config: ClusterConfig, staged: string, signal?: AbortSignal) {
  const isOnNode = (volume: SavedVolume) =>
    config.nodes.some(({ name }) => name === volume.node) && requirePlace(folder, config, volume).exists;
  const changing: StagedVolume[] = readVolumes(staged).filter((volume) => volume.member || isOnNode(volume));
  for (const volume of changing) requirePlace(folder, config, volume);
  for (const volume of changing) {
    if (!volume.member) continue;
    const archive = join(staged, volume.member);
    volume.staged = `${archive}.unpacked`;
    await unpackFolder(archive, volume.staged, signal).catch((error) => {
      signal?.throwIfAborted();
      throw new ClusterError(`Cannot unpack the claim ${volume.claim}: ${messageOf(error)}\nNothing was changed.`);
    });
    rmSync(archive);
  }
  return changing;
}

/** An agent lists and deletes only the folders that it has a record of. */
function tellAgent(folder: DataFolder, { node, path, claim }: SavedVolume): void {
  const { agent } = nodePaths(folder, node);
  // An agent that finds pods and no records makes them from the folders that are there.
  if (existsSync(join(agent, 'pods')) && !existsSync(join(agent, 'local-volumes'))) return;
  writeDurably(join(agent, 'local-volumes', basename(path)), claim);
}

/** The volumes' nodes must be off, so that no pod can put a link in the way after it was looked for. */
export async function replaceVolumes(folder: DataFolder, config: ClusterConfig, volumes: readonly StagedVolume[]) {
  for (const node of new Set(volumes.map(({ node }) => node)))
    furnishHostRoot(nodePaths(folder, node).hostPathRoot, node);
  const replacements = volumes.map((each) => ({ path: requirePlace(folder, config, each).place, staged: each.staged }));
  await swapVolumesIn(folder, config.restoreId ?? '', replacements);
  for (const volume of volumes) if (volume.staged && isProvisioned(volume.path)) tellAgent(folder, volume);
}
