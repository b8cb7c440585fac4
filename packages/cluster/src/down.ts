import { existsSync, rmSync } from 'node:fs';
import { networkMarker } from './converge.ts';
import { NewerFormatError, readConfig } from './folder/config.ts';
import type { DataFolder } from './folder/data-folder.ts';
import { withLock } from './folder/lock.ts';
import { removeBridge } from './network/bridge.ts';
import { removeCgroup } from './nodes/cgroups.ts';
import { recordedNodes } from './nodes/namespaces.ts';
import { powerOff } from './nodes/power.ts';
import { listProcesses, stopProcess } from './supervisor/supervisor.ts';
import { allFinished } from './system/wait.ts';

/** Goes by the records of what was started and not by the configuration, which may be damaged. */
export async function stopEverything(folder: DataFolder): Promise<void> {
  await allFinished(recordedNodes(folder).map((name) => powerOff(folder, name)));
  // Clients stop before their servers, so that each can finish its last request.
  for (const group of [/^(?!apiserver|etcd)/, /^apiserver/, /^etcd/]) {
    const members = listProcesses(folder).filter(({ name }) => group.test(name));
    await allFinished(members.map(({ name }) => stopProcess(folder, name)));
  }
  if (existsSync(folder.path('run', networkMarker))) {
    await removeBridge(folder.id);
    await removeCgroup(folder.id);
    rmSync(folder.path('run', networkMarker));
  }
}

function refuseNewerFormat(folder: DataFolder): void {
  try {
    readConfig(folder);
  } catch (error) {
    // Any other fault is damage, and a damaged cluster can be stopped and purged.
    if (error instanceof NewerFormatError) throw error;
  }
}

/** Stops the cluster, and with `purge` deletes its data. Returns whether there was one. */
export async function down(folder: DataFolder, { purge = false } = {}): Promise<boolean> {
  if (!folder.holdsCluster()) return false;
  refuseNewerFormat(folder);
  await withLock(folder, async () => {
    await stopEverything(folder);
    if (purge) folder.erase();
  });
  if (purge) folder.removeIfEmpty();
  return true;
}
