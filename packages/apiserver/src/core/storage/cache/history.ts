import type { Change } from '../format/store.ts';
import type { CachedEntry } from './entry.ts';

export interface CachedChange extends Change {
  readonly entry: CachedEntry;
  readonly previous: CachedEntry | undefined;
}

const MAX_CHANGES = 20_000;
/** Counts only superseded versions: the current ones are in the cache anyway. */
const MAX_BYTES = 32 * 1024 * 1024;

/** The recent changes of one collection, oldest first. Watches resume from them, and pages look back through them. */
export class History {
  #changes: (CachedChange | undefined)[] = [];
  #first = 0;
  #bytes = 0;
  #horizon: number;

  constructor(horizon: number) {
    this.#horizon = horizon;
  }

  /** The oldest version after which every change is still here. */
  get horizon(): number {
    return this.#horizon;
  }

  add(change: CachedChange): void {
    this.#changes.push(change);
    this.#bytes += weigh(change);
    this.#dropWhile(() => this.#changes.length - this.#first > MAX_CHANGES || this.#bytes > MAX_BYTES);
  }

  forgetThrough(resourceVersion: number): void {
    this.#dropWhile((oldest) => oldest.entry.resourceVersion <= resourceVersion);
  }

  /** Undefined if some of them are forgotten. */
  after(resourceVersion: number): CachedChange[] | undefined {
    if (resourceVersion < this.#horizon) return undefined;
    const last = this.#changes.findLastIndex((change) => !change || change.entry.resourceVersion <= resourceVersion);
    return this.#changes.slice(last + 1).filter((change) => change !== undefined);
  }

  #dropWhile(shouldDrop: (oldest: CachedChange) => boolean): void {
    for (let oldest = this.#changes[this.#first]; oldest && shouldDrop(oldest); oldest = this.#changes[this.#first]) {
      this.#horizon = oldest.entry.resourceVersion;
      this.#bytes -= weigh(oldest);
      this.#changes[this.#first++] = undefined;
    }
    if (this.#first * 2 > this.#changes.length) {
      this.#changes = this.#changes.slice(this.#first);
      this.#first = 0;
    }
  }
}

function weigh({ type, previous }: CachedChange): number {
  return (previous?.bytes.length ?? 0) * (type === 'DELETED' ? 2 : 1);
}
