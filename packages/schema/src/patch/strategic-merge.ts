// A merge patch in which the schema says which lists merge, and by which key. Its directives are
// `$patch`, `$retainKeys`, `$setElementOrder/FIELD` and `$deleteFromPrimitiveList/FIELD`.
import { badRequest, getOwn, isPlainObject, stringifyJson, tooLarge } from '@coracle/api';
import type { JsonObject } from '../shape/json-value.ts';
import { checkKey } from '../shape/limits.ts';
import { type FieldShape, fieldAt, freeForm, type Shape, shapeAt } from '../shape/shape.ts';
import { isDue, type Steps, shallowCopy } from '../shape/steps.ts';
import { unprocessable } from './unprocessable.ts';

const ORDER_PREFIX = '$setElementOrder/';
const DELETE_PREFIX = '$deleteFromPrimitiveList/';

function isDirective(key: string): boolean {
  return key === '$patch' || key === '$retainKeys' || key.startsWith(ORDER_PREFIX) || key.startsWith(DELETE_PREFIX);
}

/**
 * A list in a patch may name an item again, which is then merged once more. Only this can visit a live value twice,
 * so with a bound on it the work is linear.
 */
const MAX_REVISITED = 100_000;

interface Visit {
  readonly isRepeat: boolean;
  readonly revisited: { count: number };
}

function count({ isRepeat, revisited }: Visit, live: object): void {
  if (!isRepeat) return;
  revisited.count += Array.isArray(live) ? live.length : Object.keys(live).length;
  if (revisited.count > MAX_REVISITED) {
    throw tooLarge(`the patch repeats list items so often that it merges over ${MAX_REVISITED} values again`);
  }
}

/** The result shares what the patch did not touch with `live`. */
export function strategicMergeSteps(live: JsonObject, patch: JsonObject, shape: Shape): Steps<JsonObject> {
  return mergeObject(live, patch, shape, { isRepeat: false, revisited: { count: 0 } });
}

function* mergeObject(live: JsonObject, patch: JsonObject, shape: Shape, visit: Visit): Steps<JsonObject> {
  if (patch.$patch === 'delete') return {};
  if (patch.$patch === 'replace') return withoutDirectives(patch);
  if (patch.$patch !== undefined) throw unknownDirective(patch.$patch);
  count(visit, live);
  const result = patch.$retainKeys === undefined ? yield* shallowCopy(live) : retainedKeys(live, patch);
  const keys = Object.keys(patch);
  for (const key of keys) {
    const value = patch[key];
    if (isDirective(key)) continue;
    if (value === null) delete result[key];
    else result[key] = yield* mergeValue(getOwn(result, key), value, shapeAt(shape, key), fieldAt(shape, key), visit);
  }
  for (const directive of keys) {
    if (!directive.startsWith(ORDER_PREFIX) && !directive.startsWith(DELETE_PREFIX)) continue;
    const argument = patch[directive];
    if (!Array.isArray(argument)) throw badRequest(`${directive} must be a list`);
    const key = directive.slice(directive.indexOf('/') + 1);
    checkKey(key);
    const list = getOwn(result, key);
    if (!Array.isArray(list)) continue;
    count(visit, list);
    yield;
    const identify = identifier(fieldAt(shape, key)?.patchMergeKey);
    const named = new Set(argument.map(identify));
    if (directive.startsWith(DELETE_PREFIX)) {
      result[key] = list.filter((item) => !named.has(identify(item)));
    } else {
      if (!itemsOf(getOwn(patch, key)).every((item) => named.has(identify(item)))) {
        throw badRequest(`the patch for ${key} holds an item that ${directive} does not list`);
      }
      result[key] = yield* reorder(list, argument, itemsOf(getOwn(live, key)), identify);
    }
  }
  return result;
}

function unknownDirective(directive: unknown): Error {
  return badRequest(`unknown patch type: ${stringifyJson(directive)}`);
}

function retainedKeys(live: JsonObject, patch: JsonObject): JsonObject {
  if (!Array.isArray(patch.$retainKeys)) throw badRequest('$retainKeys must be a list');
  const retained = new Set(patch.$retainKeys);
  const stray = Object.keys(patch).find((key) => patch[key] !== null && !isDirective(key) && !retained.has(key));
  if (stray) throw unprocessable(`the patch sets "${stray}", which its $retainKeys does not list`);
  return Object.fromEntries(Object.keys(live).flatMap((key) => (retained.has(key) ? [[key, live[key]]] : [])));
}

function* mergeValue(
  live: unknown,
  patch: unknown,
  shape: Shape,
  field: FieldShape | undefined,
  visit: Visit,
): Steps<unknown> {
  if (isDue()) yield;
  const strategy = field?.patchStrategy;
  if (isPlainObject(live) && isPlainObject(patch)) {
    return strategy === 'replace' ? withoutDirectives(patch) : yield* mergeObject(live, patch, shape, visit);
  }
  if (Array.isArray(live) && Array.isArray(patch) && !strategy?.includes('merge')) return itemsOf(patch);
  if (Array.isArray(live) && Array.isArray(patch) && strategy?.includes('merge')) {
    return yield* mergeList(live, patch, shape.type === 'list' ? shape.items : freeForm, field?.patchMergeKey, visit);
  }
  return isPlainObject(patch) && patch.$patch === 'delete' ? undefined : yield* literal(patch);
}

/** The value that a patch stands for when there is nothing to merge it into. */
function* literal(patch: unknown): Steps<unknown> {
  if (isDue()) yield;
  if (Array.isArray(patch)) return yield* literalList(patch);
  return isPlainObject(patch) ? yield* literalObject(patch) : patch;
}

function* literalList(patch: unknown[]): Steps<unknown[]> {
  const list: unknown[] = [];
  for (const item of itemsOf(patch)) list.push(yield* literal(item));
  return list;
}

function* literalObject(patch: JsonObject): Steps<JsonObject> {
  const object: JsonObject = {};
  for (const key of Object.keys(patch)) {
    if (patch[key] !== null && !isDirective(key)) object[key] = yield* literal(patch[key]);
  }
  return object;
}

/** What replaces a live value is taken as it is, and so a null in it is a zero and no order to delete. */
function withoutDirectives(patch: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(patch).filter(([key]) => !isDirective(key)));
}

function directiveOf(item: unknown): unknown {
  return isPlainObject(item) ? item.$patch : undefined;
}

/** The items of a list that are data, and not directives. */
function itemsOf(list: unknown): unknown[] {
  return Array.isArray(list) ? list.filter((item) => directiveOf(item) === undefined) : [];
}

type Identify = (item: unknown) => unknown;

function identifier(mergeKey: string | undefined): Identify {
  if (!mergeKey) return (item) => item;
  return (item) => {
    const identity = isPlainObject(item) ? item[mergeKey] : undefined;
    if (identity !== undefined) return identity;
    throw badRequest(`${stringifyJson(item).slice(0, 200)} does not contain declared merge key: ${mergeKey}`);
  };
}

function* mergeList(
  live: unknown[],
  patch: unknown[],
  shape: Shape,
  mergeKey: string | undefined,
  visit: Visit,
): Steps<unknown[]> {
  if (patch.length === 0 && mergeKey) return live;
  if (patch.includes(null)) throw badRequest('a list that is merged may not hold null');
  count(visit, live);
  const identify = identifier(mergeKey);
  const deleted = new Set<unknown>();
  for (const item of patch) {
    const directive = directiveOf(item);
    // Even so, items that share a key are moved together.
    if (directive === 'replace') return yield* reorder(itemsOf(patch), itemsOf(patch), [], identify);
    if (directive === 'delete') deleted.add(identify(item));
    else if (directive !== undefined) throw unknownDirective(directive);
  }
  const kept = live.filter((item) => !deleted.has(identify(item)));
  const merged = mergeKey ? [...kept] : [...new Set(kept)];
  const positions = yield* firstPositions(merged, identify);
  const items = itemsOf(patch);
  const patched = new Set<number>();
  const repeat = { ...visit, isRepeat: true };
  for (const item of items) {
    const position = positions.get(identify(item)) ?? merged.length;
    positions.set(identify(item), position);
    merged[position] = yield* mergeValue(
      merged[position],
      item,
      shape,
      undefined,
      patched.has(position) ? repeat : visit,
    );
    // An item whose key is null is still that item, until validation refuses it.
    const result = merged[position];
    if (mergeKey && identify(item) === null && isPlainObject(result)) result[mergeKey] = null;
    patched.add(position);
  }
  return yield* reorder(merged, items, kept, identify);
}

function* firstPositions(list: unknown[], identify: Identify): Steps<Map<unknown, number>> {
  const positions = new Map<unknown, number>();
  for (let index = list.length - 1; index >= 0; index--) {
    positions.set(identify(list[index]), index);
    if (isDue()) yield;
  }
  return positions;
}

/**
 * Puts the items that `order` names in that order. Each of the others stays ahead of the named items
 * that it was ahead of in `live`, but not of new ones.
 */
function* reorder(items: unknown[], order: unknown[], live: unknown[], identify: Identify): Steps<unknown[]> {
  const wanted = yield* firstPositions(order, identify);
  const before = yield* firstPositions(live, identify);
  const ranked = items.map((item) => {
    const identity = identify(item);
    return { item, wanted: wanted.get(identity) ?? -1, before: before.get(identity) ?? -1 };
  });
  yield;
  const named = ranked.filter((each) => each.wanted >= 0).sort((a, b) => a.wanted - b.wanted);
  const others = ranked.filter((each) => each.wanted < 0);
  const result: unknown[] = [];
  let next = 0;
  const takeOthersAheadOf = (position: number) => {
    for (let other = others[next]; other && other.before < position; other = others[++next]) result.push(other.item);
  };
  for (const each of named) {
    takeOthersAheadOf(each.before);
    result.push(each.item);
  }
  takeOthersAheadOf(Number.POSITIVE_INFINITY);
  return result;
}
