import type { CachedEntry } from './entry.ts';
import { type CachedChange, History } from './history.ts';
import type { Origin } from './store.ts';

export interface Range {
  readonly namespace?: string | undefined;
  /** Start after this path. */
  readonly after?: string | undefined;
}

/** The objects of one kind, sorted by path, and how they came to be. */
export class Collection {
  readonly name: string;
  #entries: CachedEntry[] = [];
  #history: History;

  constructor(name: string, horizon: number) {
    this.name = name;
    this.#history = new History(horizon);
  }

  get history(): History {
    return this.#history;
  }

  get(path: string): CachedEntry | undefined {
    const entry = this.#entries[this.#position(path)];
    return entry?.path === path ? entry : undefined;
  }

  list(range: Range = {}): CachedEntry[] {
    const [start, end] = boundsOf(range);
    return this.#entries.slice(this.#position(start), this.#position(end));
  }

  count(range: Range = {}): number {
    const [start, end] = boundsOf(range);
    return this.#position(end) - this.#position(start);
  }

  /** The objects as they were at an earlier version, or undefined if that is too long ago. */
  listAt(resourceVersion: number, range: Range): CachedEntry[] | undefined {
    const changes = this.#history.after(resourceVersion);
    if (!changes) return undefined;
    const [start, end] = boundsOf(range);
    const earlier = new Map<string, CachedEntry | undefined>();
    for (const { entry, previous } of changes) {
      if (entry.path >= start && entry.path < end && !earlier.has(entry.path)) earlier.set(entry.path, previous);
    }
    if (earlier.size === 0) return this.list(range);
    return this.list(range)
      .filter((entry) => entry.resourceVersion <= resourceVersion)
      .concat([...earlier.values()].filter((entry) => entry !== undefined))
      .sort(byPath);
  }

  put(entry: CachedEntry, origin: Origin): CachedChange {
    const position = this.#position(entry.path);
    const found = this.#entries[position];
    const previous = found?.path === entry.path ? found : undefined;
    if (previous) this.#entries[position] = entry;
    else this.#entries.splice(position, 0, entry);
    return this.#record({ type: previous ? 'MODIFIED' : 'ADDED', collection: this.name, entry, previous, origin });
  }

  remove(path: string, resourceVersion: number, origin: Origin): CachedChange | undefined {
    const position = this.#position(path);
    const previous = this.#entries[position];
    if (previous?.path !== path) return undefined;
    this.#entries.splice(position, 1);
    const entry = previous.at(resourceVersion);
    return this.#record({ type: 'DELETED', collection: this.name, entry, previous, origin });
  }

  /** Swaps in a fresh load and forgets the history. Returns the changes that the swap amounts to. */
  replace(entries: CachedEntry[], resourceVersion: number, origin: Origin): CachedChange[] {
    const before = new Map(this.#entries.map((entry) => [entry.path, entry]));
    const changes: CachedChange[] = [];
    const collection = this.name;
    for (const entry of entries) {
      const previous = before.get(entry.path);
      before.delete(entry.path);
      if (previous?.resourceVersion === entry.resourceVersion) continue;
      changes.push({ type: previous ? 'MODIFIED' : 'ADDED', collection, entry, previous, origin });
    }
    for (const previous of before.values()) {
      changes.push({ type: 'DELETED', collection, entry: previous.at(resourceVersion), previous, origin });
    }
    this.#entries = entries.sort(byPath);
    this.#history = new History(resourceVersion);
    return changes;
  }

  #record(change: CachedChange): CachedChange {
    this.#history.add(change);
    return change;
  }

  /** The index of the first entry whose path is not less than `path`. */
  #position(path: string): number {
    let low = 0;
    let high = this.#entries.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.#entries[middle]?.path ?? '') < path) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

export function byPath(a: CachedEntry, b: CachedEntry): number {
  return a.path < b.path ? -1 : 1;
}

/** The first path inside the range and the first beyond it. `0` is the character that follows `/`. */
function boundsOf({ namespace, after }: Range): [string, string] {
  const [start, end] = namespace ? [`${namespace}/`, `${namespace}0`] : ['', '\uffff'];
  return [after !== undefined && after >= start ? `${after}\0` : start, end];
}
