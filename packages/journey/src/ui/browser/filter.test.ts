import { expect, test } from 'vitest';
import { filterRows, inSameOrder, shiftOf, sortRows } from './filter.ts';

const row = (name, state = 'healthy', more = {}) => ({ subject: `pod/${name}`, namespace: 'shop', state, ...more });
const names = (rows) => rows.map(({ subject }) => subject.slice('pod/'.length));

test('stuck rows come first, and numbers count as numbers', () => {
  const rows = [row('a-10'), row('y', 'waiting'), row('a-9'), row('z', 'stuck')];
  expect(names(sortRows(rows))).toEqual(['z', 'y', 'a-9', 'a-10']);
});

test('each word of a search must occur, in the name, the labels or the verdict', () => {
  const rows = [
    row('a', 'stuck', { reason: 'OOMKilled', labels: 'tier=db' }),
    row('b', 'stuck', { labels: 'tier=db' }),
  ];
  expect(names(filterRows(rows, { q: ' oomkilled tier=db', kind: 'pod', namespace: '' }))).toEqual(['a']);
});

test('under the pointer, rows change but keep their places', () => {
  expect(inSameOrder([row('a'), row('b')], [row('b', 'stuck'), row('new')])).toEqual([
    { ...row('a'), isGone: true },
    row('b', 'stuck'),
  ]);
});

test("the list scrolls with the reader's rows, and does not follow one that leaves for the top", () => {
  const before = [row('a'), row('b'), row('c'), row('d')];
  expect(shiftOf(before, [row('new', 'stuck'), ...before], 2)).toBe(1);
  expect(shiftOf(before, [row('c', 'stuck'), row('a'), row('b'), row('d')], 2)).toBe(0);
});
