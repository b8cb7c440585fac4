// A system's upgrade brings another etcd. That opens a folder of the version before its own at best, and changes it
// for good. A database alone travels further. So the new etcd is tried on a copy, in the same steps as a restore, and
// the folder that the old one wrote stays as it is until then.
import { randomUUID } from 'node:crypto';
import { messageOf } from '@coracle/api';
import { stopProcesses } from '../down/stop.ts';
import { etcdMemberName } from '../parts/control-plane.ts';
import type { ClusterConfig } from '../parts/folder/config.ts';
import type { DataFolder } from '../parts/folder/data-folder.ts';
import { LocalCluster, replicaNames } from '../parts/local-cluster.ts';
import { ComponentFailure } from '../parts/supervisor/component.ts';
import type { Caller } from '../system/caller.ts';
import { ClusterError } from '../system/cluster-error.ts';
import { type Version, versionOf } from '../system/versions.ts';
import { startStorage } from './converge.ts';
import { readDatabaseNotes } from './etcd-data/database.ts';
import { hasWritesAfter } from './etcd-data/log.ts';
import { missingRestorer, outOfReach, stageCopy, stageEtcd } from './etcd-data/stage.ts';
import { discardPrevious, swapIn, undoSwap } from './etcd-data/swap.ts';

export interface EtcdChange {
  from: Version;
  to: Version;
}

function membersOf(folder: DataFolder, { replicas }: ClusterConfig) {
  return replicaNames('etcd', replicas).map((name) => {
    const path = (part: string) => folder.path('etcd', etcdMemberName(name), 'member', part);
    return { database: path('snap/db'), log: path('wal'), ...readDatabaseNotes(path('snap/db')) };
  });
}

/** Undefined if the etcd on PATH is the one that wrote the data. */
export function findEtcdChange(folder: DataFolder, config: ClusterConfig): EtcdChange | undefined {
  if (!config.initialized) return undefined;
  const to = versionOf('etcd');
  const versions = membersOf(folder, config).flatMap(({ version }) => version ?? []);
  const [from] = versions;
  return from && to && !versions.includes(to) ? { from, to } : undefined;
}

/** A database that has every write. After a kill or a power cut, the last ones may be in the log alone. */
function completeDatabase(folder: DataFolder, config: ClusterConfig): string | undefined {
  const members = membersOf(folder, config);
  const [latest] = members.toSorted((a, b) => (b.appliedIndex ?? 0) - (a.appliedIndex ?? 0));
  return members.some(({ log }) => hasWritesAfter(log, latest?.appliedIndex ?? 0)) ? undefined : latest?.database;
}

function explain({ from, to }: EtcdChange, error: unknown, isComplete: boolean): ClusterError {
  // A failure with a cure of its own, such as a wrong flag, has nothing to do with the data.
  const isRefusal = error instanceof ComponentFailure && error.component.startsWith('etcd') && !error.cure;
  const said = (text: string) => new ClusterError(`${text}\nThe data is unchanged.\n${messageOf(error)}`);
  if (!isRefusal)
    return new ClusterError(`${messageOf(error)}\nThe data is unchanged, and still that of etcd ${from}.`);
  const cannot = `etcd ${to} does not start on the data of etcd ${from}`;
  if (!isComplete) {
    return said(
      `${cannot}, which was not stopped cleanly. Run \`up\` and \`down\` once with etcd ${from} first on PATH.`,
    );
  }
  const missing = missingRestorer();
  if (missing) return said(`${cannot}, and converting it needs ${missing}`);
  return said(`${cannot}. Unless the lines below name another cause, put etcd ${from} first on PATH again.`);
}

/**
 * Returns a new `restoreId` once etcd and the API servers run on the copy. Writing that to `cluster.json` commits the
 * change. If this fails, the folder is as it was, and the control plane is stopped.
 */
export async function tryEtcdChange(folder: DataFolder, config: ClusterConfig, change: EtcdChange, caller: Caller) {
  caller.notify?.(`Moving the data from etcd ${change.from} to etcd ${change.to}.`);
  const stop = () => stopProcesses(folder, (name) => !/^(containerd|nodeagent)\//.test(name));
  await stop();
  const staged = folder.path('restore', 'staged');
  const database = completeDatabase(folder, config);
  const next = { ...config, restoreId: randomUUID() };
  try {
    stageCopy(folder, staged, 'pki');
    if (database && !missingRestorer()) {
      // Only a database that `snapshot save` wrote ends with a checksum.
      await stageEtcd(new LocalCluster(folder, next), staged, database, ['--skip-hash-check']);
    } else stageCopy(folder, staged, 'etcd');
    swapIn(folder, config, staged);
    await startStorage(new LocalCluster(folder, await outOfReach(next)), caller.signal);
    return next.restoreId;
  } catch (error) {
    await stop();
    undoSwap(folder);
    discardPrevious(folder);
    throw caller.signal?.aborted ? error : explain(change, error, database !== undefined);
  }
}
