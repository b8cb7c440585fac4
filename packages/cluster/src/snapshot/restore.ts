import { randomUUID } from 'node:crypto';
import { chmodSync, copyFileSync, cpSync, existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '@coracle/api';
import { ClusterError } from '../cluster-error.ts';
import { etcdMembership } from '../control-plane.ts';
import { converge } from '../converge.ts';
import { stopEverything, stopProcesses } from '../down.ts';
import { type ClusterConfig, parseConfig, readConfig, writeConfig } from '../folder/config.ts';
import type { DataFolder } from '../folder/data-folder.ts';
import { withLock } from '../folder/lock.ts';
import { LocalCluster, replicaNames } from '../local-cluster.ts';
import { assignPorts, checkMachine } from '../preflight.ts';
import { toFlags } from '../supervisor/component.ts';
import { listProcesses } from '../supervisor/supervisor.ts';
import { readIfPresent } from '../system/files.ts';
import { findProgram, requirePrograms, run, snapshotPrograms } from '../system/programs.ts';
import { makeUserFolder } from '../system/sudo.ts';
import { presentConfig } from '../up.ts';
import { encryptionMember, keyMembers, readSnapshot } from './file.ts';
import { encryptionFile, encryptionFlag } from './save.ts';
import { commitSwap, hasUnfinishedSwap, swapIn, undoSwap } from './swap.ts';

/** The stored addresses need the snapshot's ranges. A folder with no cluster takes the snapshot's nodes too. */
function restoredConfig(folder: DataFolder, present: ClusterConfig, staged: string): ClusterConfig {
  const saved = parseConfig(readFileSync(join(staged, 'cluster.json'), 'utf8'), 'The snapshot');
  const nodes = saved.nodes.map((node) => ({ ...node, stopped: false }));
  const base = present.initialized ? present : { ...present, nodes, simulatedNodes: saved.simulatedNodes };
  const config = { ...base, addressBlock: saved.addressBlock, restoreId: randomUUID() };

  const [savedKeys, presentFile] = [readIfPresent(join(staged, encryptionMember)), encryptionFile(present)];
  if (savedKeys === undefined || (presentFile && readIfPresent(presentFile) === savedKeys)) return config;
  const others = (config.flags.apiserver ?? []).filter((flag) => !flag.startsWith(encryptionFlag));
  return {
    ...config,
    flags: { ...config.flags, apiserver: [...others, encryptionFlag + folder.path('pki', encryptionMember)] },
  };
}

async function stageEtcd(cluster: LocalCluster, staged: string): Promise<void> {
  // etcd 3.6 moved this command from etcdctl to etcdutl.
  const program = findProgram('etcdutl') ? 'etcdutl' : 'etcdctl';
  for (const member of replicaNames('etcd', cluster.config.replicas)) {
    const membership = etcdMembership(cluster, member);
    const flags = toFlags({ ...membership, 'data-dir': join(staged, 'etcd', membership.name) });
    await run(program, ['snapshot', 'restore', join(staged, 'etcd.db'), ...flags]);
  }
}

/** The certificates that these authorities signed are kept if they are the same ones, and issued anew if not. */
function stageKeys(folder: DataFolder, staged: string, isSameCluster: boolean): void {
  mkdirSync(join(staged, 'pki'), { mode: 0o700 });
  if (isSameCluster) cpSync(folder.path('pki'), join(staged, 'pki'), { recursive: true });
  for (const name of [...keyMembers, encryptionMember].filter((member) => existsSync(join(staged, member)))) {
    copyFileSync(join(staged, name), join(staged, 'pki', name));
  }
}

async function replaceState(folder: DataFolder, present: ClusterConfig, file: string, signal?: AbortSignal) {
  const staged = folder.path('restore', 'staged');
  mkdirSync(staged, { recursive: true });
  await readSnapshot(file, staged);
  const wanted = restoredConfig(folder, present, staged);
  checkMachine(folder, wanted);
  const next = { ...wanted, ports: await assignPorts(folder, wanted), initialized: true };
  const isSameCluster = keyMembers.every(
    (name) => readIfPresent(join(staged, name)) === readIfPresent(folder.path('pki', name)),
  );
  await stageEtcd(new LocalCluster(folder, next), staged);
  stageKeys(folder, staged, isSameCluster);

  if (!present.initialized) writeConfig(folder, { ...next, initialized: false });
  // The containers of pods that are in the snapshot too keep running.
  if (isSameCluster) await stopProcesses(folder, (name) => !name.startsWith('containerd/'));
  else await stopEverything(folder);
  swapIn(folder, staged);
  writeConfig(folder, next);
  await converge(new LocalCluster(folder, next), signal);
  commitSwap(folder);
}

/** Replaces the cluster's stored state with a snapshot's and starts it. On any failure, the state is as it was. */
export async function restoreSnapshot(folder: DataFolder, file: string, signal?: AbortSignal): Promise<void> {
  requirePrograms(snapshotPrograms);
  const isNewFolder = !existsSync(folder.root);
  readConfig(folder);
  makeUserFolder(folder.root);
  await withLock(folder, async () => {
    const present = await presentConfig(folder);
    const wasRunning = listProcesses(folder).length > 0;
    chmodSync(folder.root, 0o700);
    rmSync(folder.path('restore'), { recursive: true, force: true });
    try {
      await replaceState(folder, present, file, signal);
    } catch (error) {
      const wasSwapped = hasUnfinishedSwap(folder);
      if (wasSwapped) await stopEverything(folder);
      undoSwap(folder);
      if (!present.initialized) folder.erase();
      if (!wasSwapped) throw error;
      if (wasRunning) await converge(new LocalCluster(folder, present));
      throw new ClusterError(`The snapshot did not start, so the earlier state is back in place.\n${messageOf(error)}`);
    }
  }).finally(() => isNewFolder && folder.removeIfEmpty());
}
