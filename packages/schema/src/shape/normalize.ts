import { badRequest, isPlainObject } from '@coracle/api';
import { clientLimits, Growth } from './growth.ts';
import { formatPath, isEmpty, type JsonObject, typeName } from './json-value.ts';
import { MAX_REPORTED } from './limits.ts';
import * as scalar from './scalars.ts';
import { type CustomShape, type FieldShape, freeForm, type Shape, type StructShape, shapeNamed } from './shape.ts';
import type { Steps } from './steps.ts';

export interface NormalizeOptions {
  /** For what a client wrote: collects the paths of the fields that were pruned. */
  unknownFields?: string[];
  /** For an apply configuration, in which a zero or a null is an opinion and an absent field is none. */
  partial?: boolean;
  /** Leaves a custom resource the nulls that its schema does not allow. Only an apply brings such, and is refused. */
  keepsNulls?: boolean;
  /** Measures the copy. By default, what a client wrote is held to the limits for clients. */
  growth?: Growth;
  /** Parts of the object that are in canonical form already. They are shared, and neither copied nor measured. */
  canonical?: ReadonlySet<unknown> | undefined;
}

interface Walk extends NormalizeOptions {
  path: (string | number)[];
  readonly growth: Growth;
  /** Once the copy has this size, what is left of each open list and map is put off. */
  pauseAt: number;
  readonly putOff: (() => void)[];
}

const BYTES_PER_STEP = 16 * 1024;

/**
 * A copy of the object as a round trip through Kubernetes' Go types would leave it: unknown fields,
 * zero values and empty collections gone, plain structs filled in, quantities and times canonical,
 * and keys in one order, so that equal objects have equal bytes. A value of the wrong type is a 400.
 * Filling in makes an object grow, so this stops with a 413 once it is sure that the copy could not be stored.
 */
export function normalize<T extends object>(object: T, shape: Shape, options?: NormalizeOptions): T {
  const walk = startWalk(options, Number.POSITIVE_INFINITY);
  // The copy holds the same kind of object, in canonical form.
  return naming(walk, () => visit(object, shape, walk)) as T;
}

/** The same, for an object that may be large. The walk runs on every write, so it is no generator itself. */
export function* normalizeInSteps<T extends object>(object: T, shape: Shape, options?: NormalizeOptions): Steps<T> {
  const walk = startWalk(options, BYTES_PER_STEP);
  const copy = naming(walk, () => visit(object, shape, walk));
  // The innermost is resumed first.
  const stack = walk.putOff.splice(0).reverse();
  for (let resume = stack.pop(); resume; resume = stack.pop()) {
    yield;
    walk.pauseAt = walk.growth.bytes + BYTES_PER_STEP;
    naming(walk, resume);
    stack.push(...walk.putOff.splice(0).reverse());
  }
  return copy as T;
}

function startWalk(
  { unknownFields, partial, keepsNulls, growth, canonical }: NormalizeOptions = {},
  pauseAt: number,
): Walk {
  growth ??= new Growth(unknownFields && clientLimits);
  return { path: [], growth, pauseAt, putOff: [], unknownFields, partial, keepsNulls, canonical };
}

function naming<T>(walk: Walk, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof scalar.WrongValue)) throw error;
    throw badRequest(`${formatPath(walk.path) || 'the body'}: ${error.message}`);
  }
}

/** The first item is never put off, so that whoever holds the collection can tell whether it is empty. */
function forEach<T>(items: readonly T[], walk: Walk, copy: (item: T, index: number) => void, start = 0): void {
  for (let index = start; index < items.length; index++) {
    if (index > start && walk.growth.bytes > walk.pauseAt) {
      putOff(walk, items, copy, index);
      return;
    }
    copy(items[index] as T, index);
  }
}

function putOff<T>(walk: Walk, items: readonly T[], copy: (item: T, index: number) => void, start: number): void {
  const path = [...walk.path];
  walk.putOff.push(() => {
    walk.path = path;
    forEach(items, walk, copy, start);
  });
}

export const JSON_SCHEMA_PROPS = 'io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.JSONSchemaProps';
const STRING_LIST: Shape = { type: 'list', items: { type: 'string' }, listType: 'atomic', keys: [] };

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
      walk.growth.addQuantity();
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
      return visit(value, STRING_LIST, walk);
    case 'JSONSchemaPropsOrBool':
      return typeof value === 'boolean' ? value : visit(value, shapeNamed(JSON_SCHEMA_PROPS), walk);
    case 'JSONSchemaPropsOrArray':
      return (Array.isArray(value) ? visitList : visit)(value, shapeNamed(JSON_SCHEMA_PROPS), walk);
    case 'JSONSchemaPropsOrStringArray':
      return visit(value, Array.isArray(value) ? STRING_LIST : shapeNamed(JSON_SCHEMA_PROPS), walk);
  }
}

const ZERO_VALUES: Partial<Record<Shape['type'], unknown>> = {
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
  if (walk.canonical?.has(value)) return value;
  const given = value ?? (walk.partial || isCustom(shape) ? undefined : ZERO_VALUES[shape.type]);
  if (given === undefined) return null;
  walk.path.push(step);
  const result = visit(given, shape, walk);
  walk.path.pop();
  // An apply that spells a stored quantity or time in another way counts as changing it.
  return walk.partial && (shape.type === 'Quantity' || shape.type === 'Time') ? given : (result ?? null);
}

function put(result: JsonObject, key: string, value: unknown, walk: Walk): void {
  walk.growth.add(key, value);
  result[key] = value;
}

function sortedKeys(map: JsonObject, walk: Walk): string[] {
  const keys = Object.keys(map).filter((key) => map[key] !== undefined);
  walk.growth.addMap(keys);
  return keys.sort();
}

function isCustom(shape: Shape): boolean {
  return shape.type === 'custom' || (shape.type === 'list' && isCustom(shape.items));
}

function prune(key: string, { unknownFields, path }: Walk): void {
  if (unknownFields && unknownFields.length < MAX_REPORTED) unknownFields.push(formatPath([...path, key]));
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
function insert(fields: FieldShape[], field: FieldShape): void {
  let index = fields.length;
  for (; index > 0; index--) {
    const before = fields[index - 1];
    if (!before || before.position < field.position) break;
    fields[index] = before;
  }
  fields[index] = field;
}

function isOmitted(value: unknown, { always, plain, shape }: FieldShape): boolean {
  if (value === null) return true;
  if (always) return false;
  if (typeof value === 'object')
    return (shape.type === 'list' || shape.type === 'map') && !shape.keepsEmpty && isEmpty(value);
  // The zero of an IntOrString is the number.
  if (value === '' && shape.type === 'IntOrString') return false;
  return !value && (plain === true || shape.type === 'bytes');
}

function visitList(value: unknown, items: Shape, walk: Walk): unknown {
  if (!Array.isArray(value)) {
    if (isCustom(items) && !walk.partial) return visitCustom(value, freeForm, walk);
    throw scalar.wrongType(value, 'array');
  }
  const result: unknown[] = [];
  forEach(value, walk, (item, index) => {
    const child = visitChild(index, item, items, walk);
    walk.growth.add(undefined, child);
    result.push(child);
  });
  return result;
}

function visitMap(value: unknown, values: Shape, walk: Walk): JsonObject {
  if (!isPlainObject(value)) throw scalar.wrongType(value, 'map');
  const result: JsonObject = {};
  forEach(sortedKeys(value, walk), walk, (key) => put(result, key, visitChild(key, value[key], values, walk), walk));
  return result;
}

function visitCustom(value: unknown, shape: CustomShape, walk: Walk): unknown {
  if (walk.partial && shape.appliedAs && typeName(value) !== shape.appliedAs)
    throw scalar.wrongType(value, shape.appliedAs);
  if (Array.isArray(value)) return visitList(value, shape.values === freeForm ? shape : freeForm, walk);
  if (!isPlainObject(value)) return value;
  const result: JsonObject = {};
  forEach(sortedKeys(value, walk), walk, (key) => {
    const field = shape.fields.get(key);
    const childShape = field?.shape ?? shape.values ?? (walk.partial && shape.isWithinPreserved ? freeForm : undefined);
    const child = value[key];
    const isDroppedNull =
      child === null && (field ? !field.nullable : shape.dropsNullValues) && !walk.partial && !walk.keepsNulls;
    if (!childShape) prune(key, walk);
    else if (!isDroppedNull) put(result, key, visitChild(key, child, childShape, walk), walk);
  });
  return result;
}
