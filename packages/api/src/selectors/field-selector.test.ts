import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatFieldSelector, matchesFields, parseFieldSelector } from './field-selector.ts';

test('a field that is not set equals the empty string', () => {
  const selector = parseFieldSelector('spec.nodeName=,status.phase!=Failed');
  expect(matchesFields(selector, (field) => ({ 'status.phase': 'Pending' })[field])).toBe(true);
  expect(matchesFields(selector, () => 'node-1')).toBe(false);
});

test.for(['name', 'a=b=c', 'a=b\\x', 'a=b\\'])('%j is a bad request', (text) => {
  expect(() => parseFieldSelector(text)).toThrow(expect.objectContaining({ code: 400 }));
});

test('any value stays one value once written and read back', () => {
  const property = fc.property(fc.string({ unit: fc.constantFrom(...'a,=!\\ ') }), (value) => {
    expect(parseFieldSelector(formatFieldSelector({ name: value }))).toEqual([{ field: 'name', value, equal: true }]);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
