import { type KubeObject, parseJson } from '@coracle/api';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CachedEntry } from '../cache/entry.ts';
import { decodeValue, encodeObject } from './format.ts';

const awkwardText = fc.string({
  unit: fc.constantFrom('{', '}', '"', '\\', ',', '\n', 'é', '"metadata":{', '"resourceVersion":'),
});

test('the version and the metadata are found in the bytes, whatever text an object holds', () => {
  const property = fc.property(awkwardText, fc.dictionary(awkwardText, awkwardText), (kind, annotations) => {
    const metadata = { name: 'a', uid: 'u', creationTimestamp: 't', resourceVersion: '1', annotations };
    // An integer key comes first in a JavaScript object, wherever it is written.
    const object = { 7: { metadata: { decoy: true } }, apiVersion: 'v1', kind, metadata, large: 2n ** 62n };
    const entry = new CachedEntry('/a', 256, encodeObject(object as KubeObject)).at(123_456);
    const expected = { ...metadata, resourceVersion: '123456' };
    expect(entry.decode()).toEqual({ ...object, metadata: expected });
    expect(parseJson(entry.metadata.toString())).toEqual(expected);
  });
  fc.assert(property, { seed: 1 });
});

test.each([
  ['[2,0,0,"",""]\n{}', /format 2.*newer Coracle/],
  ['{"kind":"Pod"}', /damaged/],
  ['', /damaged/],
])('the value %j is refused', (value, message) => {
  expect(() => decodeValue('/coracle/objects/pods/a/b', Buffer.from(value))).toThrow(message);
});
