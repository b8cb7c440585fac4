import { existsSync, rmSync } from 'node:fs';
import { networkMarker } from './converge.ts';
import { type ClusterConfig, NewerFormatError, readConfig } from './folder/config.ts';
import type { DataFolder } from './folder/data-folder.ts';
import { withLock } from './folder/lock.ts';
import { removeBridge } from './network/bridge.ts';
import { removeCgroup } from './nodes/cgroups.ts';
import { recordedNodes } from './nodes/namespaces.ts';
import { powerOff } from './nodes/power.ts';
import { listProcesses, stopProcess } from './supervisor/supervisor.ts';
import { allFinished } from './system/wait.ts';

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
    await removeCgroup(folder.id);
    rmSync(folder.path('run', networkMarker));
  }
}

function configUnlessDamaged(folder: DataFolder): ClusterConfig | undefined {
  try {
    return readConfig(folder);
  } catch (error) {
    // Any other fault is damage, and a damaged cluster can be stopped and purged.
    if (error instanceof NewerFormatError) throw error;
    return undefined;
  }
}

/** Stops the cluster, and with `purge` deletes its data. Returns whether there was one. */
export async function down(folder: DataFolder, { purge = false } = {}): Promise<boolean> {
  if (!folder.holdsCluster()) return false;
  const merged = configUnlessDamaged(folder)?.mergedKubeconfig;
  await withLock(folder, async () => {
    await stopEverything(folder);
    if (purge) folder.erase();
  });
  if (purge) folder.removeIfEmpty();
  if (purge && merged) (await import('./credentials/user-kubeconfig.ts')).unmergeKubeconfig(folder, merged);
  return true;
}
