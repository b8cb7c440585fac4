import { getOwn, isPlainObject, type JSONSchemaProps } from '@coracle/api';
import { checkpoint, itemsOf, valuesOf } from '@coracle/cel';
import { canonical } from './sameness.ts';

export type Schema = JSONSchemaProps;

export function propertyOf(schema: Schema, key: string): Schema | undefined {
  return getOwn(schema.properties, key) ?? valuesOf(schema);
}

/** The schema that a path of keys leads to. */
export function schemaAt(schema: Schema, keys: readonly string[]): Schema | undefined {
  return keys.reduce<Schema | undefined>((parent, key) => parent && propertyOf(parent, key), schema);
}

/** The schemas of a value's parts, each with its path in the definition. */
export function childSchemas(schema: Schema, path = ''): [Schema, string][] {
  const children: [Schema | undefined, string][] = [
    ...Object.entries(schema.properties ?? {}).map(([key, child]): [Schema, string] => [
      child,
      `${path}.properties[${key}]`,
    ]),
    [valuesOf(schema), `${path}.additionalProperties`],
    [itemsOf(schema), `${path}.items`],
  ];
  return children.filter((child): child is [Schema, string] => child[0] !== undefined);
}

/** The schemas under `allOf`, `anyOf`, `oneOf` and `not`. */
export function junctorsOf(schema: Schema, path = ''): [Schema, string][] {
  const listed = (['allOf', 'anyOf', 'oneOf'] as const).flatMap((junctor) =>
    (schema[junctor] ?? []).map((child, index): [Schema, string] => [child, `${path}.${junctor}[${index}]`]),
  );
  return schema.not ? [...listed, [schema.not, `${path}.not`]] : listed;
}

/** Remembers what is derived from each schema, for as long as the schema lives. */
export function perSchema<T>(derive: (schema: Schema) => T): (schema: Schema) => T {
  const derived = new WeakMap<Schema, { value: T }>();
  return (schema) => {
    const known = derived.get(schema);
    if (known) return known.value;
    const value = derive(schema);
    derived.set(schema, { value });
    return value;
  };
}

/** Most of a definition's schemas have none, and nothing is worth remembering of those. */
const hasParts = ({ properties, additionalProperties, items }: Schema): boolean =>
  Boolean(properties ?? additionalProperties ?? items);

/** A test of whether a schema, or any schema of its parts, passes `test`. */
export function anywhere(test: (schema: Schema) => boolean): (schema: Schema) => boolean {
  const holdsBelow: (schema: Schema) => boolean = perSchema((schema) =>
    [...Object.values(schema.properties ?? {}), valuesOf(schema), itemsOf(schema)].some((part) => part && holds(part)),
  );
  const holds = (schema: Schema) => test(schema) || (hasParts(schema) && holdsBelow(schema));
  return holds;
}

/** A value in a custom resource, beside its schema and what it was before the update. */
export interface Place {
  schema: Schema;
  path: string;
  value: unknown;
  /** Absent if the value is new, or is in a list whose items have no identity. */
  old?: unknown;
}

export function childPath(path: string, key: string): string {
  return path ? `${path}.${key}` : key;
}

/** What tells the items of a list of type `map` apart. */
export function keysOf(item: unknown, list: Schema): Record<string, unknown> {
  checkpoint();
  const keys = list['x-kubernetes-list-map-keys'] ?? [];
  return Object.fromEntries(keys.map((key) => [key, isPlainObject(item) ? getOwn(item, key) : undefined]));
}

/** The parts of a value that have a schema. `entryPath` names those of a map. */
export function* partsOf({ schema, path, value, old }: Place, entryPath = childPath): Iterable<Place> {
  if (isPlainObject(value)) {
    const pathTo = valuesOf(schema) ? entryPath : childPath;
    for (const key of Object.keys(value)) {
      const childSchema = propertyOf(schema, key);
      const before = isPlainObject(old) ? getOwn(old, key) : undefined;
      if (childSchema) yield { schema: childSchema, path: pathTo(path, key), value: value[key], old: before };
    }
  }
  const items = itemsOf(schema);
  if (!items || !Array.isArray(value)) return;
  const identify = (item: unknown) => canonical(keysOf(item, schema));
  const keyed = schema['x-kubernetes-list-type'] === 'map' && Array.isArray(old);
  const before = keyed ? new Map(old.map((item) => [identify(item), item])) : undefined;
  for (const [index, item] of value.entries()) {
    yield { schema: items, path: `${path}[${index}]`, value: item, old: before?.get(identify(item)) };
  }
}

/** The root of a schema has `apiVersion`, `kind` and `metadata`, just as an embedded resource does. */
export function asResource(root: Schema = {}): Schema {
  return { ...root, 'x-kubernetes-embedded-resource': true };
}
