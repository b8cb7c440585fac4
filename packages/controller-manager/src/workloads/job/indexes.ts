export interface Interval {
  first: number;
  last: number;
}

/** A few characters can name billions of indexes. No Job lives to finish this many. */
const MAX_INDEXES = 2_000_000;

/**
 * Reads a list of completion indexes such as `1,3-5`. It leaves out those from `limit` up, and whatever is malformed
 * or does not come after the interval before it.
 */
export function parseIntervals(text: string | undefined, limit: number): Interval[] {
  const intervals: Interval[] = [];
  for (const part of text?.split(',') ?? []) {
    const [, from, to = from] = /^(\d+)(?:-(\d+))?$/.exec(part) ?? [];
    const first = Math.max(Number(from), (intervals.at(-1)?.last ?? -1) + 1);
    const last = Math.min(Number(to), limit - 1);
    if (first <= last) intervals.push({ first, last });
  }
  return intervals;
}

export function countIndexes(intervals: readonly Interval[]): number {
  return intervals.reduce((count, { first, last }) => count + last - first + 1, 0);
}

/** How many of `indexes` lie in the intervals. */
export function countAmong(indexes: ReadonlySet<number>, intervals: readonly Interval[]): number {
  let [count, next] = [0, 0];
  for (const index of Int32Array.from(indexes).sort()) {
    while (index > (intervals[next]?.last ?? index)) next++;
    if (index >= (intervals[next]?.first ?? Number.POSITIVE_INFINITY)) count++;
  }
  return count;
}

export function parseIndexes(text: string | undefined, limit: number): Set<number> {
  const intervals = parseIntervals(text, limit);
  if (countIndexes(intervals) > MAX_INDEXES) throw new Error(`the Job's status lists more than ${MAX_INDEXES} indexes`);
  const indexes = new Set<number>();
  for (const { first, last } of intervals) for (let index = first; index <= last; index++) indexes.add(index);
  return indexes;
}

/** Three or more in a row become an interval. */
export function formatIndexes(indexes: ReadonlySet<number>): string {
  const parts: string[] = [];
  for (const first of [...indexes].filter((index) => !indexes.has(index - 1)).sort((a, b) => a - b)) {
    let last = first;
    while (indexes.has(last + 1)) last++;
    parts.push(last === first ? `${first}` : `${first}${last === first + 1 ? ',' : '-'}${last}`);
  }
  return parts.join();
}
