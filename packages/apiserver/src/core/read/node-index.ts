import type { Cache } from '../storage/cache/cache.ts';
import type { Collection } from '../storage/cache/collection.ts';
import type { CachedEntry } from '../storage/cache/entry.ts';
import { byPath } from '../storage/cache/sorted-entries.ts';

/** Below this, looking at every object is as quick. */
const WORTH_INDEXING = 2000;
const WARMING_SLICE = 500;

const indexes = new WeakMap<Collection, Promise<NodeIndex>>();

/** Spares each of a thousand nodes a pass over every pod. Built on first use, and then kept up to date. */
export class NodeIndex {
  readonly #byNode = new Map<string, Set<CachedEntry>>();

  private constructor(cache: Cache, collection: Collection) {
    const fill = () => {
      this.#byNode.clear();
      for (const entry of collection.list()) this.#add(entry);
    };
    fill();
    cache.subscribe({
      reloaded: fill,
      changed: ({ type, collection: name, entry, previous }) => {
        if (name !== collection.name) return;
        if (previous) this.#remove(previous);
        if (type !== 'DELETED') this.#add(entry);
      },
    });
  }

  static of(cache: Cache, collection: Collection): Promise<NodeIndex> | undefined {
    if (!indexes.has(collection) && collection.count() >= WORTH_INDEXING) {
      indexes.set(
        collection,
        warm(collection).then(() => new NodeIndex(cache, collection)),
      );
    }
    return indexes.get(collection);
  }

  /** In key order. */
  entriesOn(node: string): CachedEntry[] {
    return [...(this.#byNode.get(node) ?? [])].sort(byPath);
  }

  #add(entry: CachedEntry): void {
    const node = entry.nodeName;
    if (!this.#byNode.get(node)?.add(entry)) this.#byNode.set(node, new Set([entry]));
  }

  #remove(entry: CachedEntry): void {
    const node = entry.nodeName;
    const entries = this.#byNode.get(node);
    entries?.delete(entry);
    if (entries?.size === 0) this.#byNode.delete(node);
  }
}

/** Reads the objects a slice at a time, so that building the index does not hold the event loop. */
async function warm(collection: Collection): Promise<void> {
  for (const [index, entry] of collection.list().entries()) {
    if (index % WARMING_SLICE === 0) await new Promise(setImmediate);
    void entry.nodeName;
  }
}
