import { badRequest, getOwn, isPlainObject } from '@coracle/api';
import { maxReported } from './json.ts';
import { formatPath, isEmpty, type JsonObject } from './json-value.ts';
import { maxStoredBytes, maxValues, tooLargeToStore, tooManyValues, valuesInGaps } from './limits.ts';
import * as scalar from './scalars.ts';
import { type CustomShape, type Field, freeForm, type Shape, type StructShape, shapeNamed } from './shape.ts';

export interface NormalizeOptions {
  /** Collects the paths of the fields that were pruned. */
  unknownFields?: string[];
  /** For an apply configuration, in which a zero or a null is an opinion and an absent field is none. */
  partial?: boolean;
}

interface Walk extends NormalizeOptions {
  path: (string | number)[];
  /** The least that the copy so far takes as JSON. */
  bytes: number;
  gaps: number;
}

/**
 * A copy of the object as a round trip through Kubernetes' Go types would leave it: unknown fields,
 * zero values and empty collections gone, plain structs filled in, quantities and times canonical,
 * and keys in one order, so that equal objects have equal bytes. A value of the wrong type is a 400.
 * Filling in makes an object grow, so this stops with a 413 once it is sure that the copy could not be stored.
 */
export function normalize<T extends object>(object: T, shape: Shape, options?: NormalizeOptions): T {
  const walk: Walk = { path: [], bytes: 0, gaps: 0, unknownFields: options?.unknownFields, partial: options?.partial };
  try {
    // The copy holds the same kind of object, in canonical form.
    return visit(object, shape, walk) as T;
  } catch (error) {
    if (!(error instanceof scalar.WrongValue)) throw error;
    throw badRequest(`${formatPath(walk.path) || 'the body'}: ${error.message}`);
  }
}

export const jsonSchemaProps = 'io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.JSONSchemaProps';
const stringList: Shape = { type: 'list', items: { type: 'string' }, listType: 'atomic', keys: [] };

function visit(value: unknown, shape: Shape, walk: Walk): unknown {
  switch (shape.type) {
    case 'string':
      return scalar.asString(value);
    case 'struct':
      return visitStruct(value, shape, walk);
    case 'list':
      return visitList(value, shape.items, walk);
    case 'map':
      return visitMap(value, shape.values, walk);
    case 'custom':
      return visitCustom(value, shape, walk);
    case 'boolean':
      return scalar.asBoolean(value);
    case 'int32':
      return scalar.asInt32(value);
    case 'int64':
      return scalar.asInt64(value);
    case 'double':
      return scalar.asDouble(value);
    case 'bytes':
      return scalar.asBytes(value);
    case 'Time':
    case 'MicroTime':
      return scalar.asTime(value, shape.type);
    case 'Quantity':
      return scalar.asQuantity(value);
    case 'IntOrString':
      return typeof value === 'string' ? value : scalar.asInt32(value);
    case 'FieldsV1':
      // Shared and not copied: a field set is never changed in place, and is often half of its object.
      return value;
    case 'RawExtension':
    case 'JSON':
      return visitCustom(value, freeForm, walk);
    case 'StringList':
      return visit(value, stringList, walk);
    case 'JSONSchemaPropsOrBool':
      return typeof value === 'boolean' ? value : visit(value, shapeNamed(jsonSchemaProps), walk);
    case 'JSONSchemaPropsOrArray':
      return (Array.isArray(value) ? visitList : visit)(value, shapeNamed(jsonSchemaProps), walk);
    case 'JSONSchemaPropsOrStringArray':
      return visit(value, Array.isArray(value) ? stringList : shapeNamed(jsonSchemaProps), walk);
  }
}

const zeroValues: Partial<Record<Shape['type'], unknown>> = {
  struct: {},
  map: {},
  list: [],
  StringList: [],
  string: '',
  bytes: '',
  boolean: false,
  int32: 0,
  int64: 0,
  double: 0,
  IntOrString: 0,
  Quantity: '0',
};

/** The path is left as it is when the visit throws, so that the error can name it. */
function visitChild(step: string | number, value: unknown, shape: Shape, walk: Walk): unknown {
  // Most values are strings, and need no path.
  if (typeof value === 'string' && shape.type === 'string') return value;
  const given = value ?? (walk.partial || isCustom(shape) ? undefined : zeroValues[shape.type]);
  if (given === undefined) return null;
  walk.path.push(step);
  const result = visit(given, shape, walk);
  walk.path.pop();
  return result ?? null;
}

/** Of a long string only the start counts. It costs little, and validation may have a better word for it. */
const countedCharacters = 32;

/** Counts a value, without what is nested in it, and its key. */
function grow(walk: Walk, key: string | undefined, value: unknown): void {
  const quoted = (text: string) => Math.min(text.length, countedCharacters) + '""'.length;
  const ownBytes = typeof value === 'string' ? quoted(value) : 1;
  walk.bytes += (key === undefined ? 0 : quoted(key) + ':'.length) + ownBytes + ','.length;
  if (walk.bytes > maxStoredBytes) throw tooLargeToStore();
}

function put(result: JsonObject, key: string, value: unknown, walk: Walk): void {
  grow(walk, key, value);
  result[key] = value;
}

/** No body passes this limit, but many patches together could. */
function sortedKeys(map: JsonObject, walk: Walk): string[] {
  const keys = Object.keys(map);
  walk.gaps += valuesInGaps(keys);
  if (walk.gaps > maxValues) throw tooManyValues();
  return keys.sort();
}

function isCustom(shape: Shape): boolean {
  return shape.type === 'custom' || (shape.type === 'list' && isCustom(shape.items));
}

function prune(key: string, { unknownFields, path }: Walk): void {
  if (unknownFields && unknownFields.length < maxReported) unknownFields.push(formatPath([...path, key]));
}

function visitStruct(value: unknown, shape: StructShape, walk: Walk): JsonObject {
  if (!isPlainObject(value)) throw scalar.wrongType(value, shape.name.slice(shape.name.lastIndexOf('.') + 1));
  const fields = walk.partial ? [] : shape.alwaysPresent.slice();
  for (const key in value) {
    const field = shape.fields.get(key);
    if (!field) prune(key, walk);
    else if (walk.partial ? value[key] !== undefined : !field.always && value[key] != null) insert(fields, field);
  }
  const result: JsonObject = {};
  for (const field of fields) {
    const child = visitChild(field.name, value[field.name], field.shape, walk);
    if (walk.partial || !isOmitted(child, field)) put(result, field.name, child, walk);
  }
  return result;
}

/** Insertion sort, because keys mostly arrive in order. */
function insert(fields: Field[], field: Field): void {
  let index = fields.length;
  for (; index > 0; index--) {
    const before = fields[index - 1];
    if (!before || before.position < field.position) break;
    fields[index] = before;
  }
  fields[index] = field;
}

function isOmitted(value: unknown, { always, plain, shape }: Field): boolean {
  if (value === null) return true;
  if (always) return false;
  if (typeof value === 'object') return (shape.type === 'list' || shape.type === 'map') && isEmpty(value);
  return !value && (plain === true || shape.type === 'bytes');
}

function visitList(value: unknown, items: Shape, walk: Walk): unknown {
  if (!Array.isArray(value)) {
    if (isCustom(items)) return visitCustom(value, freeForm, walk);
    throw scalar.wrongType(value, 'array');
  }
  return value.map((item, index) => {
    const child = visitChild(index, item, items, walk);
    grow(walk, undefined, child);
    return child;
  });
}

function visitMap(value: unknown, values: Shape, walk: Walk): JsonObject {
  if (!isPlainObject(value)) throw scalar.wrongType(value, 'map');
  const result: JsonObject = {};
  for (const key of sortedKeys(value, walk)) {
    if (value[key] !== undefined) put(result, key, visitChild(key, value[key], values, walk), walk);
  }
  return result;
}

function visitCustom(value: unknown, shape: CustomShape, walk: Walk): unknown {
  if (Array.isArray(value)) return visitList(value, shape.values === freeForm ? shape : freeForm, walk);
  if (!isPlainObject(value)) return value;
  const result: JsonObject = {};
  for (const key of sortedKeys(value, walk)) {
    const field = shape.fields.get(key);
    const childShape = field?.shape ?? shape.values;
    const child = getOwn(value, key);
    if (!childShape) prune(key, walk);
    else if (child === undefined || (child === null && field && !field.nullable && !walk.partial)) continue;
    else put(result, key, visitChild(key, child, childShape, walk), walk);
  }
  return result;
}
