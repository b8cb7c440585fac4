import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createReadStream, statSync } from 'node:fs';
import { pipeline, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { createGunzip } from 'node:zlib';
import { ClusterError } from '../../system/cluster-error.ts';
import { findProgram, searchPath } from '../../system/programs.ts';
import { sudoUser } from '../../system/sudo.ts';
import { peek } from './archive.ts';

export const CHUNK_BYTES = 2 ** 20;

/** Is told, many times a second, how far a long piece of work is. */
export type Progress = (state: string) => void;

export const megabytes = (bytes: number) => Math.round(bytes / 1e6);
export const isGzip = (start: Buffer) => start[0] === 0x1f && start[1] === 0x8b;

/** The start of a command line that runs a program as the person who typed sudo, with their home and groups. */
function asUser({ uid, gid }: { uid: number; gid: number }): string[] {
  const identity = ['setpriv', `--reuid=${uid}`, `--regid=${gid}`, '--init-groups', '--reset-env'];
  return [...identity, 'env', `XDG_RUNTIME_DIR=/run/user/${uid}`];
}

async function* dockerSave(prefix: readonly string[], docker: string, name: string): AsyncIterable<Buffer> {
  const [program = '', ...args] = [...prefix, docker, 'save', '--', name];
  const child = spawn(program, args, {
    env: { ...process.env, PATH: searchPath() },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const ending = Promise.all([text(child.stderr), once(child, 'close')]).then(
    ([complaint, [code, signal]]) => (code === 0 ? undefined : complaint.trim() || `it ended with ${signal ?? code}`),
    String,
  );
  try {
    yield* child.stdout;
    const failure = await ending;
    if (failure) throw new ClusterError(`There is no file ${name}, and Docker gave no image of that name: ${failure}`);
  } finally {
    child.kill();
  }
}

/** Under sudo the user's own Docker comes first: a rootless one and Docker Desktop are not root's. */
async function fromDocker(name: string): Promise<AsyncIterable<Buffer>> {
  const docker = findProgram('docker');
  if (!docker)
    throw new ClusterError(`There is no file ${name}, and no docker on PATH to ask for an image of that name.`);
  const save = async (prefix: string[]) => (await peek(dockerSave(prefix, docker, name)))[1];
  const user = sudoUser();
  return user ? save(asUser(user)).catch(() => save([])) : save([]);
}

async function* counted(content: AsyncIterable<Buffer>, onBytes: (bytes: number) => void): AsyncIterable<Buffer> {
  let bytes = 0;
  for await (const chunk of content) {
    bytes += chunk.length;
    onBytes(bytes);
    yield chunk;
  }
}

/** The tar archive in a file, which may be compressed or a pipe, or else that of an image of the local Docker. */
export async function fetchArchive(source: string, progress?: Progress): Promise<AsyncIterable<Buffer>> {
  const facts = statSync(source, { throwIfNoEntry: false });
  const isFile = facts && !facts.isDirectory();
  progress?.(isFile ? `Reading ${source}` : `Waiting for Docker to save ${source}`);
  const raw = isFile ? createReadStream(source, { highWaterMark: CHUNK_BYTES }) : await fromDocker(source);
  const total = facts?.isFile() ? ` of ${megabytes(facts.size)}` : '';
  const [start, content] = await peek(
    counted(raw, (bytes) => progress?.(`Reading ${source}: ${megabytes(bytes)}${total} MB`)),
  );
  // A failure reaches the reader of the last stream.
  return isGzip(start) ? pipeline(Readable.from(content), createGunzip({ chunkSize: CHUNK_BYTES }), () => {}) : content;
}
