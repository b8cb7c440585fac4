import { randomUUID } from 'node:crypto';
import { chmodSync, copyFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '@coracle/api';
import { stopEverything, stopProcesses } from '../down/stop.ts';
import { type ClusterConfig, parseConfig, writeConfig } from '../parts/folder/config.ts';
import type { DataFolder } from '../parts/folder/data-folder.ts';
import { erase } from '../parts/folder/erase.ts';
import { withLock } from '../parts/folder/lock.ts';
import { refuseStrangersFolder } from '../parts/folder/owner.ts';
import { addressBlocks } from '../parts/folder/ranges.ts';
import { LocalCluster } from '../parts/local-cluster.ts';
import { recordedNodes } from '../parts/nodes/namespaces.ts';
import { powerOff } from '../parts/nodes/power.ts';
import { stopPods } from '../parts/nodes/shutdown.ts';
import { listProcesses } from '../parts/supervisor/supervisor.ts';
import type { Caller } from '../system/caller.ts';
import { ClusterError } from '../system/cluster-error.ts';
import { listIfPresent, readIfPresent } from '../system/files.ts';
import { snapshotPrograms } from '../system/programs.ts';
import { makeUserFolder } from '../system/sudo.ts';
import { requireVersions } from '../system/versions.ts';
import { allFinished } from '../system/wait.ts';
import { converge, startStorage } from '../up/converge.ts';
import { findEtcdChange } from '../up/etcd-change.ts';
import { missingRestorer, outOfReach, stageCopy, stageEtcd } from '../up/etcd-data/stage.ts';
import { discardPrevious, stopTrial, swapIn, swapState, undoSwap } from '../up/etcd-data/swap.ts';
import { assignPorts, checkMachine } from '../up/preflight.ts';
import { expectedConfig, recover } from '../up/recovery.ts';
import { availableBlocks } from '../up/up.ts';
import { ENCRYPTION_MEMBER, KEY_MEMBERS, readSnapshot } from './file.ts';
import { ENCRYPTION_FLAG, encryptionFile } from './save.ts';
import { replaceVolumes, stageVolumes } from './volumes/stage.ts';

/** Not `encryption.yaml`, which is what people call their own. */
const RESTORED_KEYS = 'encryption-from-snapshot.yaml';

/** The stored addresses need the snapshot's ranges. A folder with no cluster takes the snapshot's nodes too. */
function restoredConfig(folder: DataFolder, present: ClusterConfig, staged: string): ClusterConfig {
  const saved = parseConfig(readFileSync(join(staged, 'cluster.json'), 'utf8'), 'The snapshot');
  const nodes = saved.nodes.map((node) => ({ ...node, stopped: false }));
  const base = present.initialized ? present : { ...present, nodes, simulatedNodes: saved.simulatedNodes };
  const config = { ...base, addressBlock: saved.addressBlock, restoreId: randomUUID() };

  const [savedKeys, presentFile] = [readIfPresent(join(staged, ENCRYPTION_MEMBER)), encryptionFile(present)];
  if (savedKeys === undefined || (presentFile && readIfPresent(presentFile) === savedKeys)) return config;
  const others = (config.flags.apiserver ?? []).filter((flag) => !flag.startsWith(ENCRYPTION_FLAG));
  return {
    ...config,
    flags: { ...config.flags, apiserver: [...others, ENCRYPTION_FLAG + folder.path('pki', RESTORED_KEYS)] },
  };
}

/** The certificates that these authorities signed are kept if they are the same ones, and issued anew if not. */
function stageKeys(folder: DataFolder, staged: string): void {
  stageCopy(folder, staged, 'pki');
  for (const name of [...KEY_MEMBERS, ENCRYPTION_MEMBER].filter((member) => existsSync(join(staged, member)))) {
    copyFileSync(join(staged, name), join(staged, 'pki', name === ENCRYPTION_MEMBER ? RESTORED_KEYS : name));
  }
}

/** Returns the restored cluster's configuration, which is not yet written, once its state has proved to start. */
async function tryState(folder: DataFolder, present: ClusterConfig, file: string, caller: Caller) {
  const { signal } = caller;
  const staged = folder.path('restore', 'staged');
  mkdirSync(staged, { recursive: true, mode: 0o700 });
  await readSnapshot(file, staged);
  const wanted = restoredConfig(folder, present, staged);
  checkMachine(folder, wanted);
  const next = { ...wanted, ports: await assignPorts(folder, wanted), initialized: true };
  const isSameCluster = KEY_MEMBERS.every(
    (name) => readIfPresent(join(staged, name)) === readIfPresent(folder.path('pki', name)),
  );
  await stageEtcd(new LocalCluster(folder, next), staged, join(staged, 'etcd.db'));
  stageKeys(folder, staged);
  const volumes = await stageVolumes(folder, next, staged, signal);
  signal?.throwIfAborted();

  if (isSameCluster) {
    // The containers of pods that are in the snapshot too keep running, unless their node's volumes are replaced.
    const restarting = recordedNodes(folder).filter((name) => volumes.some(({ node }) => node === name));
    await stopPods(folder, restarting, caller);
    await stopProcesses(folder, (name) => !name.startsWith('containerd/'));
    await allFinished(restarting.map((name) => powerOff(folder, name)));
  } else {
    await stopPods(folder, recordedNodes(folder), caller);
    await stopEverything(folder);
  }
  swapIn(folder, present, staged);
  await replaceVolumes(folder, next, volumes);
  await startStorage(new LocalCluster(folder, await outOfReach(next)), signal);
  return next;
}

async function replaceState(folder: DataFolder, file: string, caller: Caller): Promise<ClusterConfig> {
  const found = await recover(folder, caller);
  const wasEmpty = !found.addressBlock;
  const wasRunning = listProcesses(folder).length > 0;
  // With these, what a restore that is killed leaves in an empty folder is known as a cluster's.
  const present = wasEmpty ? { ...found, addressBlock: availableBlocks(folder)[0] ?? addressBlocks[0] ?? '' } : found;
  chmodSync(folder.root, 0o700);
  writeConfig(folder, present);
  try {
    return await tryState(folder, present, file, caller);
  } catch (error) {
    const wasSwapped = swapState(folder, present) !== 'none';
    if (wasSwapped) await stopTrial(folder);
    undoSwap(folder);
    discardPrevious(folder);
    if (wasEmpty) erase(folder, { nodes: listIfPresent(folder.path('nodes')) });
    if (!wasSwapped) throw error;
    // It is for `up` to bring another etcd's data across.
    if (wasRunning && !findEtcdChange(folder, present)) await converge(new LocalCluster(folder, present));
    throw new ClusterError(`The snapshot did not start, so the earlier state is back in place.\n${messageOf(error)}`);
  }
}

/** Replaces the cluster's stored state with a snapshot's and starts it. If the snapshot is no good, the state is as it was. */
export async function restoreSnapshot(folder: DataFolder, file: string, caller: Caller = {}): Promise<void> {
  const missing = missingRestorer();
  if (missing) throw new ClusterError(`Restoring a snapshot needs ${missing}`);
  requireVersions(Object.keys(snapshotPrograms));
  const isNewFolder = !existsSync(folder.root);
  expectedConfig(folder);
  makeUserFolder(folder.root);
  refuseStrangersFolder(folder);
  await withLock(folder, async () => {
    const restored = await replaceState(folder, file, caller);
    writeConfig(folder, restored);
    discardPrevious(folder);
    await converge(new LocalCluster(folder, restored), caller).catch((error) => {
      throw new ClusterError(
        `The snapshot is restored, but the cluster is not ready: ${messageOf(error)}\nGo on with: ${folder.command('up')}`,
      );
    });
  }).finally(() => isNewFolder && folder.removeIfEmpty());
}
