import {
  closeSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { hasCode } from './cluster-error.ts';

export function readIfPresent(path: string): string | undefined {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    // ESRCH is what a file under /proc answers when its process exits during the read.
    if (hasCode(error, 'ENOENT', 'ESRCH')) return undefined;
    throw error;
  }
}

/** A JSON file that only Coracle writes. Undefined if it is missing, or a power cut has left it incomplete. */
export function readRecord<T>(path: string): T | undefined {
  const text = readIfPresent(path);
  try {
    return JSON.parse(text ?? '') ?? undefined;
  } catch {
    return undefined;
  }
}

export function listIfPresent(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return [];
    throw error;
  }
}

/** Leaves a folder that holds anything, a mount point and a link as they are. */
export function removeIfEmpty(folder: string): void {
  try {
    rmdirSync(folder);
  } catch (error) {
    if (!hasCode(error, 'ENOENT', 'ENOTEMPTY', 'EBUSY', 'ENOTDIR')) throw error;
  }
}

function replaceFile(path: string, content: string | Uint8Array, flush: boolean): void {
  const draft = `${path}.${process.pid}.tmp`;
  try {
    // Made anew, so that root never writes through a link that the folder's owner has put there.
    rmSync(draft, { force: true });
    writeFileSync(draft, content, { mode: 0o600, flag: 'wx', flush });
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}

/**
 * Writes a file that only its owner can read. A reader sees the old content or the new, never a part. After a power
 * cut it may be empty, so this is for files that are checked or made anew at each start.
 */
export function writePrivate(path: string, content: string | Uint8Array): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  replaceFile(path, content, false);
}

/** As `writePrivate`, but the file is on the disk when this returns. */
export function writeDurably(path: string, content: string | Uint8Array): void {
  const firstMade = mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  replaceFile(path, content, true);
  for (let entry = path; entry.length >= (firstMade ?? path).length; entry = dirname(entry)) syncPath(dirname(entry));
}

/** Puts a file's content on the disk, or a folder's list of names. */
export function syncPath(path: string): void {
  const descriptor = openSync(path, 'r');
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

export function syncTree(folder: string): void {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    if (entry.isDirectory()) syncTree(join(folder, entry.name));
    else if (entry.isFile()) syncPath(join(folder, entry.name));
  }
  syncPath(folder);
}
