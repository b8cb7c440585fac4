// The sets of indexes that a Job's spec and status hold, such as `0,2-4`.
export type IndexRange = [first: number, last: number];

/** The ranges in order, or what is wrong with the text. */
export function parseIndexes(text: string, completions: number): IndexRange[] | string {
  const ranges: IndexRange[] = [];
  for (const fragment of text ? text.split(',') : []) {
    const limits = fragment.split('-', 3);
    if (limits.length > 2)
      return `the fragment ${JSON.stringify(fragment)} violates the requirement that an index interval can have at most two parts separated by '-'`;
    for (const limit of limits) {
      if (!/^\+?\d+$/.test(limit)) return `cannot convert string to integer for index: ${JSON.stringify(limit)}`;
      if (Number(limit) >= completions) return `too large index: ${JSON.stringify(limit)}`;
    }
    const [first = 0, last = first] = limits.map(Number);
    const previous = ranges.at(-1)?.[1] ?? -1;
    if (limits.length > 1 && first >= last) return `non-increasing order, previous: ${first}, current: ${last}`;
    if (previous >= first) return `non-increasing order, previous: ${previous}, current: ${first}`;
    ranges.push([first, last]);
  }
  return ranges;
}

export const countIndexes = (ranges: IndexRange[]): number =>
  ranges.reduce((sum, [first, last]) => sum + last - first + 1, 0);

export function firstSharedIndex(a: IndexRange[], b: IndexRange[]): number | undefined {
  let reached = -1;
  for (const [first, last] of [...a, ...b].sort(([x], [y]) => x - y)) {
    if (first <= reached) return first;
    reached = last;
  }
  return undefined;
}
