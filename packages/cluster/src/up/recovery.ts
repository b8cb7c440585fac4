// Any command may be killed at any step, and the processes that it has started run on and acknowledge writes. So the
// next command finishes or undoes what it finds, and never deletes what etcd has stored.

import { disownForeignRecords, stopEverything } from '../down/stop.ts';
import { anyStrays, findStrays, stopStrays } from '../down/strays.ts';
import { blankConfig, type ClusterConfig, parseConfig, readConfig, writeConfig } from '../parts/folder/config.ts';
import type { DataFolder } from '../parts/folder/data-folder.ts';
import { readText } from '../parts/folder/evidence.ts';
import { rebuildConfig } from '../parts/folder/rebuild.ts';
import { repairFromSpare, spareOf } from '../parts/folder/spare.ts';
import { thawPods } from '../parts/nodes/freezer.ts';
import type { Caller } from '../system/caller.ts';
import { ClusterError } from '../system/cluster-error.ts';
import { isEtcdOnOtherFiles, removeUnbornMembers } from './etcd-data/data.ts';
import { discardPrevious, stopTrial, swapState, undoSwap } from './etcd-data/swap.ts';

function hasLostConfig(folder: DataFolder): boolean {
  const path = folder.path('cluster.json');
  return folder.holdsCluster() && [path, spareOf(path)].every((file) => readText(file) === undefined);
}

/** What `recover` would return, without changing anything. */
export function expectedConfig(folder: DataFolder): ClusterConfig {
  return hasLostConfig(folder) ? rebuildConfig(folder) : (readConfig(folder) ?? blankConfig);
}

function repairConfig(folder: DataFolder): string | undefined {
  if (!hasLostConfig(folder))
    return repairFromSpare(folder.path('cluster.json'), (text) => parseConfig(text, folder.root));
  writeConfig(folder, rebuildConfig(folder));
  return 'cluster.json was missing, and is made again from the other files. Options such as --flag, --mount and --listen are not in it unless you give them again.';
}

/** Clears away what an interrupted command left, and returns the configuration to go on from. Hold the lock. */
export async function recover(folder: DataFolder, { notify }: Caller = {}): Promise<ClusterConfig> {
  const repair = repairConfig(folder);
  if (repair) notify?.(repair);
  const config = readConfig(folder);
  if (!config) return claimEmptyFolder(folder);

  await disownForeignRecords(folder);
  thawPods(folder);
  if (isEtcdOnOtherFiles(folder, config)) await stopEverything(folder);
  await stopStrays(findStrays(folder));
  if (swapState(folder, config) === 'uncommitted') {
    await stopTrial(folder);
    undoSwap(folder);
    notify?.('A restore was cut short before it took effect, so the earlier state is back in place.');
  }
  discardPrevious(folder);
  if (!config.initialized) removeUnbornMembers(folder, config);
  return config;
}

async function claimEmptyFolder(folder: DataFolder): Promise<ClusterConfig> {
  const [entry] = folder.presentEntries();
  const strays = findStrays(folder);
  if (entry && anyStrays(strays)) {
    throw new ClusterError(
      `The data in ${folder.root} was deleted while its cluster ran. Remove the rest with: ${folder.command('down --purge')}`,
    );
  }
  if (entry) {
    throw new ClusterError(
      `${folder.root} holds no cluster, but has a "${entry}" that one would overwrite. Choose another --dir, or move that away.`,
    );
  }
  if (anyStrays(strays)) await stopEverything(folder);
  return blankConfig;
}
