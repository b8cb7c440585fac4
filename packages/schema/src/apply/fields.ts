import { equalJson, getOwn, isPlainObject, memoize, stringifyJson } from '@coracle/api';
import { isEmpty, type JsonObject } from '../shape/json-value.ts';
import { MAX_KEYS, tooLargeToStore } from '../shape/limits.ts';
import { normalize } from '../shape/normalize.ts';
import { fieldAt, type ListShape, type Shape, shapeAt } from '../shape/shape.ts';
import { isDue, type Steps } from '../shape/steps.ts';
import { leaf, type MaybeSet, nodeOf, startNode } from './field-set.ts';

/** Whether the keys of an object of this shape can have different owners. */
export function isGranularObject(shape: Shape): boolean {
  return 'atomic' in shape ? !shape.atomic : shape.type === 'RawExtension';
}

export function isGranularList(shape: Shape): shape is ListShape {
  return shape.type === 'list' && shape.listType !== 'atomic';
}

/** The step that names an item. A key that was left out counts as its default, as a port's protocol does. */
export function stepOf(item: unknown, list: ListShape): string {
  if (list.listType === 'set' || !isPlainObject(item)) return `v:${stringifyJson(item)}`;
  const keys: JsonObject = {};
  for (const key of list.keys.length > 1 ? list.keys.toSorted() : list.keys) {
    const given = getOwn(item, key);
    const value = given === undefined ? defaultOfKey(list.items, key) : given;
    if (value !== undefined) keys[key] = value;
  }
  return `k:${stringifyJson(keys)}`;
}

function defaultOfKey(item: Shape, key: string): unknown {
  const field = fieldAt(item, key);
  // A local reference's name is optional, but has the empty string as its default.
  const hasZero = field?.always || (item.type === 'struct' && item.name.endsWith('.LocalObjectReference'));
  if (!field || !hasZero || field.default !== undefined) return field?.default;
  return field.shape.type === 'string' ? '' : 0;
}

/** Stored items that share their keys, as two variables of one name do. They are owned as one. */
export class Repeated {
  readonly items: unknown[];

  constructor(items: unknown[]) {
    this.items = items;
  }
}

/** Whether there is anything inside the value that can have an owner of its own. */
export function hasParts(value: unknown, shape: Shape): boolean {
  if (Array.isArray(value)) return isGranularList(shape) && value.length > 0;
  return isPlainObject(value) && isGranularObject(shape) && !isEmpty(value);
}

export function* itemsByStep(list: unknown, shape: ListShape): Steps<Map<string, unknown>> {
  const items = new Map<string, unknown>();
  for (const item of Array.isArray(list) ? list : []) {
    const step = stepOf(item, shape);
    const earlier = items.get(step);
    if (earlier instanceof Repeated) earlier.items.push(item);
    else items.set(step, earlier === undefined ? item : new Repeated([earlier, item]));
    if (isDue()) yield;
  }
  return items;
}

const blanks = new WeakMap<Shape, JsonObject>();

/** What a create starts from. Its plain structs exist already, and belong to nobody. */
export function blank(shape: Shape): JsonObject {
  const known = blanks.get(shape);
  if (known) return known;
  const object: JsonObject = {};
  for (const field of shape.type === 'struct' ? shape.fields.values() : []) {
    if (field.always && field.shape.type === 'struct') object[field.name] = blank(field.shape);
  }
  const filled = shape.type === 'struct' ? { ...normalize({}, shape), ...object } : object;
  blanks.set(shape, filled);
  return filled;
}

/** A string that has been a key before is far cheaper to use as one. */
const fieldStep = memoize((key) => `f:${key}`);

/** Comparing a list whole is a short cut. At every level of nested lists, it would pass over the innermost too often. */
const LISTS_COMPARED_WHOLE = 2;

/** The fields that `after` adds to `before`, or gives another value. This runs on every write. */
export function* changedFields(before: unknown, after: unknown, shape: Shape, lists = 0): Steps<MaybeSet> {
  if (before === after || after === undefined) return undefined;
  // It has only lost its parts.
  if (after === null && hasParts(before, shape)) return undefined;
  if (Array.isArray(after) && isGranularList(shape)) {
    if (lists < LISTS_COMPARED_WHOLE && equalJson(before, after)) return undefined;
    return yield* changedItems(before, after, shape, lists + 1);
  }
  if (!isPlainObject(after) || !isGranularObject(shape)) return equalJson(before, after) ? undefined : leaf;
  const old = isPlainObject(before) ? withNulls(before, shape) : undefined;
  const now = withNulls(after, shape);
  const isNew = before === null ? isEmpty(now) : !old;
  let node: MaybeSet;
  for (const key of Object.keys(now)) {
    if (isDue()) yield;
    const [had, has] = [getOwn(old, key), now[key]];
    if (had === has || has === undefined) continue;
    const child = typeof has === 'object' ? yield* changedFields(had, has, shapeAt(shape, key), lists) : leaf;
    if (!child) continue;
    node ??= startNode(isNew);
    node[fieldStep(key)] = child;
  }
  return node ?? nodeOf(undefined, isNew);
}

function withNulls(object: JsonObject, shape: Shape): JsonObject {
  let filled = object;
  if (shape.type !== 'struct') return filled;
  for (const key of shape.nullWhenAbsent) if (filled[key] === undefined) filled = { ...filled, [key]: null };
  return filled;
}

/**
 * The stored value with the nulls that Go would print in it. An apply that leaves one of them out of an atomic list
 * changes that list, and one that spells it out does not. The result shares parts with the value.
 */
export function* asPrinted(value: unknown, shape: Shape): Steps<unknown> {
  if (isDue()) yield;
  if (shape.type === 'list' && shape.items.type === 'struct' && Array.isArray(value)) {
    const items: unknown[] = [];
    for (const item of value) items.push(yield* asPrinted(item, shape.items));
    return items;
  }
  if (shape.type !== 'struct' || !isPlainObject(value)) return value;
  const printed = { ...withNulls(value, shape) };
  for (const key of Object.keys(value)) {
    if (typeof value[key] === 'object') printed[key] = yield* asPrinted(value[key], shapeAt(shape, key));
  }
  return printed;
}

function* changedItems(before: unknown, after: unknown[], shape: ListShape, lists: number): Steps<MaybeSet> {
  const isNew = before === null ? after.length === 0 : !Array.isArray(before);
  const old = Array.isArray(before) ? yield* itemsByStep(before, shape) : undefined;
  const items = yield* itemsByStep(after, shape);
  // Each new item becomes a key in `managedFields`.
  if (items.size - (old?.size ?? 0) > MAX_KEYS) throw tooLargeToStore();
  let node: MaybeSet;
  for (const [step, item] of items) {
    if (isDue()) yield;
    const had = old?.get(step);
    const child =
      item instanceof Repeated
        ? nodeOf(undefined, !(had instanceof Repeated && equalJson(had.items, item.items)))
        : yield* changedFields(had instanceof Repeated ? undefined : had, item, shape.items, lists);
    if (!child) continue;
    node ??= startNode(isNew);
    node[step] = child;
  }
  return node ?? nodeOf(undefined, isNew);
}

/** The fields on which a configuration has an opinion. A named field that only leads to others is not one. */
export function* configuredFields(value: unknown, shape: Shape, included = false): Steps<MaybeSet> {
  if (isDue()) yield;
  let node: MaybeSet;
  const add = (step: string, child: MaybeSet) => {
    if (!child) return;
    node ??= startNode(included);
    node[step] = child;
  };
  if (Array.isArray(value) && isGranularList(shape)) {
    for (const item of value) add(stepOf(item, shape), yield* configuredFields(item, shape.items, true));
  } else if (isPlainObject(value) && isGranularObject(shape)) {
    const keys = Object.keys(value);
    if (keys.length === 0) return leaf;
    for (const key of keys) {
      add(`f:${key}`, yield* configuredFields(value[key], shapeAt(shape, key), !fieldAt(shape, key)));
    }
  } else {
    return value === undefined ? undefined : leaf;
  }
  return node ?? nodeOf(undefined, included);
}
