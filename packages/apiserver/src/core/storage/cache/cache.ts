// The watch cache is the API server's copy of etcd, in memory. Every controller and node lists and watches, and etcd
// could not serve them all. So etcd tells each API server of a change once, and the cache answers everyone else.
// Upstream's counterpart is the watch cache in k8s.io/apiserver/pkg/storage/cacher, of which it has one for each kind.
import type { KubeObject } from '@coracle/api';
import type { Encryption } from '../format/encryption.ts';
import {
  BATCH_KEY,
  CLAIMS_PREFIX,
  decodeValue,
  LIST_SLOT,
  OBJECTS_PREFIX,
  parseObjectKey,
  resourceVersionAt,
  type StoredValue,
} from '../format/format.ts';
import type { Origin } from '../format/store.ts';
import { Collection } from './collection.ts';
import { CachedEntry } from './entry.ts';
import type { CachedChange } from './history.ts';
import { leavePages, withVersionInPlace } from './in-place.ts';

/** A key as etcd reports it. A deleted one has no value. */
export interface KeyValue {
  readonly key: string;
  readonly value: Buffer | undefined;
  readonly revision: number;
}

export interface CacheListener {
  changed(change: CachedChange): void;
  /** The cache was loaded anew, so that no watch can go on. The differences follow as changes. */
  reloaded?(): void;
}

interface PendingWrite {
  readonly json: Buffer;
  readonly object: KubeObject;
  readonly entries: CachedEntry[];
}

/** Everything in etcd at one revision. It does no I/O: it is handed a load, and then each revision in turn. */
export class Cache {
  readonly #encryption: Encryption;
  readonly #collections = new Map<string, Collection>();
  readonly #listeners: CacheListener[] = [];
  readonly #pendingWrites = new Map<string, PendingWrite>();
  #claims = new Map<string, string>();
  #base = 0;
  #revision = 0;
  #loadedAt = 0;

  constructor(encryption: Encryption) {
    this.#encryption = encryption;
  }

  get base(): number {
    return this.#base;
  }

  get revision(): number {
    return this.#revision;
  }

  get resourceVersion(): number {
    return resourceVersionAt(this.#base, this.#revision, LIST_SLOT);
  }

  collection(name: string): Collection {
    const known = this.#collections.get(name);
    if (known) return known;
    const collection = new Collection(name, this.#loadedAt);
    this.#collections.set(name, collection);
    return collection;
  }

  collections(): Iterable<Collection> {
    return this.#collections.values();
  }

  claimant(claim: string): string | undefined {
    return this.#claims.get(claim);
  }

  subscribe(listener: CacheListener): void {
    this.#listeners.push(listener);
  }

  /** Spares listeners and selectors decoding a write that is on its way. Returns the function to call once it is acknowledged. */
  notePending(key: string, json: Buffer, object: KubeObject): () => void {
    const pending: PendingWrite = { json, object, entries: [] };
    this.#pendingWrites.set(key, pending);
    return () => {
      if (this.#pendingWrites.get(key) === pending) this.#pendingWrites.delete(key);
      for (const entry of pending.entries) entry.encodedFrom = undefined;
    };
  }

  /** Readers see the old contents until the last page has come, and then the new ones all at once. It takes over the values. */
  async load(base: number, revision: number, pages: AsyncIterable<KeyValue[]>): Promise<void> {
    const loaded = new Map<Collection, CachedEntry[]>();
    const claims = new Map<string, string>();
    const inPages: CachedEntry[] = [];
    for await (const page of pages) {
      for (const { key, value, revision: modified } of page) {
        if (!value || !isData(key)) continue;
        const stored = decodeValue(key, value);
        if (key.startsWith(CLAIMS_PREFIX)) {
          claims.set(key.slice(CLAIMS_PREFIX.length), stored.payload.toString());
          continue;
        }
        const { collection, entry } = this.#read(key, stored, resourceVersionAt(base, modified, stored.slot), value);
        if (entry.bytes.buffer === value.buffer) inPages.push(entry);
        if (!loaded.get(collection)?.push(entry)) loaded.set(collection, [entry]);
      }
    }
    this.#base = base;
    this.#revision = revision;
    this.#claims = claims;
    this.#loadedAt = this.resourceVersion;
    const changes = [...this.collections()].flatMap((collection) =>
      collection.replace(loaded.get(collection) ?? [], this.#loadedAt, unknownOrigin()),
    );
    for (const listener of this.#listeners) listener.reloaded?.();
    this.#announce(changes);
    if (inPages.length > 0) void leavePages(inPages);
  }

  /** Takes all the events of the next revision. */
  apply(revision: number, events: readonly KeyValue[]): void {
    const changes: CachedChange[] = [];
    const deleters = events.some(({ value }) => !value) ? readDeleters(events) : {};
    let slot = -1;
    for (const { key, value } of events) {
      if (!isData(key)) continue;
      const stored = value && decodeValue(key, value);
      // A delete has no value to hold its slot, so it takes the one after the event before it.
      slot = stored ? stored.slot : slot + 1;
      const version = resourceVersionAt(this.#base, revision, slot);
      if (key.startsWith(CLAIMS_PREFIX)) {
        this.#setClaim(key.slice(CLAIMS_PREFIX.length), stored);
      } else if (stored) {
        const { collection, entry } = this.#read(key, stored, version);
        changes.push(collection.put(entry, stored.origin));
      } else {
        const { collection, path } = parseObjectKey(key);
        const change = this.collection(collection).remove(path, version, deleters[key] ?? unknownOrigin());
        if (change) changes.push(change);
      }
    }
    this.#revision = revision;
    this.#announce(changes);
  }

  #setClaim(claim: string, stored: StoredValue | undefined): void {
    if (stored) this.#claims.set(claim, stored.payload.toString());
    else this.#claims.delete(claim);
  }

  /** `spare` is the value that ends in the payload, if it may be overwritten. */
  #read(key: string, { payload }: StoredValue, resourceVersion: number, spare?: Buffer) {
    const { collection, path } = parseObjectKey(key);
    const json = this.#encryption.open(key, payload);
    const needsRewrite = !this.#encryption.isCurrent(collection, payload);
    const pending = this.#pendingWrites.get(key);
    // Another write to the key may have won.
    const isPending = pending?.json.equals(json);
    const inPlace = spare && json === payload ? withVersionInPlace(spare, json, resourceVersion) : undefined;
    const entry = new CachedEntry(path, resourceVersion, inPlace ?? json, inPlace !== undefined);
    if (pending && isPending) {
      entry.encodedFrom = pending.object;
      pending.entries.push(entry);
    }
    entry.needsRewrite = needsRewrite;
    return { collection: this.collection(collection), entry };
  }

  #announce(changes: readonly CachedChange[]): void {
    for (const change of changes) for (const listener of this.#listeners) listener.changed(change);
  }
}

function isData(key: string): boolean {
  return key.startsWith(OBJECTS_PREFIX) || key.startsWith(CLAIMS_PREFIX);
}

function readDeleters(events: readonly KeyValue[]): Record<string, Origin | undefined> {
  const batch = events.at(-1);
  return batch?.key === BATCH_KEY && batch.value ? JSON.parse(batch.value.toString()) : {};
}

function unknownOrigin(): Origin {
  return { time: Date.now(), writer: '', cause: '' };
}
