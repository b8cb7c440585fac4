import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parsePodEvent } from './shared-specs.ts';

const lineOf = (metadata: object, spec: object, status: object = { phase: 'Pending' }) =>
  JSON.stringify({ type: 'ADDED', object: { metadata, spec, status } });

test('pods of one template share what is below their specs, wherever they are bound', () => {
  const containers = [{ name: 'web' }];
  const [a, b] = ['a', 'b'].map((name) => parsePodEvent(lineOf({ name }, { containers, nodeName: name })).object);
  expect([a.spec.nodeName, b.spec.nodeName]).toEqual(['a', 'b']);
  expect(a.spec.containers).toBe(b.spec.containers);
});

test('any event is read as JSON.parse reads it, whatever its keys and strings resemble', () => {
  const text = fc.constantFrom('a', 'é', '},"spec":{', '},"status":{', ',"nodeName":"a"');
  const key = fc.constantFrom('a', 'spec', 'status', 'nodeName');
  const part = fc.dictionary(key, fc.oneof(text, fc.dictionary(key, fc.oneof(text, fc.dictionary(key, text)))));
  const property = fc.property(part, part, part, (metadata, spec, status) => {
    const line = lineOf(metadata, spec, status);
    expect(JSON.stringify(parsePodEvent(line))).toBe(line);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
  expect(() => parsePodEvent(lineOf({}, { a: 1 }).replace('1', '1,'))).toThrow(SyntaxError);
});
