import fc from 'fast-check';
import { expect, test } from 'vitest';
import { equalJson } from '../json/json.ts';
import { yamlForms } from './forms.fixture.ts';
import { readYaml, writeYaml } from './index.ts';

const read = (text: string, options = {}) => [...readYaml(text, options)].map(({ value }) => value);

test.for(yamlForms)('%j is read as kubectl reads it', ([text, value]) => {
  expect(read(`k: ${text}\n`)).toEqual([{ k: value }]);
});

test('documents come with their lines, and empty ones are left out', () => {
  const text = '\ufeff%YAML 1.1\r\n---\r\na: 1\r\n...\n---# none\n--- {b: 2}\n---\n# c\n\nc: 3\n---';
  const documents = [...readYaml(text)].map(({ value, line }) => [value, line]);
  expect(documents).toEqual([
    [{ a: 1 }, 3],
    [{ b: 2 }, 6],
    [{ c: 3 }, 10],
  ]);
});

test('a block scalar gains no line break that the text lacks', () => {
  expect(read('k: |\n  a')).toEqual([{ k: 'a' }]);
  expect(read('k: |\n  a\n # b')).toEqual([{ k: 'a\n' }]);
});

test('keys that are set twice are reported, merged ones too', () => {
  const [document] = readYaml('a: 1\n"a": 2\n<<: {b: 1}\nb: 2');
  expect(document?.duplicates).toEqual(['line 2: key "a" already set in map', 'line 4: key "b" already set in map']);
});

test('strict reading refuses a repeated key and an unknown tag, but lets a merged key be set again', () => {
  expect(() => read('a: 1\na: 2', { strict: true })).toThrow('line 2: a key is written twice');
  expect(() => read('a: !env A', { strict: true })).toThrow('line 1: unknown tag');
  expect(read('<<: {a: 1}\na: !!str 2', { strict: true })).toEqual([{ a: '2' }]);
});

test.for([
  ['.inf', 'no such number'],
  ['!!int secret', 'not of the type'],
  ['!!binary secret', 'not of the type'],
  ['!secret!a b', 'undeclared tag handle'],
  ['*secret', 'no anchor'],
  ['&a {b: *a}', 'inside its own anchor'],
  ['&a:secret b', 'name of an anchor'],
  ['{~: 1}', 'a key must be'],
  ['{[a]: 1}', 'a key must be'],
  ['{<<: a}', 'takes a map'],
  ['[?a]', 'starts with ?'],
  ['a\u2028b', 'line separator'],
  ['1 # a\u2028b: 2', 'line separator'],
  ['"\\uFDD0"', 'not characters'],
  ['"secret', 'unexpected end'],
  ['['.repeat(100_000), 'levels deep'],
  [`[&a ${'['.repeat(200)}${']'.repeat(200)}, ${'['.repeat(200)}*a${']'.repeat(200)}]`, 'levels deep'],
  [`[&a ${'a'.repeat(1_000_000)}, ${'*a,'.repeat(1000)}]`, '100 times as large'],
])('a fault is named with its line, and not quoted (%#)', ([text, reason]) => {
  const reading = () => read(`a: 1\n---\nk: ${text}\n`);
  expect(reading).toThrow(expect.objectContaining({ line: 3, reason: expect.stringContaining(reason) }));
  expect(reading).not.toThrow('secret');
});

test('a no-break space after a key is refused with advice', () => {
  expect(() => read('a:\u00a01\nb: 2')).toThrow(/^line 2: .* a colon and a space$/);
});

test('maps that are merged into each other count each time', () => {
  const keys = Array.from({ length: 100 }, (_, index) => `k${index}: 0`);
  const text = `${'{<<: '.repeat(100)}{${keys}}${'}'.repeat(100)}`;
  expect(() => read(text, { maxNodes: 5000 })).toThrow('more than 5000 keys and values');
});

test('what is written is read back the same', () => {
  const tricky = ['y', '0644', '1_0', '0o7', '1e3', '<<', '', '~', 'a\n', 'a\u2028 ', "\\'", 2n ** 63n - 1n, 1e21];
  const deep = Array.from({ length: 40 }).reduce((inner) => ({ a: [inner, '-', 'b:', '?c', 'd\ne'] }), 1);
  for (const value of [tricky, deep, { y: 1, '<<': 2, '1.10': 3 }]) expect(read(writeYaml(value))).toEqual([value]);
  const survives = (k: unknown) => equalJson(read(writeYaml({ k })), [{ k }]);
  const data = fc.dictionary(fc.string(), fc.array(fc.oneof(fc.string(), fc.integer(), fc.float({ min: 0, max: 9 }))));
  fc.assert(fc.property(data, survives), { seed: 1 });
});
