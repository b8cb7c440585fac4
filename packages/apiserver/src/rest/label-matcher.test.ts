import { matchesSelector, parseSelector } from '@coracle/api';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { labelMatcher } from './label-matcher.ts';

test('a folded selector matches what its requirements match one by one, however many there are', () => {
  const [key, value] = [fc.constantFrom('a', 'constructor'), fc.constantFrom('1', '2', '3')];
  const requirement = fc
    .tuple(key, value, value)
    .chain(([k, v, w]) => fc.constantFrom(k, `!${k}`, `${k}!=${v}`, `${k} in (${v},${w})`, `${k}>${v}`, `${k}<${v}`));
  const padding = fc.constantFrom(0, 40).map((length) => Array.from({ length }, (_, index) => `!other${index}`));
  const labelSets = fc.dictionary(key, fc.oneof(value, fc.constant('x')));
  const property = fc.property(fc.array(requirement, { maxLength: 3 }), padding, labelSets, (some, more, labels) => {
    const selector = parseSelector([...some, ...more].join());
    expect(labelMatcher(selector.matchExpressions ?? [])(labels)).toBe(matchesSelector(selector, labels));
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
