import { existsSync } from 'node:fs';
import { messageOf } from '@coracle/api';
import { type ClusterConfig, NewerFormatError, readConfig } from '../parts/folder/config.ts';
import type { DataFolder } from '../parts/folder/data-folder.ts';
import { erase } from '../parts/folder/erase.ts';
import { type JoinedNode, readJoinedNode } from '../parts/folder/joined-node.ts';
import { withLock } from '../parts/folder/lock.ts';
import { forgetName } from '../parts/folder/names.ts';
import { thawPods } from '../parts/nodes/freezer.ts';
import { initPid, recordedNodes } from '../parts/nodes/namespaces.ts';
import { isShuttingDown, stopPods } from '../parts/nodes/shutdown.ts';
import type { Caller } from '../system/caller.ts';
import { sendSignal } from '../system/processes.ts';
import { disownForeignRecords, stopEverything } from './stop.ts';
import { anyStrays, findStrays } from './strays.ts';

export interface DownOptions {
  /** Deletes the data too. */
  purge?: boolean;
  /** A power cut: the pods get no signal. */
  now?: boolean;
}

function readableSettings(folder: DataFolder): { config?: ClusterConfig; joined?: JoinedNode } {
  try {
    return folder.isJoined ? { joined: readJoinedNode(folder) } : { config: readConfig(folder) };
  } catch (error) {
    // Any other fault is damage, and a damaged cluster can be stopped and purged.
    if (error instanceof NewerFormatError) throw error;
    return {};
  }
}

/** Another `down` may hold the lock for as long as a pod's grace period lasts. This ends its wait. */
function cutShutdownShort(folder: DataFolder): void {
  for (const name of recordedNodes(folder)) {
    const pid = initPid(folder, name);
    if (pid && isShuttingDown(pid)) sendSignal(pid, 'SIGKILL');
  }
}

/** Stops the cluster, also one whose folder was deleted. Returns whether there was one. */
export async function down(folder: DataFolder, { purge, now }: DownOptions = {}, caller: Caller = {}) {
  const { config, joined } = readableSettings(folder);
  const strays = findStrays(folder);
  if (!folder.holdsCluster() && !folder.isJoined && !anyStrays(strays)) return false;
  if (now) cutShutdownShort(folder);
  // Only what pods write to a shared folder outlasts a purge.
  const isPowerCut = now || (purge && !config?.mounts.length);
  const nodes = [...(config?.nodes ?? []), ...(joined ? [joined] : []), ...strays.nodes.map(({ plan }) => plan)];

  const stopAndErase = async () => {
    await disownForeignRecords(folder);
    thawPods(folder);
    if (!isPowerCut) await stopPods(folder, recordedNodes(folder), caller);
    await stopEverything(folder);
    if (!purge) return;
    if (config?.mergedKubeconfig) await unmerge(folder, config.mergedKubeconfig, caller);
    erase(folder, { nodes: nodes.map(({ name }) => name) });
    forgetName(folder.root);
  };
  await (existsSync(folder.root) ? withLock(folder, stopAndErase) : stopAndErase());
  if (purge) folder.removeIfEmpty();
  return true;
}

async function unmerge(folder: DataFolder, path: string, { notify }: Caller): Promise<void> {
  const { unmergeKubeconfig } = await import('../parts/credentials/user-kubeconfig.ts');
  try {
    unmergeKubeconfig(folder, path);
  } catch (error) {
    notify?.(messageOf(error));
  }
}
