import { describe, expect, test } from 'vitest';
import { unhurried } from '../shape/arbitrary.fixture.ts';
import { freeForm, type Shape, shapeOf } from '../shape/shape.ts';
import { parsePatch } from './patch.ts';

async function patch(live: object, shape: Shape, type: 'json' | 'merge', body: object) {
  const options = { fieldValidation: '', warn() {}, pace: unhurried };
  const parsed = await parsePatch(Buffer.from(JSON.stringify(body)), `application/${type}-patch+json`, shape, options);
  return parsed.type === 'classic' && parsed.applyTo(live);
}

const metadata = { name: 'a', finalizers: ['example.com/keep'] };
const gaps = { metadata, spec: { list: Array(2500).fill({ 1023: 0 }) } };
const limits = Object.fromEntries(Array.from({ length: 20_001 }, (_, index) => [`r${index}`, '1']));
const quantities = { metadata, spec: { overhead: limits } };
const keys = { metadata, spec: Object.fromEntries(Array.from({ length: 100_001 }, (_, index) => [`k${index}`, 0])) };

describe('an object that is stored beyond a limit', () => {
  test.each([
    ['gaps', gaps, freeForm],
    ['quantities', quantities, shapeOf('v1', 'Pod')],
    ['keys', keys, freeForm],
  ])('on %s can have its finalizers taken off', async (_, live, shape) => {
    const merged = await patch(live, shape, 'merge', { metadata: { finalizers: null } });
    const edited = await patch(live, shape, 'json', [{ op: 'remove', path: '/metadata/finalizers' }]);
    for (const result of [merged, edited]) expect(result).toHaveProperty('metadata', { name: 'a' });
  });

  test('cannot go further beyond it', async () => {
    await expect(patch(gaps, freeForm, 'merge', { spec: { more: { 1023: 0 } } })).rejects.toThrow('gaps');
    const more = { spec: { overhead: { more: '1' } } };
    await expect(patch(quantities, shapeOf('v1', 'Pod'), 'merge', more)).rejects.toThrow('20000 quantities');
  });
});

test('a JSON Patch cannot nest an object too deeply by moving its parts', async () => {
  const nested = (depth: number): object => (depth === 0 ? {} : { a: nested(depth - 1) });
  const move = { op: 'move', from: '/b', path: '/a'.repeat(200) };
  await expect(patch({ a: nested(200), b: nested(200) }, freeForm, 'json', [move])).rejects.toThrow('levels deep');
});
