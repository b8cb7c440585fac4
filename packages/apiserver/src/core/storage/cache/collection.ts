import type { Origin } from '../format/store.ts';
import type { CachedEntry } from './entry.ts';
import { type CachedChange, History } from './history.ts';
import { firstNotBefore, SortedEntries } from './sorted-entries.ts';

export interface Range {
  readonly namespace?: string | undefined;
  /** Start after this path. */
  readonly after?: string | undefined;
}

/** The objects of one kind, sorted by path, and how they came to be. */
export class Collection {
  readonly name: string;
  #entries = new SortedEntries();
  #history: History;
  #oldestPaged = 0;

  constructor(name: string, horizon: number) {
    this.name = name;
    this.#history = new History(horizon);
  }

  get history(): History {
    return this.#history;
  }

  get(path: string): CachedEntry | undefined {
    return this.#entries.get(path);
  }

  list(range: Range = {}): CachedEntry[] {
    return this.#entries.between(...boundsOf(range));
  }

  count(range: Range = {}): number {
    return this.#entries.countBetween(...boundsOf(range));
  }

  /** The objects as they were at an earlier version, or undefined if that is too long ago. */
  listAt(resourceVersion: number, range: Range): CachedEntry[] | undefined {
    if (range.after !== undefined && resourceVersion < this.#oldestPaged) return undefined;
    const changes = this.#history.after(resourceVersion);
    if (!changes) return undefined;
    const [start, end] = boundsOf(range);
    const earlier = new Map<string, CachedEntry | undefined>();
    for (const { entry, previous } of changes) {
      if (entry.path >= start && entry.path < end && !earlier.has(entry.path)) earlier.set(entry.path, previous);
    }
    return earlier.size === 0 ? this.list(range) : withReplacements(this.list(range), earlier);
  }

  /**
   * Forgets the changes up to a version that has grown old. If none came after a watch's version, it can still resume.
   * A paged list that began before expires all the same, since clients count on that, as after a compaction of etcd.
   */
  expireThrough(resourceVersion: number): void {
    this.#history.forgetThrough(resourceVersion);
    this.#oldestPaged = resourceVersion;
  }

  put(entry: CachedEntry, origin: Origin): CachedChange {
    const previous = this.#entries.put(entry);
    return this.#record({ type: previous ? 'MODIFIED' : 'ADDED', collection: this.name, entry, previous, origin });
  }

  remove(path: string, resourceVersion: number, origin: Origin): CachedChange | undefined {
    const previous = this.#entries.remove(path);
    if (!previous) return undefined;
    const entry = previous.at(resourceVersion);
    return this.#record({ type: 'DELETED', collection: this.name, entry, previous, origin });
  }

  /** Swaps in a fresh load and forgets the history. Returns the changes that the swap amounts to. */
  replace(entries: CachedEntry[], resourceVersion: number, origin: Origin): CachedChange[] {
    const before = new Map(this.list().map((entry) => [entry.path, entry]));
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
    this.#entries = new SortedEntries(entries);
    this.#history = new History(resourceVersion);
    return changes;
  }

  #record(change: CachedChange): CachedChange {
    this.#history.add(change);
    return change;
  }
}

/** Sorted entries, with another one or none at each of the given paths. Every page of a long list pays for this. */
function withReplacements(entries: CachedEntry[], replacements: Map<string, CachedEntry | undefined>): CachedEntry[] {
  const pieces: CachedEntry[][] = [];
  let copied = 0;
  for (const path of [...replacements.keys()].sort()) {
    const position = firstNotBefore(path, entries.length, (index) => entries[index]);
    const replacement = replacements.get(path);
    pieces.push(entries.slice(copied, position).concat(replacement ?? []));
    copied = entries[position]?.path === path ? position + 1 : position;
  }
  const result: CachedEntry[] = [];
  // `flat` would visit every entry. The history's bound keeps the number of arguments safe.
  return result.concat(...pieces, entries.slice(copied));
}

/** The first path inside the range and the first beyond it. `0` is the character that follows `/`. */
function boundsOf({ namespace, after }: Range): [string, string] {
  const [start, end] = namespace ? [`${namespace}/`, `${namespace}0`] : ['', '\uffff'];
  return [after !== undefined && after >= start ? `${after}\0` : start, end];
}
