import { existsSync, readFileSync, rmSync } from 'node:fs';
import { networkMarker } from './converge.ts';
import { type ClusterConfig, NewerFormatError, readConfig } from './folder/config.ts';
import type { DataFolder } from './folder/data-folder.ts';
import { withLock } from './folder/lock.ts';
import { readJoinedNode } from './join/joined-node.ts';
import { clearNodeNetwork } from './join/machine-network.ts';
import { removeBridge } from './network/bridge.ts';
import { removeCgroup } from './nodes/cgroups.ts';
import { recordedNodes } from './nodes/namespaces.ts';
import { powerOff } from './nodes/power.ts';
import { listProcesses, stopProcess } from './supervisor/supervisor.ts';
import { allFinished } from './system/wait.ts';

/** Holds the settings of a joined node for as long as the machine's network has its routes and rules. */
export const joinedNetworkMarker = 'joined-network';

/** Clients stop before their servers, so that each can finish its last request. */
export async function stopProcesses(folder: DataFolder, isChosen: (name: string) => boolean): Promise<void> {
  for (const group of [/^(?!apiserver|etcd)/, /^apiserver/, /^etcd/]) {
    const members = listProcesses(folder).filter(({ name }) => group.test(name) && isChosen(name));
    await allFinished(members.map(({ name }) => stopProcess(folder, name)));
  }
}

/** Goes by the records of what was started and not by the configuration, which may be damaged. */
export async function stopEverything(folder: DataFolder): Promise<void> {
  await allFinished(recordedNodes(folder).map((name) => powerOff(folder, name)));
  await stopProcesses(folder, () => true);
  if (existsSync(folder.path('run', networkMarker))) {
    await removeBridge(folder.id);
    rmSync(folder.path('run', networkMarker));
  }
  if (existsSync(folder.path('run', joinedNetworkMarker))) {
    await clearNodeNetwork(JSON.parse(readFileSync(folder.path('run', joinedNetworkMarker), 'utf8')));
    rmSync(folder.path('run', joinedNetworkMarker));
  }
  await removeCgroup(folder.id);
}

function configUnlessDamaged(folder: DataFolder): ClusterConfig | undefined {
  try {
    return readJoinedNode(folder) ? undefined : readConfig(folder);
  } catch (error) {
    // Any other fault is damage, and a damaged cluster can be stopped and purged.
    if (error instanceof NewerFormatError) throw error;
    return undefined;
  }
}

/** Stops the cluster, and with `purge` deletes its data. Returns whether there was one. */
export async function down(folder: DataFolder, { purge = false } = {}): Promise<boolean> {
  if (!folder.holdsCluster() && !folder.isJoined) return false;
  const merged = configUnlessDamaged(folder)?.mergedKubeconfig;
  await withLock(folder, async () => {
    await stopEverything(folder);
    if (purge) folder.erase();
  });
  if (purge) folder.removeIfEmpty();
  if (purge && merged) (await import('./credentials/user-kubeconfig.ts')).unmergeKubeconfig(folder, merged);
  return true;
}
