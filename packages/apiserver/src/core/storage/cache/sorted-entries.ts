import type { CachedEntry } from './entry.ts';

const PAGE_SIZE = 512;

/** Entries in the order of their paths. They are kept in pages, so that adding one never moves all the others. */
export class SortedEntries {
  /** None is empty. */
  readonly #pages: CachedEntry[][] = [];
  /** Every write looks up a dozen objects, and comparing paths is slow. */
  readonly #byPath = new Map<string, CachedEntry>();

  constructor(entries: readonly CachedEntry[] = []) {
    for (const entry of entries) this.#byPath.set(entry.path, entry);
    const sorted = entries.toSorted(byPath);
    for (let start = 0; start < sorted.length; start += PAGE_SIZE) {
      this.#pages.push(sorted.slice(start, start + PAGE_SIZE));
    }
  }

  get(path: string): CachedEntry | undefined {
    return this.#byPath.get(path);
  }

  /** Returns the entry that it replaces. */
  put(entry: CachedEntry): CachedEntry | undefined {
    const { number, page, offset } = this.#locate(entry.path);
    this.#byPath.set(entry.path, entry);
    const found = page[offset];
    if (found?.path === entry.path) {
      page[offset] = entry;
      return found;
    }
    page.splice(offset, 0, entry);
    if (this.#pages.length === 0) this.#pages.push(page);
    if (page.length >= 2 * PAGE_SIZE) this.#pages.splice(number + 1, 0, page.splice(PAGE_SIZE));
    return undefined;
  }

  remove(path: string): CachedEntry | undefined {
    const { number, page, offset } = this.#locate(path);
    if (page[offset]?.path !== path) return undefined;
    this.#byPath.delete(path);
    if (page.length === 1) this.#pages.splice(number, 1);
    return page.splice(offset, 1)[0];
  }

  /** From `start` up to but not including `end`. */
  between(start: string, end: string): CachedEntry[] {
    const entries: CachedEntry[] = [];
    if (this.#pages.length === 0) return entries;
    return entries.concat(...this.#spans(start, end).map(({ page, from, to }) => page.slice(from, to)));
  }

  countBetween(start: string, end: string): number {
    return this.#spans(start, end).reduce((sum, { from, to }) => sum + to - from, 0);
  }

  #spans(start: string, end: string) {
    if (start >= end) return [];
    const [first, last] = [this.#locate(start), this.#locate(end)];
    return this.#pages.slice(first.number, last.number + 1).map((page) => ({
      page,
      from: page === first.page ? first.offset : 0,
      to: page === last.page ? last.offset : page.length,
    }));
  }

  /** Where the path is, or would go. */
  #locate(path: string) {
    const pages = this.#pages;
    const number = firstNotBefore(path, pages.length - 1, (index) => pages[index]?.at(-1));
    const page = pages[number] ?? [];
    return { number, page, offset: firstNotBefore(path, page.length, (index) => page[index]) };
  }
}

export function byPath(a: CachedEntry, b: CachedEntry): number {
  return a.path < b.path ? -1 : 1;
}

/** A binary search below `length`, which is the answer if every entry comes before the path. */
export function firstNotBefore(path: string, length: number, at: (index: number) => CachedEntry | undefined): number {
  let low = 0;
  let high = length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((at(middle)?.path ?? '') < path) low = middle + 1;
    else high = middle;
  }
  return low;
}
