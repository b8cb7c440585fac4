import fc from 'fast-check';
import { expect, test } from 'vitest';
import { labelMatcher, matchesRequirement } from './label-matcher.ts';
import { matchesSelector, parseSelector } from './label-selector.ts';

test('a folded selector matches what its requirements match one by one, however many there are', () => {
  const [key, value] = [fc.constantFrom('a', 'constructor'), fc.constantFrom('1', '2', '3')];
  const requirement = fc
    .tuple(key, value, value)
    .chain(([k, v, w]) => fc.constantFrom(k, `!${k}`, `${k}!=${v}`, `${k} in (${v},${w})`, `${k}>${v}`, `${k}<${v}`));
  const padding = fc.constantFrom(0, 40).map((length) => Array.from({ length }, (_, index) => `!other${index}`));
  const labelSets = fc.dictionary(key, fc.oneof(value, fc.constant('x')));
  const property = fc.property(fc.array(requirement, { maxLength: 3 }), padding, labelSets, (some, more, labels) => {
    const { matchExpressions = [] } = parseSelector([...some, ...more].join());
    const expected = matchExpressions.every((each) => matchesRequirement(each, labels));
    expect(labelMatcher(matchExpressions)(labels)).toBe(expected);
    expect(matchesSelector({ matchExpressions }, labels)).toBe(expected);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('a long matchLabels needs every pair', () => {
  const matchLabels = Object.fromEntries(Array.from({ length: 40 }, (_, index) => [`key${index}`, 'x']));
  const samples = [matchLabels, { ...matchLabels, key7: 'y' }, { key0: 'x' }];
  expect(samples.map((labels) => matchesSelector({ matchLabels }, labels))).toEqual([true, false, false]);
});
