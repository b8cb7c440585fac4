// An image archive is a tar file of layers, which are tar files too, and of JSON documents that name them by checksum.
import { createHash, type Hash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { posix } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { messageOf } from '@coracle/api';
import { extract } from 'tar-stream';

const MAX_DOCUMENT_BYTES = 4 * 2 ** 20;
const MAX_BYTES_OF_ALL_DOCUMENTS = 64 * 2 ** 20;
const MAX_FILES = 100_000;

export interface ArchiveFile {
  path: string;
  size: number;
  /** `sha256:HEX` of the bytes as they are stored. */
  digest: string;
  /** The same of the decompressed bytes. Unknown for zstd, which Node.js 20 cannot read. */
  diffId?: string;
  /** Kept only of what may be a JSON document. */
  text?: string;
}

/** By path. A link is the file that it leads to: Docker stores a repeated layer as one. */
export type Archive = ReadonlyMap<string, ArchiveFile>;

export const isGzip = (start: Buffer) => start[0] === 0x1f && start[1] === 0x8b;
const isZstd = (start: Buffer) => start.subarray(0, 4).toString('hex') === '28b52ffd';

async function hashAll(chunks: AsyncIterable<Buffer>, hash: Hash): Promise<void> {
  for await (const chunk of chunks) hash.update(chunk);
}

async function scanFile(path: string, size: number, content: AsyncIterable<Buffer>): Promise<ArchiveFile> {
  const chunks = content[Symbol.asyncIterator]();
  const first = await chunks.next();
  const start: Buffer = first.value ?? Buffer.alloc(0);
  const isDocument = size <= MAX_DOCUMENT_BYTES && /^\s*[[{]/.test(start.toString('latin1', 0, 64));
  const kept: Buffer[] = [];
  const [stored, unpacked] = [createHash('sha256'), createHash('sha256')];

  async function* hashed() {
    for (let next = first; !next.done; next = await chunks.next()) {
      stored.update(next.value);
      yield next.value;
    }
  }
  if (isGzip(start)) await pipeline(hashed, createGunzip(), (plain) => hashAll(plain, unpacked));
  else for await (const chunk of hashed()) if (isDocument) kept.push(chunk);

  const digest = `sha256:${stored.digest('hex')}`;
  const diffId = isGzip(start) ? `sha256:${unpacked.digest('hex')}` : isZstd(start) ? undefined : digest;
  return { path, size, digest, diffId, text: isDocument ? Buffer.concat(kept).toString() : undefined };
}

/** Reads the archive once, and writes nothing. */
export async function scanArchive(file: string): Promise<Archive> {
  const files = new Map<string, ArchiveFile>();
  const links = new Map<string, string>();
  const entries = extract();
  let documentBytes = 0;

  async function readEntries(): Promise<void> {
    for await (const entry of entries) {
      const { name, type, size = 0, linkname } = entry.header;
      const path = posix.normalize(name);
      if (linkname) links.set(path, posix.join(type === 'symlink' ? posix.dirname(path) : '', linkname));
      // An entry yields Buffers, which its type does not say.
      const scanned = await scanFile(path, size, entry as AsyncIterable<Buffer>).catch((error) => {
        throw new Error(`${path}: ${messageOf(error)}`);
      });
      if (type === 'file') files.set(path, scanned);
      documentBytes += scanned.text?.length ?? 0;
      if (files.size + links.size > MAX_FILES) throw new Error(`it has over ${MAX_FILES} files`);
      if (documentBytes > MAX_BYTES_OF_ALL_DOCUMENTS) throw new Error('it has over 64 MiB of JSON');
    }
  }
  await Promise.all([pipeline(createReadStream(file), entries), readEntries()]);

  for (const [path, target] of links) {
    const linked = files.get(target);
    if (linked) files.set(path, linked);
  }
  return files;
}
