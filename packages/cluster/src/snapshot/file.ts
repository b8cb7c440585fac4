import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream, readFileSync, renameSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { messageOf } from '@coracle/api';
import { extract, pack } from 'tar-stream';
import { AUTHORITY_NAMES } from '../parts/credentials/identities.ts';
import { NewerFormatError } from '../parts/folder/config.ts';
import { ClusterError, hasCode } from '../system/cluster-error.ts';
import { syncPath } from '../system/files.ts';
import { giveToUser } from '../system/sudo.ts';

// A snapshot is a tar file of the members named here, with `snapshot.json`, which holds their checksums.

/** Format 2 adds the volumes. A snapshot without them is written as format 1, which every release opens. */
const FORMAT = 2;
const INDEX_NAME = 'snapshot.json';

export const KEY_MEMBERS = [
  ...AUTHORITY_NAMES.flatMap((name) => [`${name}.crt`, `${name}.key`]),
  'service-account.key',
];
export const ENCRYPTION_MEMBER = 'encryption.yaml';
export const VOLUMES_MEMBER = 'volumes.json';
export const VOLUME_MEMBER = /^volume-\d{1,6}\.tar$/;
const REQUIRED_MEMBERS = ['etcd.db', 'cluster.json', ...KEY_MEMBERS];
const KNOWN_MEMBERS = [INDEX_NAME, ENCRYPTION_MEMBER, VOLUMES_MEMBER, ...REQUIRED_MEMBERS];
const isKnown = (name: string) => KNOWN_MEMBERS.includes(name) || VOLUME_MEMBER.test(name);

async function checksum(path: string, signal?: AbortSignal): Promise<string> {
  const hash = createHash('sha256');
  await pipeline(createReadStream(path), hash, { signal });
  return hash.digest('hex');
}

/** `members` maps each member's name to the file that holds it. An older `file` is replaced only by a whole new one. */
export async function writeSnapshot(
  file: string,
  members: Record<string, string>,
  signal?: AbortSignal,
): Promise<void> {
  const sha256: Record<string, string> = {};
  for (const [name, path] of Object.entries(members)) sha256[name] = await checksum(path, signal);

  const format = VOLUMES_MEMBER in members ? 2 : 1;
  const archive = pack();
  const addMembers = async () => {
    archive.entry({ name: INDEX_NAME, mode: 0o600 }, JSON.stringify({ format, sha256 }));
    for (const [name, path] of Object.entries(members)) {
      await pipeline(createReadStream(path), archive.entry({ name, mode: 0o600, size: statSync(path).size }));
    }
    archive.finalize();
  };
  const draft = `${file}.${process.pid}.tmp`;
  try {
    await Promise.all([
      pipeline(archive, createWriteStream(draft, { mode: 0o600, flags: 'wx', flush: true }), { signal }),
      addMembers(),
    ]);
    giveToUser(draft);
    renameSync(draft, file);
    syncPath(dirname(file));
  } catch (error) {
    rmSync(draft, { force: true });
    signal?.throwIfAborted();
    throw new ClusterError(`Cannot write the snapshot ${file}: ${messageOf(error)}`);
  }
}

/** Only known names are written, so no member can land outside `target`. */
async function unpack(file: string, target: string): Promise<string[]> {
  const names: string[] = [];
  const entries = extract();
  const writeMembers = async () => {
    for await (const entry of entries) {
      const { name, type } = entry.header;
      names.push(name);
      if (type !== 'file' || !isKnown(name)) entry.resume();
      else await pipeline(entry, createWriteStream(join(target, name), { mode: 0o600 }));
    }
  };
  await Promise.all([pipeline(createReadStream(file), entries), writeMembers()]);
  return names;
}

async function verify(file: string, target: string, names: readonly string[]): Promise<void> {
  if (!names.includes(INDEX_NAME)) throw new Error(`it has no ${INDEX_NAME}`);
  const index = JSON.parse(readFileSync(join(target, INDEX_NAME), 'utf8'));
  if (index.format > FORMAT) {
    throw new NewerFormatError(
      `${file} has format ${index.format}, which is newer than this Coracle knows (${FORMAT}). Nothing was changed.`,
    );
  }
  if (![1, 2].includes(index.format)) throw new Error(`${INDEX_NAME} names no format`);
  for (const name of new Set([...REQUIRED_MEMBERS, ...Object.keys(index.sha256), ...names])) {
    if (name === INDEX_NAME) continue;
    if (!isKnown(name)) throw new Error(`it holds ${JSON.stringify(name)}, which no snapshot has`);
    if (!names.includes(name)) throw new Error(`${name} is missing`);
    if ((await checksum(join(target, name))) !== index.sha256[name])
      throw new Error(`the checksum of ${name} is wrong`);
  }
}

/** Unpacks a snapshot into the empty folder `target`, and checks every member. */
export async function readSnapshot(file: string, target: string): Promise<void> {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) throw new ClusterError(`There is no file ${file}.`);
  try {
    await verify(file, target, await unpack(file, target));
  } catch (error) {
    if (error instanceof NewerFormatError) throw error;
    if (hasCode(error, 'ENOSPC'))
      throw new ClusterError(`The disk has no room to unpack ${file}. Nothing was changed.`);
    throw new ClusterError(
      `${file} is damaged, or is not a Coracle snapshot: ${messageOf(error)}. Nothing was changed.`,
    );
  }
}
