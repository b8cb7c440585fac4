import { stringifyJson } from '@coracle/api';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { columnsOf } from '../columns.ts';
import { applyDefaults, applyDefaultsIfSmall } from './defaults.ts';
import { structuralErrors } from './structural.ts';
import type { Schema } from './walk.ts';

const emptyItems = (length: number) => Array.from({ length }, () => ({}));
const padded: Schema = {
  type: 'array',
  items: { type: 'object', properties: { pad: { type: 'string', default: 'x'.repeat(1000) } } },
};

test('the growth that is counted beforehand is what the defaults then add, but for commas and nulls', () => {
  const value = fc.letrec((tie) => ({
    any: fc.oneof(
      { maxDepth: 3 },
      fc.constant(1),
      fc.array(tie('any'), { maxLength: 2 }),
      fc.dictionary(fc.constantFrom('a', 'b'), tie('any')),
    ),
  })).any;
  const { schema } = fc.letrec<{ schema: Schema }>((tie) => ({
    schema: fc.oneof(
      { maxDepth: 3 },
      fc.record({ default: value }, { requiredKeys: [] }),
      fc.record(
        { default: value, items: tie('schema'), properties: fc.dictionary(fc.constantFrom('a', 'b'), tie('schema')) },
        { requiredKeys: [] },
      ),
    ),
  }));
  const lengthOf = (each: unknown) => stringifyJson(each).length;
  const property = fc.property(value, schema, (given, of) => {
    const holder = JSON.parse(stringifyJson({ given }));
    const growth = applyDefaults(holder, { properties: { given: of } });
    const commas = stringifyJson(holder).split(',').length;
    expect(lengthOf(holder) - lengthOf({ given })).toBeGreaterThanOrEqual(growth);
    expect(lengthOf(holder) - lengthOf({ given })).toBeLessThanOrEqual(growth + commas);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('an object that its defaults would make too large to store is refused untouched', () => {
  const items = emptyItems(2000);
  expect(() => applyDefaults(items, padded)).toThrow(expect.objectContaining({ code: 413 }));
  expect(items).toEqual(emptyItems(2000));
});

test('on a read, such an object stays as it is, and others get their defaults', () => {
  const [few, many] = [emptyItems(50), emptyItems(100)];
  for (const items of [few, many]) applyDefaultsIfSmall(items, padded);
  expect(few[49]).toHaveProperty('pad');
  expect(many).toEqual(emptyItems(100));
});

test('a definition whose defaults double at each level is refused', () => {
  let x: Schema = { type: 'array', items: { type: 'string' }, default: ['x'.repeat(100_000)] };
  for (let level = 0; level < 100; level++) {
    x = { type: 'array', items: { type: 'object', properties: { x } }, default: [{}, {}] };
  }
  const errors = [...structuralErrors({ type: 'object', properties: { x } }, '')];
  expect(errors).toMatchObject([{ message: expect.stringContaining('with the defaults within it') }]);
});

test('a printer column that would search or show too much stays empty, and its neighbours do not', () => {
  const additionalPrinterColumns = ['..absent', '.items', '.text', '.size'].map((jsonPath) => ({
    name: jsonPath,
    type: 'string',
    jsonPath,
  }));
  const [, ...columns] = columnsOf({ name: 'v1', served: true, storage: true, additionalPrinterColumns });
  const object = {
    apiVersion: 'v1',
    kind: 'Widget',
    metadata: {},
    items: [...emptyItems(100_000), { absent: 1 }],
    text: 'x'.repeat(1_000_000),
    size: 3,
  };
  expect(columns.map((column) => column.cell(object, 0))).toEqual([null, null, null, '3']);
});
