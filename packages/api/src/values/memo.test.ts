import { expect, test, vi } from 'vitest';
import { BoundedMap, memoize } from './memo.ts';

test('a full map forgets its oldest entry, but not for a key that it has', () => {
  const map = new BoundedMap(2).set('a', 1).set('b', 2).set('a', 3);
  expect([...map.keys()]).toEqual(['a', 'b']);
  expect([...map.set('c', 4).keys()]).toEqual(['b', 'c']);
});

test('a short text is computed once, even to nothing, and a long one is never kept', () => {
  const compute = vi.fn((_text: string) => undefined);
  const memo = memoize(compute, 5);
  for (const text of ['short', 'short', 'longer', 'longer']) memo(text);
  expect(compute.mock.calls.flat()).toEqual(['short', 'longer', 'longer']);
});
