import { cloneJson, getOwn, isPlainObject } from '@coracle/api';
import { itemsOf, propertyOf, type Schema } from './walk.ts';

/** Fills in defaults from the top down, in place. A null that the schema does not allow counts as absent. */
export function applyDefaults(value: unknown, schema: Schema): void {
  const items = itemsOf(schema);
  if (Array.isArray(value) && items) {
    for (const [index, item] of value.entries()) value[index] = defaulted(item, items);
  }
  if (!isPlainObject(value)) return;
  for (const key of new Set([...Object.keys(value), ...Object.keys(schema.properties ?? {})])) {
    const property = propertyOf(schema, key);
    if (!property) continue;
    const child = defaulted(getOwn(value, key), property);
    if (child === undefined || (child === null && !property.nullable)) delete value[key];
    else value[key] = child;
  }
}

export function defaulted(value: unknown, schema: Schema): unknown {
  const isAbsent = value === undefined || (value === null && !schema.nullable);
  const result = isAbsent ? cloneJson(schema.default ?? value) : value;
  applyDefaults(result, schema);
  return result;
}
