// Reads what etcd notes about itself in `member/snap/db`, which no etcd tool prints. The file is bbolt's: a B+ tree of
// pages, in which each key at the top names a bucket, and a bucket is a tree of its own.
import { closeSync, existsSync, openSync, readSync } from 'node:fs';
import { parseVersion, type Version } from '../../system/versions.ts';

const PAGE_HEADER_BYTES = 16;
const ELEMENT_BYTES = 16;
const BRANCH_FLAG = 1;
const MAGIC = 0xed0cdaed;
/** The keys that are read here lie in small buckets. These bounds are for a file that is damaged. */
const MAX_DEPTH = 8;
const MAX_PAGE_BYTES = 2 ** 22;

type ReadPage = (id: number) => Buffer;

const numberAt = (bytes: Buffer, offset: number) => Number(bytes.readBigUInt64LE(offset));

function elementsOf(page: Buffer): number[] {
  return Array.from({ length: page.readUInt16LE(10) }, (_, index) => PAGE_HEADER_BYTES + index * ELEMENT_BYTES);
}

/** `at` is where an element's two numbers are: the distance from the element to its key, and the key's length. */
function keyOf(page: Buffer, element: number, at: number): { name: string; end: number } {
  const start = element + page.readUInt32LE(element + at);
  const end = start + page.readUInt32LE(element + at + 4);
  return { name: page.toString('latin1', start, end), end };
}

function lookUp(readPage: ReadPage, page: Buffer, key: string, depth = 0): Buffer | undefined {
  if (page.readUInt16LE(8) & BRANCH_FLAG) {
    const child = elementsOf(page).findLast((element) => keyOf(page, element, 0).name <= key);
    return child && depth < MAX_DEPTH
      ? lookUp(readPage, readPage(numberAt(page, child + 8)), key, depth + 1)
      : undefined;
  }
  const leaf = elementsOf(page).find((element) => keyOf(page, element, 4).name === key);
  if (!leaf) return undefined;
  const { end } = keyOf(page, leaf, 4);
  return page.subarray(end, end + page.readUInt32LE(leaf + 12));
}

function openTree(descriptor: number) {
  const read = (position: number, length: number) => {
    const bytes = Buffer.alloc(Math.min(length, MAX_PAGE_BYTES));
    return bytes.subarray(0, readSync(descriptor, bytes, 0, bytes.length, position));
  };
  const first = read(0, 80);
  if (first.readUInt32LE(16) !== MAGIC) throw new RangeError('not a bbolt file');
  const pageBytes = first.readUInt32LE(24);
  // The first two pages take turns at naming the root, each with the number of its transaction.
  const second = read(pageBytes, 80);
  const latest = numberAt(first, 64) > numberAt(second, 64) ? first : second;
  const readPage: ReadPage = (id) => {
    const overflowPages = read(id * pageBytes, PAGE_HEADER_BYTES).readUInt32LE(12);
    return read(id * pageBytes, (1 + overflowPages) * pageBytes);
  };
  return (bucketName: string, key: string) => {
    const bucket = lookUp(readPage, readPage(numberAt(latest, 32)), bucketName);
    if (!bucket) return undefined;
    // A small bucket has no page of its own, and follows its header.
    const root = numberAt(bucket, 0);
    return lookUp(readPage, root === 0 ? bucket.subarray(16) : readPage(root), key);
  };
}

export interface DatabaseNotes {
  /** Of the etcd that last ran on it. */
  version: Version;
  /** The last entry of the log that is in the database. */
  appliedIndex: number;
}

/** Undefined for a file that does not say, as when it is damaged. etcd is the judge of that. */
export function readDatabaseNotes(file: string): DatabaseNotes | undefined {
  if (!existsSync(file)) return undefined;
  const descriptor = openSync(file, 'r');
  try {
    const get = openTree(descriptor);
    const version = parseVersion(get('cluster', 'clusterVersion')?.toString() ?? '');
    const appliedIndex = Number(get('meta', 'consistent_index')?.readBigUInt64BE() ?? 0);
    // New members call themselves 3.0 until they have heard from each other.
    return version && version !== '3.0' ? { version, appliedIndex } : undefined;
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  } finally {
    closeSync(descriptor);
  }
}
