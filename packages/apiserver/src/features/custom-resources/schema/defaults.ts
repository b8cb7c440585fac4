import { cloneJson, getOwn, isPlainObject, setOwn, stringifyJson, tooLarge } from '@coracle/api';
import { itemsOf } from '@coracle/cel';
import { atOnce, isDue, MAX_STORED_BYTES, type Steps } from '@coracle/schema';
import { anywhere, perSchema, propertyOf, type Schema } from './walk.ts';

/** What an object may gain on a read, unless it is larger than this itself. A list multiplies it. */
const GROWTH_ON_READ = 64 * 1024;

/** For a write. What could never be stored is refused before any of it is made. Returns the bytes added. */
export function* applyDefaultsInSteps(value: unknown, schema: Schema): Steps<number> {
  const growth = growthOf(value, schema);
  if (growth > MAX_STORED_BYTES) {
    throw tooLarge(`the schema's defaults would add more than ${MAX_STORED_BYTES} bytes to the object`);
  }
  yield* fillIn(value, schema);
  return growth;
}

export const applyDefaults = (value: unknown, schema: Schema): number => atOnce(applyDefaultsInSteps(value, schema));

/** For a read. An object that later defaults would swell stays as it is, so that it can still be listed and deleted. */
export function applyDefaultsIfSmall(value: unknown, schema: Schema): void {
  const growth = growthOf(value, schema);
  const size = growth > 0 ? stringifyJson(value).length : 0;
  if (growth <= Math.max(GROWTH_ON_READ, size) && size + growth <= MAX_STORED_BYTES) atOnce(fillIn(value, schema));
}

/** Works from the top down, in place. A null that the schema does not allow gives way to a default. */
function* fillIn(root: unknown, rootSchema: Schema): Steps<void> {
  const unfilled: [unknown, Schema][] = [[root, rootSchema]];
  function settle(value: unknown, schema: Schema): unknown {
    const result = orDefault(value, schema);
    if (typeof result === 'object') unfilled.push([result, schema]);
    return result;
  }
  for (let next = unfilled.pop(); next; next = unfilled.pop()) {
    const [value, schema] = next;
    const items = itemsOf(schema);
    if (Array.isArray(value) && items) {
      for (let index = 0; index < value.length; index++) value[index] = settle(value[index], items);
    }
    if (!isPlainObject(value)) continue;
    const [keys, defaults] = [Object.keys(value), propertiesWithDefaults(schema)];
    for (const key of keys) {
      const property = propertyOf(schema, key);
      if (!property) continue;
      value[key] = settle(value[key], property);
      // An apply's null is left for validation to refuse, but where any type will do it would be stored.
      if (isAbsent(value[key], property) && !property.type && !property['x-kubernetes-int-or-string'])
        delete value[key];
    }
    for (const [key, property] of defaults) {
      if (!Object.hasOwn(value, key)) setOwn(value, key, settle(undefined, property));
    }
    if (isDue(1 + keys.length + defaults.length)) yield;
  }
}

/** A schema's default, with the defaults within it. */
export function defaultOf(schema: Schema): unknown {
  const value = orDefault(undefined, schema);
  atOnce(fillIn(value, schema));
  return value;
}

const orDefault = (value: unknown, schema: Schema) =>
  isAbsent(value, schema) ? cloneJson(schema.default ?? value) : value;

const isAbsent = (value: unknown, schema: Schema) => value === undefined || (value === null && !schema.nullable);

const hasDefaults = anywhere((schema) => schema.default != null);

const propertiesWithDefaults = perSchema((schema) =>
  Object.entries(schema.properties ?? {}).filter(([, property]) => property.default != null),
);

/** The characters of JSON that `fillIn` would add. It takes one pass over the value, however large the answer is. */
function growthOf(value: unknown, schema: Schema): number {
  if (isAbsent(value, schema)) return sizeOfDefault(schema);
  if (typeof value !== 'object' || !hasDefaults(schema)) return 0;
  const items = itemsOf(schema);
  if (Array.isArray(value)) return items ? value.reduce((sum, item) => sum + growthOf(item, items), 0) : 0;
  if (!isPlainObject(value)) return 0;
  let growth = sizeOfAllDefaults(schema);
  for (const key of Object.keys(value)) {
    const property = propertyOf(schema, key);
    if (property) growth += growthOf(value[key], property);
    if (property && property === getOwn(schema.properties, key)) growth -= sizeOfField(key, property);
  }
  return growth;
}

/** With the defaults within it. Those can multiply at each level, so the count stops where sums are still exact. */
export const sizeOfDefault: (schema: Schema) => number = perSchema((schema) => {
  if (schema.default == null) return 0;
  return Math.min(stringifyJson(schema.default).length + growthOf(schema.default, schema), 2 * MAX_STORED_BYTES);
});

function sizeOfField(key: string, property: Schema): number {
  return property.default == null ? 0 : key.length + '"":'.length + sizeOfDefault(property);
}

const sizeOfAllDefaults = perSchema((schema) =>
  propertiesWithDefaults(schema).reduce((sum, [key, property]) => sum + sizeOfField(key, property), 0),
);
