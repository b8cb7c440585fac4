/** Reads a list of completion indexes such as `1,3-5`, leaving out those from `limit` up. */
export function parseIndexes(text: string | undefined, limit: number): Set<number> {
  const indexes = new Set<number>();
  for (const interval of text ? text.split(',') : []) {
    const [first = 0, last = first] = interval.split('-').map(Number);
    for (let index = first; index <= last && index < limit; index++) indexes.add(index);
  }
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
