import { equalJson, getOwn, isPlainObject, memoize, stringifyJson } from '@coracle/api';
import type { JsonObject } from '../shape/json-value.ts';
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
    const value = getOwn(item, key) ?? fieldAt(list.items, key)?.default;
    if (value !== undefined) keys[key] = value;
  }
  return `k:${stringifyJson(keys)}`;
}

export function* itemsByStep(list: unknown, shape: ListShape): Steps<Map<string, unknown>> {
  const items = new Map<string, unknown>();
  for (const item of Array.isArray(list) ? list : []) {
    items.set(stepOf(item, shape), item);
    if (isDue()) yield;
  }
  return items;
}

const blanks = new WeakMap<Shape, JsonObject>();

/** What a create starts from. Its plain structs and required lists exist already, and belong to nobody. */
export function blank(shape: Shape): JsonObject {
  const known = blanks.get(shape);
  if (known) return known;
  const object: JsonObject = {};
  for (const field of shape.type === 'struct' ? shape.fields.values() : []) {
    if (field.always && field.shape.type === 'struct') object[field.name] = blank(field.shape);
    else if (field.required && isGranularList(field.shape)) object[field.name] = [];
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
  if (Array.isArray(after) && isGranularList(shape)) {
    if (lists < LISTS_COMPARED_WHOLE && equalJson(before, after)) return undefined;
    return yield* changedItems(before, after, shape, lists + 1);
  }
  if (!isPlainObject(after) || !isGranularObject(shape)) return equalJson(before, after) ? undefined : leaf;
  const old = isPlainObject(before) ? before : undefined;
  let node: MaybeSet;
  for (const key of Object.keys(after)) {
    if (isDue()) yield;
    const [had, has] = [getOwn(old, key), after[key]];
    if (had === has || has === undefined) continue;
    const child = typeof has === 'object' ? yield* changedFields(had, has, shapeAt(shape, key), lists) : leaf;
    if (!child) continue;
    node ??= startNode(!old);
    node[fieldStep(key)] = child;
  }
  return node ?? nodeOf(undefined, !old);
}

function* changedItems(before: unknown, after: unknown[], shape: ListShape, lists: number): Steps<MaybeSet> {
  const isNew = !Array.isArray(before);
  const old = isNew ? undefined : yield* itemsByStep(before, shape);
  const items = yield* itemsByStep(after, shape);
  // Each new item becomes a key in `managedFields`.
  if (items.size - (old?.size ?? 0) > MAX_KEYS) throw tooLargeToStore();
  let node: MaybeSet;
  for (const [step, item] of items) {
    if (isDue()) yield;
    const child = yield* changedFields(old?.get(step), item, shape.items, lists);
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
