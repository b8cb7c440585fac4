// RFC 6902, as Kubernetes reads it: a negative index counts from the end, and `replace` may add a key.
// The libraries for it lose 64-bit integers when they copy, and put no bound on what `copy` can grow.
import { badRequest, equalJson, getOwn, isPlainObject, setOwn, tooLarge } from '@coracle/api';
import type { JsonObject } from '../shape/json-value.ts';
import { checkDepth, checkKey, MAX_DEPTH, Tally, tooDeep } from '../shape/limits.ts';
import { atOnce, isDue, type Steps } from '../shape/steps.ts';
import { unprocessable } from './unprocessable.ts';

const MAX_OPERATIONS = 10_000;
/** Adding or removing an item shifts all those after it. */
const MAX_SHIFTS = 50_000_000;

/** Applies the operations to a copy of `document`. A malformed patch is a 400, and one that does not fit a 422. */
export function applyJsonPatch(document: unknown, operations: unknown): unknown {
  return atOnce(jsonPatchSteps(document, operations));
}

export function* jsonPatchSteps(document: unknown, operations: unknown): Steps<unknown> {
  if (!Array.isArray(operations) || !operations.every(isPlainObject)) {
    throw badRequest('a JSON Patch must be an array of operations');
  }
  if (operations.length > MAX_OPERATIONS) {
    throw tooLarge(`The allowed maximum operations in a JSON patch is ${MAX_OPERATIONS}, got ${operations.length}`);
  }
  // Held under a key, so that the whole document is a location like any other.
  const holder = { root: yield* deepCopy(document) };
  const work: Work = { written: new Tally(), shifts: 0 };
  for (const [index, operation] of operations.entries()) {
    yield;
    try {
      yield* perform(holder, operation, work);
    } catch (error) {
      if (!(error instanceof Misfit)) throw error;
      const name = [operation.op, operation.path].filter((part) => typeof part === 'string').join(' ');
      throw unprocessable(`JSON Patch operation ${index} (${name}) failed: ${error.message}`);
    }
  }
  yield;
  // What the operations wrote has been counted, but they may have put one deep value inside another.
  checkDepth(holder.root);
  return holder.root;
}

function* deepCopy(value: unknown): Steps<unknown> {
  if (isDue()) yield;
  if (Array.isArray(value)) {
    const list: unknown[] = [];
    for (const item of value) list.push(yield* deepCopy(item));
    return list;
  }
  if (!isPlainObject(value)) return value;
  const object: JsonObject = {};
  for (const key of Object.keys(value)) setOwn(object, key, yield* deepCopy(value[key]));
  return object;
}

function* copyOf(source: unknown, { written }: Work): Steps<unknown> {
  if (source === undefined) throw new Misfit('there is no value');
  written.add(source);
  return yield* deepCopy(source);
}

class Misfit extends Error {}

interface Work {
  readonly written: Tally;
  shifts: number;
}

interface Location {
  parent: JsonObject | unknown[];
  key: string;
}

function* perform(holder: JsonObject, { op, path, from, value }: JsonObject, work: Work): Steps<void> {
  if (op === 'move') {
    if (pointerOf(path).startsWith(`${pointerOf(from)}/`)) throw new Misfit('a value cannot move into itself');
    const moved = remove(locate(holder, from), work);
    add(locate(holder, path), moved, work);
    return;
  }
  const target = locate(holder, path);
  if (op === 'add') add(target, yield* copyOf(value, work), work);
  else if (op === 'copy') add(target, yield* copyOf(read(locate(holder, from)), work), work);
  else if (op === 'remove') remove(target, work);
  else if (op === 'replace') replace(target, yield* copyOf(value, work));
  else if (op !== 'test') throw new Misfit('there is no such operation');
  else if (!equalJson(read(target) ?? null, value ?? null)) throw new Misfit('the value is not the one tested for');
}

function pointerOf(value: unknown): string {
  if (typeof value !== 'string' || !/^(\/|$)/.test(value)) throw new Misfit('a path must start with "/"');
  return value;
}

function locate(holder: JsonObject, pointer: unknown): Location {
  const steps = pointerOf(pointer)
    .split('/', MAX_DEPTH + 2)
    .slice(1);
  if (steps.length > MAX_DEPTH) throw tooDeep();
  let location: Location = { parent: holder, key: 'root' };
  for (const step of steps) {
    const key = step.replaceAll('~1', '/').replaceAll('~0', '~');
    checkKey(key);
    const parent = read(location);
    if (!isPlainObject(parent) && !Array.isArray(parent)) throw new Misfit(`the document is missing path ${pointer}`);
    location = { parent, key };
  }
  return location;
}

function indexIn(length: number, key: string): number {
  const index = /^-?\d+$/.test(key) ? Number(key) : Number.NaN;
  if (!(index >= -length && index < length)) throw new Misfit(`the list has no index ${key}`);
  return index < 0 ? index + length : index;
}

function read({ parent, key }: Location): unknown {
  return Array.isArray(parent) ? parent[indexIn(parent.length, key)] : getOwn(parent, key);
}

function splice(list: unknown[], index: number, work: Work, removed: number, ...added: unknown[]): unknown[] {
  work.shifts += list.length - index;
  if (work.shifts > MAX_SHIFTS) {
    throw tooLarge(`the JSON Patch shifts more than ${MAX_SHIFTS} list items: replace the whole list instead`);
  }
  return list.splice(index, removed, ...added);
}

function add({ parent, key }: Location, value: unknown, work: Work): void {
  if (!Array.isArray(parent)) parent[key] = value;
  else splice(parent, key === '-' ? parent.length : indexIn(parent.length + 1, key), work, 0, value);
}

function replace({ parent, key }: Location, value: unknown): void {
  if (Array.isArray(parent)) parent[indexIn(parent.length, key)] = value;
  else parent[key] = value;
}

function remove({ parent, key }: Location, work: Work): unknown {
  if (Array.isArray(parent)) return splice(parent, indexIn(parent.length, key), work, 1)[0];
  const value = getOwn(parent, key);
  if (value === undefined) throw new Misfit(`the key "${key}" does not exist`);
  delete parent[key];
  return value;
}
