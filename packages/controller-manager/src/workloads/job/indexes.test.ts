import { expect, test } from 'vitest';
import { countAmong, countIndexes, parseIndexes, parseIntervals } from './indexes.ts';

test('billions of indexes are counted without being listed', () => {
  const intervals = parseIntervals('1,5-2000000000', 2 ** 31 - 1);
  expect(countIndexes(intervals)).toBe(1_999_999_997);
  expect(countAmong(new Set([2_000_000_001, 0, 1, 4, 100, 5]), intervals)).toBe(3);
  expect(() => parseIndexes('5-2000000000', 2 ** 31 - 1)).toThrow('more than');
});

test('what is repeated, malformed or beyond the limit is left out', () => {
  expect([...parseIndexes('0-2,0-2,x,1.5,-1,2-3,7-9', 8)]).toEqual([0, 1, 2, 3, 7]);
});
