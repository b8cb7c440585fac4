import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Quantity, scaledValue } from './quantity.ts';

test.for([
  ['2000m', '2'],
  ['0.25Gi', '256Mi'],
  ['1.5', '1500m'],
  ['1.5Gi', '1536Mi'],
  ['1000000', '1M'],
  ['1.1Ki', '1126400m'],
  ['12e6', '12e6'],
  ['1E3', '1e3'],
  ['1E', '1E'],
  ['0.5Ki', '512'],
  ['-.5', '-500m'],
  ['0.0000000001', '1n'],
  ['0Gi', '0'],
  ['9Ei', '9223372036854775807'],
])('%s is written canonically as %s', ([text, canonical]) => {
  expect(Quantity.parse(text).toString()).toBe(canonical);
});

test.for(['', '.', '64MB', '1ki', '1 Gi', '1e', '1e999999999', '--1', '1'.repeat(200)])('%j is no quantity', (text) => {
  expect(Quantity.tryParse(text)).toBeUndefined();
});

test('whole and milli values round away from zero', () => {
  expect(Quantity.parse('1001u').millis).toBe(2);
  expect(Quantity.parse('-1500m').value).toBe(-2);
  expect(Quantity.parse('0.0001').roundUpToMillis().toString()).toBe('1m');
});

const quantities = fc
  .tuple(
    fc.integer({ min: -1e6, max: 1e6 }),
    fc.nat(9999),
    fc.constantFrom('', 'n', 'm', 'k', 'G', 'Ki', 'Gi', 'e4', 'e-5'),
  )
  .map(([whole, fraction, suffix]) => Quantity.parse(`${whole}.${fraction}${suffix}`));

test('the canonical form keeps the amount', () => {
  const property = fc.property(quantities, (quantity) => Quantity.parse(quantity.toString()).compare(quantity) === 0);
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

test('subtracting undoes adding, exactly', () => {
  fc.assert(
    fc.property(quantities, quantities, (a, b) => a.add(b).subtract(b).compare(a) === 0),
    { seed: 2 },
  );
});

test('a percentage is rounded the way that is asked', () => {
  expect([scaledValue('30%', 5, 'up'), scaledValue('30%', 5, 'down'), scaledValue(7, 5, 'up')]).toEqual([2, 1, 7]);
});
