// Why etcd cannot start. Most causes lie outside its data, and none is cured by deleting it.
import { closeSync, existsSync, openSync, readlinkSync, readSync, realpathSync, statfsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { etcdMemberName } from '../../parts/control-plane.ts';
import type { ClusterConfig } from '../../parts/folder/config.ts';
import type { DataFolder } from '../../parts/folder/data-folder.ts';
import { removeTree } from '../../parts/folder/erase.ts';
import { replicaNames } from '../../parts/local-cluster.ts';
import { ComponentFailure } from '../../parts/supervisor/component.ts';
import { findProcess } from '../../parts/supervisor/supervisor.ts';
import { ClusterError, hasCode } from '../../system/cluster-error.ts';
import { listIfPresent } from '../../system/files.ts';

/** etcd allocates each file of its write-ahead log in full, and always has the next one ready. */
const LOG_FILE_BYTES = 64_000_000;
const MARGIN_BYTES = 2_000_000;

const logFolder = (folder: DataFolder, member: string, ...file: string[]) =>
  folder.path('etcd', etcdMemberName(member), 'member/wal', ...file);

const hasLog = (folder: DataFolder, member: string) =>
  listIfPresent(logFolder(folder, member)).some((file) => file.endsWith('.wal'));

/** Until etcd has a log, it has acknowledged no write. */
export function hasEtcdData(folder: DataFolder, { replicas }: ClusterConfig): boolean {
  return replicaNames('etcd', replicas).some((member) => hasLog(folder, member));
}

function logNamesMembers(file: string): boolean {
  const descriptor = openSync(file, 'r');
  try {
    const start = Buffer.alloc(4096);
    readSync(descriptor, start);
    return start.includes('peerURLs');
  } finally {
    closeSync(descriptor);
  }
}

/**
 * A new etcd makes its log, and then writes the list of members as the first entries. Stopped between the two, it has
 * stored nothing, and would wait for ever for a leader. Such a member is removed, to begin again.
 */
export function removeUnbornMembers(folder: DataFolder, { replicas }: ClusterConfig): void {
  for (const member of replicaNames('etcd', replicas).filter((name) => !findProcess(folder, name))) {
    const firstLog = logFolder(folder, member, '0000000000000000-0000000000000000.wal');
    if (existsSync(firstLog) && !logNamesMembers(firstLog)) removeTree(logFolder(folder, member, '..'));
  }
}

const waysBack = (folder: DataFolder) =>
  `copy etcd/ from a backup, or run this, which keeps the volumes: ${folder.command('snapshot restore FILE')}`;

export function checkEtcdData(folder: DataFolder, { replicas }: ClusterConfig): void {
  for (const member of replicaNames('etcd', replicas).map(etcdMemberName)) {
    const database = statSync(folder.path('etcd', member, 'member/snap/db'), { throwIfNoEntry: false });
    // Without these, etcd would start as a new and empty member and say nothing.
    if (hasLog(folder, member) && database) continue;
    throw new ClusterError(
      `etcd's data in ${folder.path('etcd', member)} is missing.\nTo get it back, ${waysBack(folder)}`,
    );
  }
}

function bytesToStart(folder: DataFolder, member: string): number {
  if (findProcess(folder, member)) return 0;
  const hasNextFile = ['0.tmp', '1.tmp'].some(
    (file) => statSync(logFolder(folder, member, file), { throwIfNoEntry: false })?.size === LOG_FILE_BYTES,
  );
  return MARGIN_BYTES + (hasNextFile ? 0 : LOG_FILE_BYTES) + (hasLog(folder, member) ? 0 : LOG_FILE_BYTES);
}

function freeBytes({ root }: DataFolder): number {
  const { bavail, bfree, bsize } = statfsSync(root);
  return (process.getuid?.() === 0 ? bfree : bavail) * bsize;
}

function diskIsFull(folder: DataFolder, detail: string): ClusterError {
  return new ClusterError(
    `The disk that holds ${folder.root} is too full: ${Math.floor(freeBytes(folder) / 1e6)} MB are free, and ${detail}\n` +
      'The data is safe. Free some space, and try again.',
  );
}

export function checkSpace(folder: DataFolder, { replicas }: ClusterConfig): void {
  const needed = replicaNames('etcd', replicas).reduce((sum, member) => sum + bytesToStart(folder, member), 0);
  if (freeBytes(folder) < needed) throw diskIsFull(folder, `etcd needs ${needed / 1e6} MB to start.`);
}

const CAUSES = [
  {
    sign: /downgrade|cannot start etcd with.*version|higher than.*version/i,
    cause: 'A newer etcd has used this data, and the one on PATH is too old for it. Install the newer one again.',
  },
  {
    sign: /disallowed v2|illegal v2store|v2 WAL/i,
    cause:
      'The etcd on PATH is too new for this data. Start the cluster with the earlier etcd, save a snapshot, and restore that with the new one.',
  },
];

/** Names the cause of a failed start, where its error does not. Call it before anything is stopped. */
export function explainFailedStart(folder: DataFolder, config: ClusterConfig, error: unknown): unknown {
  if (!(error instanceof Error) || !existsSync(folder.root)) return error;
  // A component on a full disk cannot even log what it lacks.
  if (/ENOSPC|EDQUOT|no space left|disk quota/i.test(error.message) || freeBytes(folder) < MARGIN_BYTES) {
    return diskIsFull(folder, `so the start failed.\n${error.message}`);
  }
  if (!(error instanceof ComponentFailure)) return error;
  const [kind, node = ''] = error.component.split('/');
  if (kind === 'containerd' && config.initialized) {
    return new ClusterError(
      `${error.message}\nIf one of its files is broken, move ${folder.path('nodes', node, 'containerd')} away. It holds images and no volumes.`,
    );
  }
  if (kind !== 'etcd') return error;
  const known = CAUSES.find(({ sign }) => sign.test(error.lastWords));
  if (known) return new ClusterError(`${known.cause} The data is safe.\n${error.message}`);
  if (!config.initialized || config.flags.etcd?.length) return error;
  return new ClusterError(`${error.message}\nNothing was deleted. If that names a broken file, ${waysBack(folder)}`);
}

function openFilesOf(pid: number): string[] {
  return listIfPresent(`/proc/${pid}/fd`).flatMap((descriptor) => {
    try {
      return readlinkSync(`/proc/${pid}/fd/${descriptor}`);
    } catch (error) {
      if (hasCode(error, 'ENOENT', 'ESRCH')) return [];
      throw error;
    }
  });
}

/**
 * If a backup was copied into the place of a running etcd's files, what that etcd goes on to store is in no folder.
 * Its log tells, since etcd itself replaces its database when it catches up with its peers.
 */
export function isEtcdOnOtherFiles(folder: DataFolder, { replicas }: ClusterConfig): boolean {
  return replicaNames('etcd', replicas).some((name) => {
    const pid = findProcess(folder, name)?.pid;
    // With no database in the folder, the running etcd has the only one, and a snapshot can still save it.
    if (!pid || !hasLog(folder, name) || !existsSync(logFolder(folder, name, '../snap/db'))) return false;
    const own = realpathSync(logFolder(folder, name));
    const logs = openFilesOf(pid).filter((path) => /\.wal( \(deleted\))?$/.test(path));
    return logs.length > 0 && !logs.some((path) => dirname(path) === own && path.endsWith('.wal'));
  });
}
