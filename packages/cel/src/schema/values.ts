// A custom resource's JSON, as its schema says that rules should see it.
import { equalJson, isPlainObject, stringifyJson } from '@coracle/api';
import { readLooseDuration } from '../kubernetes/string-formats.ts';
import { attempt, Failure, fail } from '../limits/budget.ts';
import { exert } from '../limits/effort.ts';
import { equalIfPresent, markUnordered } from '../values/comparison.ts';
import { fromJson, JsonMap } from '../values/json.ts';
import { readTimestamp } from '../values/time.ts';
import { asKey, Instance, type Mapping, type Value } from '../values/values.ts';
import { escapeName, unescapeName } from './names.ts';
import { itemsOf, valuesOf } from './parts.ts';
import { propertyOf, type Schema } from './shapes.ts';

/** Throws a `Failure` if the JSON does not fit, as that of an object stored under an earlier schema may not. */
export function fromSchema(json: unknown, schema: Schema): Value {
  if (json === null) return schema.nullable ? null : fail('invalid data, got null for schema with nullable=false');
  const isInteger = typeof json === 'bigint' || Number.isSafeInteger(json);
  if (schema['x-kubernetes-int-or-string']) {
    return isInteger || typeof json === 'string'
      ? fromJson(json)
      : fail('invalid data, expected XIntOrString value to be either a string or integer');
  }
  switch (schema.type) {
    case 'object':
      return isPlainObject(json)
        ? fromObject(json, schema)
        : fail('invalid data, expected a map for the provided schema with type=object');
    case 'array':
      return Array.isArray(json)
        ? fromList(json, schema)
        : fail('invalid data, expected an array for the provided schema with type=array');
    case 'string':
      return typeof json === 'string' ? fromString(json, schema.format) : unexpected('string', json);
    case 'number':
      return isInteger || typeof json === 'number' ? Number(json) : unexpected('float', json);
    case 'integer':
      return isInteger ? fromJson(json) : unexpected('int', json);
    case 'boolean':
      return typeof json === 'boolean' ? json : unexpected('bool', json);
    default:
      return fromJson(json);
  }
}

function unexpected(wanted: string, json: unknown): never {
  const scalars: Record<string, string> = { string: 'string', boolean: 'bool', bigint: 'int64', number: 'float64' };
  const found = scalars[typeof fromJson(json)] ?? (Array.isArray(json) ? '[]interface {}' : 'map[string]interface {}');
  return fail(`invalid data, expected ${wanted}, got ${found}`);
}

function fromString(text: string, format: string | undefined): Value {
  const invalid = (what: string) => fail(`Invalid ${what} ${text.slice(0, 1024)}`);
  if (format) exert(text.length / 10);
  if (format === 'duration') return readLooseDuration(text) ?? invalid('duration');
  if (format === 'date') return readTimestamp(`${text}T00:00:00Z`) ?? invalid('date formatted string');
  if (format === 'date-time')
    return readTimestamp(text) ?? readTimestamp(`${text}Z`) ?? invalid('date-time formatted string');
  if (format !== 'byte') return text;
  // Kubernetes validates with the standard alphabet, but decodes with the one for URLs.
  return /[+/]/.test(text) ? invalid('byte formatted string') : Buffer.from(text, 'base64url');
}

function fromList(json: unknown[], schema: Schema): Value {
  const { 'x-kubernetes-list-type': listType, 'x-kubernetes-list-map-keys': keys = [] } = schema;
  const items = fromItems(json, itemsOf(schema) ?? {});
  if (listType === 'set') return markUnordered(items, identityOf);
  if (listType !== 'map') return items;
  return markUnordered(items, (item) =>
    item instanceof JsonMap ? textOf(keys.map((key) => item.json[key] ?? null)) : item,
  );
}

/** An item that does not fit fails only the expression that reads it. */
function fromItems(json: unknown[], schema: Schema): Value[] {
  exert(json.length);
  const items: Value[] = [];
  for (const [index, item] of json.entries()) {
    const value = attempt(() => fromSchema(item, schema));
    if (value instanceof Failure) {
      exert(100);
      Object.defineProperty(items, index, { enumerable: true, get: () => fromSchema(item, schema) });
    } else items.push(value);
  }
  return items;
}

function textOf(json: unknown): string {
  const text = stringifyJson(json);
  exert(text.length / 10);
  return text;
}

function identityOf(item: Value): unknown {
  if (item instanceof JsonMap) return textOf(Object.entries(item.json).sort(([a], [b]) => (a < b ? -1 : 1)));
  if (item instanceof Uint8Array) return Buffer.from(item).toString('hex');
  if (Array.isArray(item)) return textOf(item.map((part) => String(identityOf(part))));
  const key = asKey(item);
  return key instanceof Instance ? key.identity : key;
}

function fromObject(json: Record<string, unknown>, schema: Schema): Value {
  const values = valuesOf(schema);
  return values ? new JsonMap(json, (value) => fromSchema(value, values)) : new SchemaObject(json, schema);
}

/** It shows only the fields that the schema names, and takes one that is null for absent. */
class SchemaObject extends JsonMap {
  readonly #schema: Schema;

  constructor(json: Record<string, unknown>, schema: Schema) {
    super(json, (value, name) => {
      const property = propertyOf(schema, name);
      return property && value !== null ? fromSchema(value, property) : undefined;
    });
    this.#schema = schema;
  }

  override get size(): number {
    return this.jsonKeys().length;
  }

  override get(word: Value): Value | undefined {
    const name = typeof word === 'string' ? unescapeName(word) : undefined;
    return name === undefined ? undefined : this.read(name);
  }

  override keys(): string[] {
    exert(this.size);
    return this.jsonKeys()
      .filter((name) => propertyOf(this.#schema, name))
      .map(escapeName);
  }

  /** Fields that expressions cannot see count too. */
  override equals(other: Mapping): boolean {
    const isSame = (name: string) => {
      if (propertyOf(this.#schema, name)) return equalIfPresent(this.read(name), other.get(escapeName(name)));
      if (!(other instanceof JsonMap)) return false;
      exert(100);
      return !Object.hasOwn(other.json, name) || equalJson(this.json[name], other.json[name]);
    };
    return this.size === other.size && this.jsonKeys().every(isSame);
  }
}
