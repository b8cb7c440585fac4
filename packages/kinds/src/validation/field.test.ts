import { expect, test } from 'vitest';
import { validating } from './field.ts';
import { dnsLabel } from './formats.ts';

const validate = validating<{ names: string[] }>((root) => {
  for (const name of root.at('names').items()) name.is(dnsLabel);
});
const faultsOf = (names: string[], old?: string[]) =>
  validate({ names }, old && { names: old }).map(({ field }) => field);

test('an update may keep a fault that the stored object has, but not change or add one', () => {
  expect(faultsOf(['Bad'])).toEqual(['names[0]']);
  expect(faultsOf(['Bad', 'good'], ['Bad'])).toEqual([]);
  expect(faultsOf(['Worse'], ['Bad'])).toEqual(['names[0]']);
  expect(faultsOf(['Bad', 'Bad'], ['Bad'])).toEqual(['names[1]']);
});

test('old faults cannot crowd a new one out of the report', () => {
  const many = Array.from({ length: 300 }, () => 'Bad');
  expect(faultsOf([...many, 'New'], many)).not.toEqual([]);
});
