import fc from 'fast-check';
import type { Shape } from './shape.ts';
import type { Pace } from './steps.ts';

export const seeded = { seed: 1134, numRuns: 200 };

/** The pace of a request that has the server to itself. */
export const unhurried: Pace = {
  expectLongWork() {},
  giveWay: () => undefined,
};

/** Few enough that independent values collide, and with the names that every JavaScript object inherits. */
export const keys = fc.constantFrom('a', 'b', 'c/d', 'e~f', 'constructor', 'toString');

const scalars: Partial<Record<Shape['type'], fc.Arbitrary<unknown>>> = {
  string: fc.string({ unit: 'grapheme', maxLength: 4 }),
  boolean: fc.boolean(),
  int32: fc.integer(),
  int64: fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n),
  bytes: fc.base64String({ maxLength: 8 }),
  Quantity: fc.constantFrom('100m', '1.5', '2Gi'),
  IntOrString: fc.oneof(fc.integer(), fc.string({ maxLength: 4 })),
  Time: fc.date({ min: new Date(0), max: new Date('2100'), noInvalidDate: true }).map((date) => date.toISOString()),
};

/** Values of a built-in shape, with about half of their fields set. */
export function valuesOf(shape: Shape): fc.Arbitrary<unknown> {
  if (shape.type === 'list') return fc.array(valuesOf(shape.items), { maxLength: 2 });
  if (shape.type === 'map') return fc.dictionary(keys, valuesOf(shape.values), { maxKeys: 2 });
  if (shape.type !== 'struct') return scalars[shape.type] ?? fc.constant(undefined);
  const fields = [...shape.fields.values()].filter((field) => field.proto);
  const optional = (each: Shape) => fc.option(valuesOf(each), { nil: undefined, freq: 2 });
  return fc.record(Object.fromEntries(fields.map((field) => [field.name, optional(field.shape)])));
}
