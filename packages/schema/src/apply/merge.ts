import { badRequest, getOwn, isPlainObject } from '@coracle/api';
import type { JsonObject } from '../shape/json-value.ts';
import { fieldAt, type ListShape, type Shape, shapeAt } from '../shape/shape.ts';
import { isDue, type Steps, shallowCopy } from '../shape/steps.ts';
import { type FieldSet, includesItself } from './field-set.ts';
import { isGranularList, isGranularObject, itemsByStep, stepOf } from './fields.ts';

/** Lays a configuration over the live value. The result shares parts with both. */
export function* merge(live: unknown, configured: unknown, shape: Shape, path = ''): Steps<unknown> {
  if (isDue()) yield;
  if (Array.isArray(configured) && isGranularList(shape)) {
    return yield* mergeList(Array.isArray(live) ? live : [], configured, shape, path);
  }
  if (configured === null) {
    const hasParts = Array.isArray(live) ? isGranularList(shape) : isPlainObject(live) && isGranularObject(shape);
    return hasParts ? live : null;
  }
  if (!isPlainObject(configured) || !isGranularObject(shape)) return configured;
  const result = isPlainObject(live) ? yield* shallowCopy(live) : {};
  for (const key of Object.keys(configured)) {
    result[key] = yield* merge(getOwn(result, key), configured[key], shapeAt(shape, key), `${path}.${key}`);
  }
  return result;
}

/** Configured items take the configuration's order, and the others keep their places among them. */
function* mergeList(live: unknown[], configured: unknown[], shape: ListShape, path: string): Steps<unknown[]> {
  const wanted = yield* checkedItems(configured, shape, path);
  const existing = yield* itemsByStep(live, shape);
  const liveSteps = live.map((item) => stepOf(item, shape));
  yield;
  const shared = [...wanted.keys()].filter((step) => existing.has(step)).reverse();
  const result: unknown[] = [];
  let cursor = 0;
  const copyOthersUntil = (stop: string | undefined) => {
    for (let step = liveSteps[cursor]; step !== undefined && step !== stop; step = liveSteps[++cursor]) {
      if (!wanted.has(step)) result.push(live[cursor]);
    }
  };
  for (const [step, item] of wanted) {
    copyOthersUntil(shared.at(-1));
    if (step === shared.at(-1)) shared.pop();
    result.push(yield* merge(existing.get(step), item, shape.items, `${path}[${result.length}]`));
  }
  copyOthersUntil(undefined);
  return result;
}

function* checkedItems(configured: unknown[], shape: ListShape, path: string): Steps<Map<string, unknown>> {
  const items = new Map<string, unknown>();
  for (const [index, item] of configured.entries()) {
    const step = stepOf(item, shape);
    if (shape.listType === 'map' && (!isPlainObject(item) || step === 'k:{}')) {
      throw badRequest(`${path}: element ${index} omits its key fields (${shape.keys.join(', ')})`);
    }
    if (items.has(step)) throw badRequest(`${path}: duplicate entries for key ${step.slice(2)}`);
    items.set(step, item);
    if (isDue()) yield;
  }
  return items;
}

/**
 * Removes what a manager applied last time (`previous`) and nobody owns now (`owned`). A named field
 * goes whole, defaults and all, once nothing inside it is owned.
 */
export function* removeAbandoned(value: unknown, shape: Shape, previous?: FieldSet, owned?: FieldSet): Steps<unknown> {
  if (isDue()) yield;
  if (!previous) return value;
  const isAbandoned = (step: string, named: boolean) =>
    named ? step in previous && !owned?.[step] : includesItself(previous[step]) && !includesItself(owned?.[step]);
  if (Array.isArray(value) && isGranularList(shape)) {
    const items: unknown[] = [];
    for (const item of value) {
      const step = stepOf(item, shape);
      if (isAbandoned(step, false)) continue;
      items.push(yield* removeAbandoned(item, shape.items, previous[step], owned?.[step]));
    }
    return items;
  }
  if (!isPlainObject(value) || !isGranularObject(shape)) return value;
  const kept: JsonObject = {};
  for (const key of Object.keys(value)) {
    const step = `f:${key}`;
    if (isAbandoned(step, fieldAt(shape, key) !== undefined)) continue;
    kept[key] = yield* removeAbandoned(value[key], shapeAt(shape, key), previous[step], owned?.[step]);
  }
  return kept;
}
