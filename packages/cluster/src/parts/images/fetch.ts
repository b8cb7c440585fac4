import { createReadStream, createWriteStream, existsSync, statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { messageOf } from '@coracle/api';
import { ClusterError, hasCode } from '../../system/cluster-error.ts';
import { findProgram, run } from '../../system/programs.ts';
import { sudoUser } from '../../system/sudo.ts';
import { isGzip, scanArchive } from './archive.ts';
import { verifiedImageNames, WrongPlatform } from './verify.ts';

async function copyUncompressed(source: string, target: string): Promise<void> {
  const file = await open(source);
  const { buffer } = await file.read(Buffer.alloc(2), 0, 2, 0).finally(() => file.close());
  await pipeline([createReadStream(source), ...(isGzip(buffer) ? [createGunzip()] : []), createWriteStream(target)]);
}

/** The start of a command line that runs a program as the person who typed sudo, with their home and groups. */
function asUser({ uid, gid }: { uid: number; gid: number }): string[] {
  const identity = ['setpriv', `--reuid=${uid}`, `--regid=${gid}`, '--init-groups', '--reset-env'];
  return [...identity, 'env', `XDG_RUNTIME_DIR=/run/user/${uid}`];
}

/** Under sudo the user's own Docker comes first: a rootless one and Docker Desktop are not root's. */
async function saveFromDocker(name: string, target: string): Promise<void> {
  const noFile = `There is no file ${name}`;
  const docker = findProgram('docker');
  if (!docker) throw new ClusterError(`${noFile}, and no docker on PATH to ask for an image of that name.`);
  // The shell opens the file, since the user may not write to its folder.
  const save = (prefix: string[]) =>
    run('sh', ['-c', 'exec "$@" >"$0"', target, ...prefix, docker, 'save', '--', name]);
  const user = sudoUser();
  await (user ? save(asUser(user)).catch(() => save([])) : save([])).catch((error) => {
    const reason = messageOf(error).replace(/^`.*` failed: /, '');
    throw new ClusterError(`${noFile}, and Docker gave no image of that name: ${reason}`);
  });
}

/** Writes the archive of a file or of an image of the local Docker to `target`, checks it, and returns its names. */
export async function fetchArchive(source: string, target: string): Promise<string[]> {
  const refuse = (error: unknown): never => {
    const reason = messageOf(error);
    if (error instanceof WrongPlatform || hasCode(error, 'ENOSPC', 'EDQUOT', 'EACCES', 'EIO'))
      throw new ClusterError(`Cannot load ${source}: ${reason}.`);
    throw new ClusterError(
      `${source} is not an image archive, or is damaged (${reason}). Nothing was loaded. Make one with: docker save --output FILE NAME`,
    );
  };
  if (existsSync(source) && !statSync(source).isDirectory()) await copyUncompressed(source, target).catch(refuse);
  else await saveFromDocker(source, target);
  const names = await scanArchive(target).then(verifiedImageNames).catch(refuse);
  return names.length > 0 ? names : refuse('it has no image with a full name, such as docker.io/library/app:1');
}
