// What Coracle keeps in etcd. A change to any of it needs a new FORMAT and a new fixture.
import { type KubeObject, type Resource, splitApiVersion } from '@coracle/api';
import { atOnce, type Steps } from '@coracle/schema';
import { stringifyMetadata, stringifyRest } from './shared-parts.ts';
import type { Origin } from './store.ts';

export const FORMAT = 1;

export const PREFIX = '/coracle/';
/** Holds `{"format", "base", "restore"}`, with no header. */
export const FORMAT_KEY = '/coracle/format';
/** Written last in every batch. Holds the origins of the batch's deletes, by key. */
export const BATCH_KEY = '/coracle/batch';
/** Followed by `COLLECTION/NAMESPACE/NAME`. The namespace of a cluster-scoped object is empty. */
export const OBJECTS_PREFIX = '/coracle/objects/';
/** Followed by the claim. Holds `NAMESPACE/NAME` of its holder. */
export const CLAIMS_PREFIX = '/coracle/claims/';

const SLOTS = 128;
/** The slot of a list's version: after every write of its revision. */
export const LIST_SLOT = SLOTS - 1;

/** Writes that share an etcd revision are told apart by their slot. */
export function resourceVersionAt(base: number, revision: number, slot: number): number {
  return (base + revision) * SLOTS + slot;
}

export function revisionOf(base: number, resourceVersion: number): number {
  return Math.floor(resourceVersion / SLOTS) - base;
}

const collections = new WeakMap<Resource, string>();

/** `pods`, `deployments.apps`. */
export function collectionOf(resource: Resource): string {
  const known = collections.get(resource);
  if (known) return known;
  const { group } = splitApiVersion(resource.apiVersion);
  const collection = group ? `${resource.plural}.${group}` : resource.plural;
  collections.set(resource, collection);
  return collection;
}

export function etcdKeyOf(collection: string, path: string): string {
  return `${OBJECTS_PREFIX}${collection}/${path}`;
}

/** `path` is `NAMESPACE/NAME`. */
export function parseObjectKey(key: string): { collection: string; path: string } {
  const slash = key.indexOf('/', OBJECTS_PREFIX.length);
  // A slice would keep the whole key alive, and compares several times slower than a string of its own.
  const path = Buffer.from(key.slice(slash + 1)).toString();
  return { collection: key.slice(OBJECTS_PREFIX.length, slash), path };
}

/** Stored data that this program must not touch. Waiting does not cure it. */
export class UnreadableData extends Error {}

export function newerFormat(found: unknown): UnreadableData {
  return new UnreadableData(
    `etcd holds data in format ${found}, and this Coracle knows formats up to ${FORMAT}. Nothing was changed; run a newer Coracle.`,
  );
}

export interface StoredValue {
  readonly slot: number;
  readonly origin: Origin;
  readonly payload: Buffer;
}

/** One line `[format, slot, time, writer, cause]`, then the payload. */
export function encodeValue({ slot, origin, payload }: StoredValue): Buffer {
  const header = `${JSON.stringify([FORMAT, slot, origin.time, origin.writer, origin.cause])}\n`;
  const value = Buffer.allocUnsafe(Buffer.byteLength(header) + payload.length);
  payload.copy(value, value.write(header));
  return value;
}

export function decodeValue(key: string, value: Buffer): StoredValue {
  const end = value.indexOf('\n');
  const [format, slot, time, writer, cause] = parseHeader(key, value.toString('utf8', 0, end));
  if (format !== FORMAT) throw newerFormat(format);
  return { slot, origin: { time, writer, cause }, payload: value.subarray(end + 1) };
}

function parseHeader(key: string, line: string): [number, number, number, string, string] {
  try {
    const header = JSON.parse(line);
    if (typeof header[0] === 'number') return header;
  } catch {
    // Reported below, in the same words as a header of the wrong shape.
  }
  throw new UnreadableData(`the value of ${key} in etcd is damaged. Delete that key, or restore a snapshot.`);
}

/**
 * An object's JSON without its resourceVersion. It always starts with apiVersion, kind and metadata, in that order,
 * so that those can be found without parsing it.
 */
export function encodeObject(object: KubeObject): Buffer {
  return atOnce(encodeInSteps(object));
}

/** With its managed fields, the metadata can be as large as the rest. */
export function* encodeInSteps(object: KubeObject): Steps<Buffer> {
  const { apiVersion, kind, metadata, ...rest } = object;
  const head = `${typePrefix(apiVersion)}"kind":${JSON.stringify(kind)},"metadata":`;
  const tail = stringifyRest(rest);
  yield;
  const { resourceVersion, ...stored } = metadata;
  return Buffer.from(`${head}${stringifyMetadata(stored)}${tail === '{}' ? '}' : `,${tail.slice(1)}`}`);
}

/** How the JSON of every object of this API version begins. */
export function typePrefix(apiVersion: string): string {
  return `{"apiVersion":${JSON.stringify(apiVersion)},`;
}

const METADATA_FIELD = Buffer.from('"metadata":{');

/** The offset of the brace that opens `metadata`. */
export function metadataStart(json: Buffer): number {
  return json.indexOf(METADATA_FIELD) + METADATA_FIELD.length - 1;
}

const VERSION_FIELD = '"resourceVersion":';

export const versionField = (resourceVersion: number) => `${VERSION_FIELD}"${resourceVersion}",`;

/** Puts a resourceVersion into what `encodeObject` made, or replaces the one that an earlier call put there. */
export function withResourceVersion(json: Buffer, resourceVersion: number): Buffer {
  const split = metadataStart(json) + 1;
  const hasVersion = json.toString('latin1', split, split + VERSION_FIELD.length) === VERSION_FIELD;
  const resume = hasVersion ? json.indexOf(',', split) + 1 : split;
  const field = versionField(resourceVersion);
  // Not from the shared pool: one long-lived object there would pin a whole slab.
  const bytes = Buffer.allocUnsafeSlow(split + field.length + json.length - resume);
  json.copy(bytes, 0, 0, split);
  bytes.write(field, split, 'latin1');
  json.copy(bytes, split + field.length, resume);
  return bytes;
}
