import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatSelector, matchesSelector, parseSelector } from './label-selector.ts';

const labels = { app: 'web', tier: '', size: '7', 'example.com/team': 'a' };

test.for([
  ['', true],
  ['app=web', true],
  ['app == web , example.com/team', true],
  ['app!=web', false],
  ['absent!=web', true],
  ['tier=', true],
  ['tier in ()', true],
  ['app in (db, web)', true],
  ['app notin (db,web)', false],
  ['!app', false],
  ['constructor', false],
  ['size>6,size<8', true],
  ['app>1', false],
])('%j matching is %s', ([text, expected]) => {
  expect(matchesSelector(parseSelector(text), labels)).toBe(expected);
});

test.for(['app=web,', '=web', 'app in web', 'app in (a', 'a b', '!a=b', 'a>b', 'a=-', '/a', 'a=b=c'])(
  '%j is a bad request',
  (text) => {
    expect(() => parseSelector(text)).toThrow(expect.objectContaining({ code: 400 }));
  },
);

test('a missing selector matches nothing and an empty one everything', () => {
  expect([matchesSelector(undefined, labels), matchesSelector({}, undefined)]).toEqual([false, true]);
});

test('a selector means the same once written and read back', () => {
  const word = fc.constantFrom('a', 'b', 'in', 'notin', 'x.y');
  const pairs = fc.dictionary(word, word);
  const requirement = fc.record({
    key: word,
    operator: fc.constantFrom('In', 'NotIn', 'Exists', 'DoesNotExist'),
    values: fc.array(word, { minLength: 1 }),
  });
  const selectors = fc.record({
    matchLabels: fc.dictionary(word, word, { maxKeys: 1 }),
    matchExpressions: fc.array(requirement, { maxLength: 2 }),
  });
  const property = fc.property(selectors, pairs, (selector, sample) => {
    expect(matchesSelector(parseSelector(formatSelector(selector)), sample)).toBe(matchesSelector(selector, sample));
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
