// What a custom resource's schema means to CEL: the type of `self`, and how large each part of it can be.
import { getOwn, type JSONSchemaProps } from '@coracle/api';
import type { SizeLimits } from '../compiler/estimate.ts';
import { INDICES, ITEMS, KEYS, VALUES } from '../compiler/trail.ts';
import { exert } from '../limits/effort.ts';
import { RESERVED_WORDS } from '../syntax/parser.ts';
import {
  BOOL,
  BYTES,
  DOUBLE,
  DURATION,
  DYN,
  INT,
  LIST,
  MAP,
  objectType,
  STRING,
  TIMESTAMP,
  type Type,
} from '../values/types.ts';
import { unescapeName } from './names.ts';
import { itemsOf, valuesOf } from './parts.ts';

export type Schema = JSONSchemaProps;

const MAX_REQUEST_BYTES = 3 * 1024 * 1024;
/** Within a pair of quotes or brackets. */
const MAX_CONTENT_BYTES = MAX_REQUEST_BYTES - 2;
/** A quoted key, a colon and a comma. */
const ENTRY_BYTES = 6;

const SCALARS: Readonly<Record<string, Type>> = { boolean: BOOL, integer: INT, number: DOUBLE };

/** Strings that are something else to CEL, and the fewest and most bytes that their JSON takes. */
const FORMATS: Readonly<Record<string, { type: Type; least: number; most?: number }>> = {
  byte: { type: BYTES, least: 2 },
  duration: { type: DURATION, least: 3, most: 32 },
  date: { type: TIMESTAMP, least: 12, most: 12 },
  'date-time': { type: TIMESTAMP, least: 21, most: 32 },
};

const TEXT: Schema = { type: 'string' };
const METADATA: Schema = { type: 'object', properties: { name: TEXT, generateName: TEXT } };

const formatOf = ({ type, format = '' }: Schema) => (type === 'string' ? getOwn(FORMATS, format) : undefined);

/** A resource has `apiVersion`, `kind` and a name, whether or not its schema says so. Limits on those hold only if it lists them all. */
export function propertyOf(schema: Schema, name: string): Schema | undefined {
  const { properties, 'x-kubernetes-embedded-resource': isResource } = schema;
  if (!isResource || !['apiVersion', 'kind', 'metadata'].includes(name)) return getOwn(properties, name);
  const { apiVersion, kind, metadata } = properties ?? {};
  const listsAll = apiVersion && kind && metadata?.properties?.name && metadata.properties.generateName;
  return listsAll ? getOwn(properties, name) : name === 'metadata' ? METADATA : TEXT;
}

/** A value with no type is hidden from expressions, and so is a list or map of such. */
export function isVisible(schema: Schema): boolean {
  const parts = itemsOf(schema) ?? valuesOf(schema);
  return Boolean(schema['x-kubernetes-int-or-string'] || (parts ? isVisible(parts) : schema.type));
}

function fieldOf(schema: Schema, word: string): Schema | undefined {
  const name = unescapeName(word);
  const property = name === undefined ? undefined : propertyOf(schema, name);
  return property && isVisible(property) ? property : undefined;
}

/** Two objects are of one type only if they are at the same place in the schema. */
export function typeOfSchema(schema: Schema, name = 'selfType'): Type {
  const [items, values] = [itemsOf(schema), valuesOf(schema)];
  if (schema['x-kubernetes-int-or-string']) return DYN;
  if (items) return LIST.of(typeOfSchema(items, `${name}.@idx`));
  if (values) return MAP.of(STRING, typeOfSchema(values, `${name}.@elem`));
  if (schema.type === 'string') return formatOf(schema)?.type ?? STRING;
  if (schema.type !== 'object') return getOwn(SCALARS, schema.type ?? '') ?? DYN;
  return objectType(name, (word) => {
    const field = fieldOf(schema, word);
    return field && typeOfSchema(field, `${name}.${word.replace(/^__(\w+)__$/, '$1')}`);
  });
}

const leastBytesOfObjects = new WeakMap<Schema, number>();

/** The shortest JSON that fits the schema. */
function leastBytes(schema: Schema): number {
  if (schema['x-kubernetes-int-or-string'] || schema.type === 'integer' || schema.type === 'number') return 1;
  if (schema.type === 'boolean') return 'true'.length;
  if (!schema.required) return formatOf(schema)?.least ?? 2;
  let bytes = leastBytesOfObjects.get(schema);
  if (bytes !== undefined) return bytes;
  bytes = '{}'.length;
  for (const name of new Set(schema.required)) {
    exert(1);
    const field = propertyOf(schema, name);
    if (field && isVisible(field) && field.default == null)
      bytes += Buffer.byteLength(`"${name}":,`) + leastBytes(field);
  }
  leastBytesOfObjects.set(schema, bytes);
  return bytes;
}

/** How many values of this schema one request can hold. */
export function mostInRequest(schema: Schema): number {
  return Math.floor(MAX_REQUEST_BYTES / (leastBytes(schema) + 1));
}

const limit = (given: number | bigint | undefined) => (given === undefined ? undefined : Math.max(Number(given), 0));

/** In items, entries or bytes. Where the schema sets no limit, only the size of a request does. */
function greatestSize(schema: Schema): number {
  const [items, values, format, maxLength] = [
    itemsOf(schema),
    valuesOf(schema),
    formatOf(schema),
    limit(schema.maxLength),
  ];
  if (items) return limit(schema.maxItems) ?? Math.floor(MAX_CONTENT_BYTES / (leastBytes(items) + 1));
  if (values) return limit(schema.maxProperties) ?? Math.floor(MAX_CONTENT_BYTES / (leastBytes(values) + ENTRY_BYTES));
  if (format) return format.most ?? maxLength ?? MAX_CONTENT_BYTES;
  if (schema.type !== 'string' && !schema['x-kubernetes-int-or-string']) return 0;
  // A character takes up to four bytes.
  if (maxLength !== undefined) return maxLength * 4;
  if (!schema.enum?.length || schema['x-kubernetes-int-or-string']) return MAX_CONTENT_BYTES;
  exert(schema.enum.length);
  return schema.enum.reduce<number>(
    (most, each) => Math.max(most, typeof each === 'string' ? Buffer.byteLength(each) : 0),
    0,
  );
}

/** Kubernetes reckons a map's keys to be empty. */
const KEY: Schema = { type: 'string', maxLength: 0 };

function stepInto(schema: Schema, step: string): Schema | undefined {
  if (step === ITEMS || step === VALUES) return itemsOf(schema) ?? valuesOf(schema);
  if (step === KEYS || step === INDICES) return step === KEYS && valuesOf(schema) ? KEY : undefined;
  // A reserved word is known here only by its escape.
  return RESERVED_WORDS.has(step) ? undefined : fieldOf(schema, step);
}

export function sizeLimitsOf(root: Schema): SizeLimits {
  return (steps) => {
    const schema = steps.reduce<Schema | undefined>((parent, step) => parent && stepInto(parent, step), root);
    return schema && greatestSize(schema);
  };
}
