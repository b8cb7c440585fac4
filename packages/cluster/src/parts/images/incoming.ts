import { createHash } from 'node:crypto';
import { mkdirSync, readSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { syncPath } from '../../system/files.ts';
import { giveToOwner } from '../folder/owner.ts';
import type { ArchiveFile } from './archive.ts';
import { CHUNK_BYTES } from './fetch.ts';
import type { ImageStore } from './store.ts';

/** Hashes what it writes. */
async function newFile(path: string) {
  const [file, hash] = [await open(path, 'wx', 0o600), createHash('sha256')];
  return {
    async add(chunk: Buffer) {
      const writing = file.writeFile(chunk);
      hash.update(chunk);
      await writing;
    },
    digest: () => `sha256:${hash.digest('hex')}`,
    close: () => file.close(),
  };
}

/** Reused, because a new buffer for each chunk would keep the garbage collector busier than the comparison. */
const scratch = Buffer.allocUnsafeSlow(CHUNK_BYTES);

function holds({ fd }: FileHandle, position: number, chunk: Buffer): boolean {
  const buffer = chunk.length > scratch.length ? Buffer.allocUnsafe(chunk.length) : scratch;
  return buffer.subarray(0, readSync(fd, buffer, 0, chunk.length, position)).equals(chunk);
}

async function flush(path: string): Promise<void> {
  const file = await open(path);
  await file.sync().finally(() => file.close());
}

/** The files of one archive, on their way into the store. */
export class Incoming {
  readonly #store: ImageStore;
  readonly #folder: string;
  /** Of the stored blobs, by digest. */
  readonly #sizes: Map<string, number>;
  /** The files that wait here, by digest. */
  readonly #waiting = new Map<string, string>();
  #count = 0;

  constructor(store: ImageStore) {
    this.#store = store;
    this.#folder = store.incomingFolder;
    this.#sizes = new Map(store.digests().map((digest) => [digest, statSync(store.blobFile(digest)).size]));
    store.discardIncoming();
    mkdirSync(this.#folder, { mode: 0o700 });
    giveToOwner(store.folder, this.#folder);
  }

  #nextPath(): string {
    return join(this.#folder, String(this.#count++));
  }

  /** An OCI archive names a file by its checksum. In an older one, its size is the only hint. */
  #likelyTwin(path: string, size: number): string | undefined {
    const named = `sha256:${posix.basename(path)}`;
    if (path.startsWith('blobs/')) return this.#sizes.get(named) === size ? named : undefined;
    return [...this.#sizes].find(([, stored]) => stored === size)?.[0];
  }

  /**
   * Resolves to the content's digest. For as long as it equals a stored blob byte for byte, nothing is hashed or written.
   * So a known layer costs one reading, and damage on either side is still seen.
   */
  async receive(path: string, size: number, content: AsyncIterable<Buffer>): Promise<string> {
    const twin = this.#likelyTwin(path, size);
    const stored = twin === undefined ? undefined : await open(this.#store.blobFile(twin));
    const target = this.#nextPath();
    let copy = stored ? undefined : await newFile(target);
    let sameBytes = 0;
    try {
      for await (const chunk of content) {
        if (!copy && stored && holds(stored, sameBytes, chunk)) {
          sameBytes += chunk.length;
          continue;
        }
        if (!copy) {
          copy = await newFile(target);
          const start = sameBytes > 0 && stored?.createReadStream({ start: 0, end: sameBytes - 1, autoClose: false });
          for await (const same of start || []) await copy.add(same);
        }
        await copy.add(chunk);
      }
    } finally {
      await Promise.all([stored?.close(), copy?.close()]);
    }
    if (!copy) return String(twin);
    const digest = copy.digest();
    this.#waiting.set(digest, target);
    return digest;
  }

  /** Where the file's bytes are now. */
  locate({ digest, bytes }: ArchiveFile): string {
    if (bytes && !this.#waiting.has(digest)) {
      const path = this.#nextPath();
      writeFileSync(path, bytes, { flag: 'wx', mode: 0o600 });
      this.#waiting.set(digest, path);
    }
    return this.#waiting.get(digest) ?? this.#store.blobFile(digest);
  }

  /** Moves the files into the store, where each replaces a blob of its name, which may be damaged. */
  async keep(files: readonly ArchiveFile[]): Promise<void> {
    const places = new Map(files.map((file) => [this.#store.blobFile(file.digest), this.locate(file)]));
    const moves = [...places].filter(([to, from]) => from !== to);
    giveToOwner(this.#store.folder, ...moves.map(([, from]) => from));
    await Promise.all(moves.map(([, from]) => flush(from)));
    for (const [to, from] of moves) renameSync(from, to);
    syncPath(this.#store.folder.path('images', 'blobs'));
  }
}
