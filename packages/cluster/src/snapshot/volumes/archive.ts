// GNU tar keeps what a database needs: owners, modes, times, both kinds of link, holes and extended attributes.
import { closeSync, constants, mkdirSync, openSync, readlinkSync } from 'node:fs';
import { execute, type ProgramOptions } from '@coracle/component/programs';
import { searchPath } from '../../system/programs.ts';

async function tar(args: string[], options: ProgramOptions): Promise<void> {
  const common = ['--force-local', '--numeric-owner', '--xattrs', '--xattrs-include=*'];
  // Without the user's TAR_OPTIONS, which could turn its checks off.
  const { failure } = await execute('tar', [...common, ...args], { ...options, env: { PATH: searchPath() } });
  if (failure) throw new Error(failure);
}

/** Fails if a file changes while it is read. No part of `source` may be a link. */
export async function packFolder(source: string, archive: string, signal?: AbortSignal): Promise<void> {
  // By a handle, since a pod that still runs may swap a part of the path for a link to the machine's files.
  const descriptor = openSync(source, constants.O_RDONLY | constants.O_DIRECTORY);
  try {
    if (readlinkSync(`/proc/self/fd/${descriptor}`) !== source) throw new Error(`${source} has become a link`);
    const flags = ['--create', '--format=posix', '--sparse', '--one-file-system', '--warning=no-file-ignored'];
    await tar([...flags, `--file=${archive}`, '--directory=/proc/self/fd/3', '.'], { descriptor, signal });
  } finally {
    closeSync(descriptor);
  }
}

/**
 * Makes `target`, and writes nothing outside it: tar refuses a name with `..`, drops a leading `/`, and makes the links
 * that lead out only after all else.
 */
export async function unpackFolder(archive: string, target: string, signal?: AbortSignal): Promise<void> {
  mkdirSync(target);
  await tar(['--extract', '--same-owner', '--same-permissions', `--file=${archive}`, `--directory=${target}`], {
    signal,
  });
}
