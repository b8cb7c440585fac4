import { ApiError, cloneJson } from '@coracle/api';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { keys, seeded } from '../shape/arbitrary.fixture.ts';
import { atOnce } from '../shape/steps.ts';
import { applyJsonPatch } from './json-patch.ts';
import { mergePatchSteps } from './merge-patch.ts';

const applyMergePatch = (target, patch) => atOnce(mergePatchSteps(target, patch));

const document = { list: [1, 2, 3], map: { 'a/b': 2n ** 60n } };

test.each([
  [{ op: 'add', path: '/list/-', value: 4 }, { list: [1, 2, 3, 4] }],
  [{ op: 'add', path: '/list/0', value: 0 }, { list: [0, 1, 2, 3] }],
  [{ op: 'remove', path: '/list/-1' }, { list: [1, 2] }],
  [{ op: 'replace', path: '/fresh', value: null }, { fresh: null }],
  [{ op: 'move', from: '/list/0', path: '/list/2' }, { list: [2, 3, 1] }],
  [{ op: 'copy', from: '/map/a~1b', path: '/copy' }, { copy: 2n ** 60n }],
  [{ op: 'test', path: '/list', value: [1, 2, 3] }, {}],
])('%o', (operation, changes) => {
  expect(applyJsonPatch(document, [operation])).toEqual({ ...document, ...changes });
});

test.each([
  [[{ op: 'test', path: '/list/0', value: 2 }], 422],
  [[{ op: 'remove', path: '/constructor' }], 422],
  [[{ op: 'add', path: '/constructor/prototype/polluted', value: 1 }], 422],
  [[{ op: 'add', path: '/list/4', value: 1 }], 422],
  [[{ op: 'move', from: '/map', path: '/map/inner' }], 422],
  [[{ op: 'add', path: '/__proto__/polluted', value: 1 }], 400],
  [{ op: 'add' }, 400],
])('%j is refused with %i', (patch, code) => {
  expect(() => applyJsonPatch(document, patch)).toThrow(expect.objectContaining({ code }));
});

test('copies cannot double a document without end', () => {
  const patch = Array.from({ length: 64 }, () => ({ op: 'copy', from: '/list', path: '/list/-' }));
  expect(() => applyJsonPatch(document, patch)).toThrow('more than');
});

test('moves cannot shift a long list without end', () => {
  const moves = Array(10_000).fill({ op: 'move', from: '/0', path: '/1' });
  expect(applyJsonPatch(Array(2000).fill(0), moves)).toHaveLength(2000);
  expect(() => applyJsonPatch(Array(200_000).fill(0), moves)).toThrow('shifts more than');
});

const { object, value } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 3 }, fc.nat(3), fc.array(tie('value'), { maxLength: 2 }), tie('object')),
  object: fc.dictionary(keys, tie('value'), { maxKeys: 3, noNullPrototype: true }),
}));
const pointer = fc
  .array(fc.oneof(keys, fc.constantFrom('0', '1', '-')), { minLength: 1, maxLength: 3 })
  .map((steps) => steps.map((step) => `/${step.replace('~', '~0').replace('/', '~1')}`).join(''));

test('any patch applies or is refused with a 422, and never changes its input', () => {
  const op = fc.constantFrom('add', 'remove', 'replace', 'move', 'copy', 'test');
  const patches = fc.array(fc.record({ op, path: pointer, from: pointer, value }), { maxLength: 3 });
  const property = fc.property(object, patches, (original, patch) => {
    const copy = cloneJson(original);
    try {
      applyJsonPatch(original, patch);
    } catch (error) {
      expect(error).toSatisfy((each) => each instanceof ApiError && each.code === 422);
    }
    expect(original).toEqual(copy);
  });
  fc.assert(property, seeded);
});

test('a merge patch is idempotent, and its values win', () => {
  const property = fc.property(object, object, keys, (target, patch, removed) => {
    const once = applyMergePatch(target, patch);
    expect(applyMergePatch(once, patch)).toEqual(once);
    expect(once).toMatchObject(patch);
    expect(Object.keys(applyMergePatch(once, { [removed]: null }))).not.toContain(removed);
  });
  fc.assert(property, seeded);
});
