import { keyOf, type Row, STATES } from '../protocol.ts';

export const kindOf = (subject: string): string => subject.slice(0, subject.indexOf('/'));
export const nameOf = (subject: string): string => subject.slice(subject.indexOf('/') + 1);

const { compare } = new Intl.Collator('en', { numeric: true });

/** Stuck things first. A Service stays beside the workload of its name. */
export function sortRows(rows: Iterable<Row>): Row[] {
  return [...rows]
    .map((row) => ({ row, rank: STATES.indexOf(row.state), name: nameOf(row.subject) }))
    .sort(
      (a, b) =>
        a.rank - b.rank ||
        compareUnlessSame(a.row.namespace, b.row.namespace) ||
        compareUnlessSame(a.name, b.name) ||
        compare(a.row.subject, b.row.subject),
    )
    .map(({ row }) => row);
}

const compareUnlessSame = (a: string, b: string) => (a === b ? 0 : compare(a, b));

/** Each word of `q` must occur somewhere in the row. */
export function filterRows(rows: readonly Row[], filter: { q: string; kind: string; namespace: string }): Row[] {
  const words = filter.q.toLowerCase().split(/\s+/).filter(Boolean);
  const hasWords = ({ subject, namespace, step, reason, message, labels, cause }: Row) => {
    const text = [subject, namespace, step, reason, message, labels, cause?.summary].join(' ').toLowerCase();
    return words.every((word) => text.includes(word));
  };
  return rows.filter(
    (row) =>
      (!filter.namespace || row.namespace === filter.namespace || row.subject === `namespace/${filter.namespace}`) &&
      (!filter.kind || kindOf(row.subject) === filter.kind) &&
      (words.length === 0 || hasWords(row)),
  );
}

/** The rows of `shown` in their places, with what `latest` says of them. One that has left the list says so. */
export function inSameOrder(shown: readonly Row[], latest: readonly Row[]): (Row & { isGone?: boolean })[] {
  const byKey = new Map(latest.map((row) => [keyOf(row), row]));
  return shown.map((row) => byKey.get(keyOf(row)) ?? { ...row, isGone: true });
}

/** By how many places the list must scroll for the reader's row, the first from `top` on that is still there, to stay put. */
export function shiftOf(before: readonly Row[], after: readonly Row[], top: number): number {
  const places = new Map(after.map((row, index) => [`${row.state} ${keyOf(row)}`, index]));
  for (const [offset, row] of before.slice(top).entries()) {
    const place = places.get(`${row.state} ${keyOf(row)}`);
    if (place !== undefined) return place - (top + offset);
  }
  return 0;
}
