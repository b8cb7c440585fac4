// An image archive is a tar file of layers, which are tar files too, and of JSON documents that name them by checksum.
import { posix } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { messageOf } from '@coracle/api';
import { extract } from 'tar-stream';
import { type Blob, sha256 } from './store.ts';

const MAX_DOCUMENT_BYTES = 4 * 2 ** 20;
const MAX_BYTES_OF_ALL_DOCUMENTS = 64 * 2 ** 20;
const MAX_FILES = 100_000;

export interface ArchiveFile extends Blob {
  path: string;
  /** Kept in memory only of what may be a JSON document. */
  bytes?: Buffer;
}

/** By path. A link is the file that it leads to: Docker stores a repeated layer as one. */
export type Archive = ReadonlyMap<string, ArchiveFile>;

/** Takes the content of a file that is no document, and resolves to its digest. */
export type Receiver = (path: string, size: number, content: AsyncIterable<Buffer>) => Promise<string>;

/** The first bytes of a stream, and the whole of it still to be read. */
export async function peek(content: AsyncIterable<Buffer>): Promise<[Buffer, AsyncIterable<Buffer>]> {
  const chunks = content[Symbol.asyncIterator]();
  const first = await chunks.next();
  async function* whole() {
    try {
      for (let next = first; !next.done; next = await chunks.next()) yield next.value;
    } finally {
      await chunks.return?.();
    }
  }
  return [first.value ?? Buffer.alloc(0), whole()];
}

async function scanFile(path: string, size: number, entry: AsyncIterable<Buffer>, receive: Receiver) {
  const [start, content] = await peek(entry);
  const isDocument = size <= MAX_DOCUMENT_BYTES && /^\s*[[{]/.test(start.toString('latin1', 0, 64));
  if (!isDocument) return { path, size, digest: await receive(path, size, content) };
  const bytes = await buffer(content);
  return { path, size, digest: sha256(bytes), bytes };
}

/** Reads the archive once, from its start to its end. */
export async function scanArchive(content: AsyncIterable<Buffer>, receive: Receiver): Promise<Archive> {
  const files = new Map<string, ArchiveFile>();
  const links = new Map<string, string>();
  const entries = extract();
  let documentBytes = 0;

  async function readEntries(): Promise<void> {
    for await (const entry of entries) {
      const { name, type, size = 0, linkname } = entry.header;
      const path = posix.normalize(name);
      if (linkname) links.set(path, posix.join(type === 'symlink' ? posix.dirname(path) : '', linkname));
      if (type === 'file') {
        // An entry yields Buffers, which its type does not say.
        const file = await scanFile(path, size, entry as AsyncIterable<Buffer>, receive).catch((cause) => {
          throw new Error(`${path}: ${messageOf(cause)}`, { cause });
        });
        files.set(path, file);
        documentBytes += file.bytes?.length ?? 0;
      } else entry.resume();
      if (files.size + links.size > MAX_FILES) throw new Error(`it has over ${MAX_FILES} files`);
      if (documentBytes > MAX_BYTES_OF_ALL_DOCUMENTS) throw new Error('it has over 64 MiB of JSON');
    }
  }
  // Both end before this does, so that nothing is written while the caller tidies up.
  const [reading, feeding] = await Promise.allSettled([readEntries(), pipeline(content, entries)]);
  for (const outcome of [reading, feeding]) if (outcome.status === 'rejected') throw outcome.reason;

  for (const [path, target] of links) {
    const linked = files.get(target);
    if (linked) files.set(path, linked);
  }
  return files;
}
