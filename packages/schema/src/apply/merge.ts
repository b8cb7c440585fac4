import { badRequest, getOwn, isPlainObject } from '@coracle/api';
import { isEmpty, type JsonObject } from '../shape/json-value.ts';
import { fieldAt, freeForm, type ListShape, type Shape, shapeAt } from '../shape/shape.ts';
import { isDue, type Steps, shallowCopy } from '../shape/steps.ts';
import { type FieldSet, includesItself } from './field-set.ts';
import { hasParts, isGranularList, isGranularObject, itemsByStep, Repeated, stepOf } from './fields.ts';

/** Lays a configuration over the live value. The result shares parts with both. */
export function* merge(live: unknown, configured: unknown, shape: Shape, path = ''): Steps<unknown> {
  if (isDue()) yield;
  if (Array.isArray(configured) && isGranularList(shape)) {
    return yield* mergeList(Array.isArray(live) ? live : [], configured, shape, path);
  }
  if (configured === null) return hasParts(live, shape) ? live : null;
  if (!isPlainObject(configured) || !isGranularObject(shape)) {
    if (typeof configured === 'object') yield* checkLists(configured, shape, path);
    return configured;
  }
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
    const had = existing.get(step);
    result.push(
      yield* merge(had instanceof Repeated ? undefined : had, item, shape.items, `${path}[${result.length}]`),
    );
  }
  copyOthersUntil(undefined);
  return result;
}

/** The lists inside a value that is replaced whole must be well formed too. */
function* checkLists(value: unknown, shape: Shape, path: string): Steps<void> {
  if (isDue()) yield;
  if (shape === freeForm) return;
  if (Array.isArray(value) && shape.type === 'list') {
    if (shape.listType !== 'atomic') yield* checkedItems(value, shape, path);
    for (const [index, item] of value.entries())
      if (typeof item === 'object') yield* checkLists(item, shape.items, `${path}[${index}]`);
  } else if (isPlainObject(value)) {
    for (const key of Object.keys(value))
      if (typeof value[key] === 'object') yield* checkLists(value[key], shapeAt(shape, key), `${path}.${key}`);
  }
}

function* checkedItems(configured: unknown[], shape: ListShape, path: string): Steps<Map<string, unknown>> {
  const items = new Map<string, unknown>();
  for (const [index, item] of configured.entries()) {
    const step = stepOf(item, shape);
    if (item === null) throw badRequest(`${path}: element ${index} is null`);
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
 * goes whole, defaults and all, once nothing inside it is owned. What is still owned but has lost all of its
 * parts becomes null, which a custom resource's schema may then refuse.
 */
export function* removeAbandoned(value: unknown, shape: Shape, previous?: FieldSet, owned?: FieldSet): Steps<unknown> {
  if (isDue()) yield;
  if (!previous || !hasParts(value, shape)) return value;
  const isAbandoned = (step: string, named: boolean) =>
    named ? step in previous && !owned?.[step] : includesItself(previous[step]) && !includesItself(owned?.[step]);
  if (Array.isArray(value) && isGranularList(shape)) {
    const items: unknown[] = [];
    for (const item of value) {
      const step = stepOf(item, shape);
      if (isAbandoned(step, false)) continue;
      items.push(yield* removeAbandoned(item, shape.items, previous[step], owned?.[step]));
    }
    return items.length > 0 ? items : null;
  }
  if (!isPlainObject(value)) return value;
  const kept: JsonObject = {};
  for (const key of Object.keys(value)) {
    const step = `f:${key}`;
    const [child, inner, isNamed] = [value[key], shapeAt(shape, key), fieldAt(shape, key) !== undefined];
    // An empty list of parts is nobody's, so it is nobody's to remove.
    const isOwnable = !isNamed || !Array.isArray(child) || !isGranularList(inner) || child.length > 0;
    if (isOwnable && isAbandoned(step, isNamed)) continue;
    kept[key] = yield* removeAbandoned(child, inner, previous[step], owned?.[step]);
  }
  return isEmpty(kept) ? null : kept;
}
