import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cloneJson, equalJson, parseJson, stringifyJson } from './json.ts';

test('every 64-bit integer survives a round trip, whatever stands beside it', () => {
  const integers = fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n });
  const property = fc.property(integers, fc.string(), (integer, noise) => {
    const text = `{"a":${JSON.stringify(`${noise}:${integer}\\`)},"b":[${integer},1.5]}`;
    expect(stringifyJson(parseJson(text))).toBe(text);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('only an integer that a number would round becomes a bigint', () => {
  expect(parseJson('[9007199254740991, 9007199254740993, 1234567890123456.5, 1e30, "9007199254740993"]')).toEqual([
    9007199254740991,
    9007199254740993n,
    1234567890123456.5,
    1e30,
    '9007199254740993',
  ]);
});

test.for(['N', '[N]', '[ N\n, 1]', '{"a": N }'])('a large integer is found in %j', (shape) => {
  expect(stringifyJson(parseJson(shape.replace('N', '-9007199254740993')))).toContain('-9007199254740993');
});

test('__proto__ is a key like any other', () => {
  const text = '{"__proto__":{"admin":true},"n":9007199254740993}';
  const copy = cloneJson(parseJson(text));
  expect(copy.admin).toBeUndefined();
  expect(stringifyJson(copy)).toBe(text);
});

test('equality ignores key order and undefined fields, and nothing else', () => {
  expect(equalJson({ a: 1, b: [{ c: undefined }] }, { b: [{}], a: 1 })).toBe(true);
  expect(equalJson({}, { constructor: 1 })).toBe(false);
  expect(equalJson({ a: null }, {})).toBe(false);
  expect(equalJson([1, 2], [2, 1])).toBe(false);
});
