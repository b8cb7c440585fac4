// How much a schema lets an object hold. Where it sets no limit, only the size of a request does.
import type { Extent } from '@coracle/cel';
import { itemsOf, perSchema, propertyOf, type Schema, valuesOf } from './walk.ts';

const MAX_REQUEST_BYTES = 3 * 1024 * 1024;
/** A quoted key of one character, a colon and a comma, with some to spare. */
const ENTRY_BYTES = 6;

/** The shortest JSON that fits. Overstating it is safe, since fewer values then fit in a request. */
const leastBytes: (schema: Schema) => number = perSchema((schema) => {
  if (schema.type === 'boolean') return 'true'.length;
  if (schema.type === 'integer' || schema.type === 'number' || !schema.type) return 1;
  if (schema.type === 'string' && /^(date|duration)/.test(schema.format ?? '')) return '"2006-01-02T15:04:05Z"'.length;
  const names = new Set(schema.required);
  const required = Object.entries(schema.properties ?? {}).filter(([name]) => names.has(name));
  return required.reduce((sum, [name, field]) => sum + `"${name}":,`.length + leastBytes(field), '{}'.length);
});

function fitting(schema: Schema, overhead: number): number {
  return Math.floor((MAX_REQUEST_BYTES - 2) / (leastBytes(schema) + overhead));
}

function sizeOf(schema: Schema): number {
  const [items, values] = [itemsOf(schema), valuesOf(schema)];
  if (items) return Number(schema.maxItems ?? fitting(items, 1));
  if (values) return Number(schema.maxProperties ?? fitting(values, ENTRY_BYTES));
  if (schema.type !== 'string' || schema.enum || schema.format) return 0;
  // A character takes up to four bytes.
  return schema.maxLength === undefined ? MAX_REQUEST_BYTES - 2 : Number(schema.maxLength) * 4;
}

export const extentOf: (schema: Schema) => Extent = perSchema((schema) => {
  const items = itemsOf(schema);
  return {
    size: sizeOf(schema),
    item: items && extentOf(items),
    member(name) {
      const property = propertyOf(schema, name);
      return property && extentOf(property);
    },
  };
});

/** How often each part of a value can occur in it. Infinity if the schema does not say. */
export function repeatsOfParts(schema: Schema): number {
  if (itemsOf(schema)) return Number(schema.maxItems ?? Number.POSITIVE_INFINITY);
  return valuesOf(schema) ? Number(schema.maxProperties ?? Number.POSITIVE_INFINITY) : 1;
}

/** How often a rule on this schema can run for one object. */
export function mostRuns(schema: Schema, repeats: number): number {
  return Number.isFinite(repeats) ? repeats : fitting(schema, 1);
}
