// A node's /run is its own, and only root can look into it. So containerd listens in the data folder, where the folder's
// owner reaches it too, and the usual path inside the node is a link to there.
import { closeSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { hasCode } from '../../system/cluster-error.ts';
import { isListening } from '../../system/ports.ts';
import type { DataFolder } from '../folder/data-folder.ts';
import { letOwnerRead, ownerBesideRoot } from '../folder/owner.ts';
import { CONTAINERD_SOCKET } from './containerd-config.ts';

const socketsFolder = (folder: DataFolder) => folder.path('run', 'containerd');

/** A socket's path may have about 100 bytes, so containerd is given this link to the folder. */
const SHORT_FOLDER = '/run/coracle-sockets';

const LINK_AND_RUN = `mkdir -p ${dirname(CONTAINERD_SOCKET)} && ln -sfn "$1" ${SHORT_FOLDER} && ln -sfn "$1/$2" ${CONTAINERD_SOCKET} && shift 2 && exec "$@"`;

/** The command line that starts containerd in a node. It names the owner, so that a new owner restarts it. */
export function containerdCommand(folder: DataFolder, node: string, flags: readonly string[]): string[] {
  const role = `containerd-for-${ownerBesideRoot(folder)?.uid ?? 0}`;
  const linking = ['/bin/sh', '-c', LINK_AND_RUN, role, socketsFolder(folder), `${node}.sock`];
  return [...linking, 'containerd', ...flags, `--address=${SHORT_FOLDER}/${node}.sock`];
}

export function makeSocketsFolder(folder: DataFolder): void {
  mkdirSync(socketsFolder(folder), { recursive: true });
  letOwnerRead(folder, socketsFolder(folder));
}

/** Lends a short path to the node's socket, which this process's children can use too. */
export async function withSocket<T>(folder: DataFolder, node: string, use: (path: string) => Promise<T>): Promise<T> {
  const descriptor = openSync(socketsFolder(folder), 'r');
  try {
    return await use(`/proc/${process.pid}/fd/${descriptor}/${node}.sock`);
  } finally {
    closeSync(descriptor);
  }
}

export function containerdListens(folder: DataFolder, node: string): Promise<boolean> {
  return withSocket(folder, node, (path) => isListening({ path })).catch((error) => {
    if (hasCode(error, 'ENOENT')) return false;
    throw error;
  });
}
