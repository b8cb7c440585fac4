import { expect, test } from 'vitest';
import { parseDuration } from './time.ts';

test('a duration is the sum of its parts', () => {
  expect(['0', '500ms', '1.5s', '1h30m'].map(parseDuration)).toEqual([0, 500, 1500, 5_400_000]);
});

test.for(['', '5', '1d', '5s ', 's'])('%j is no duration', (text) => {
  expect(() => parseDuration(text)).toThrow('is not a duration');
});
