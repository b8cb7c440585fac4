// RFC 6902, as Kubernetes reads it: a negative index counts from the end, and `replace` may add a key.
// The libraries for it lose 64-bit integers when they copy, and put no bound on what `copy` can grow.
import { badRequest, cloneJson, equalJson, getOwn, isPlainObject, tooLarge } from '@coracle/api';
import type { JsonObject } from '../decode/json-value.ts';
import { checkKey, checkLimits, maxDepth, type Tally, tooDeep } from '../decode/limits.ts';
import { unprocessable } from './unprocessable.ts';

const maxOperations = 10_000;

/** Applies the operations to a copy of `document`. A malformed patch is a 400, and one that does not fit a 422. */
export function applyJsonPatch(document: unknown, operations: unknown): unknown {
  if (!Array.isArray(operations) || !operations.every(isPlainObject)) {
    throw badRequest('a JSON Patch must be an array of operations');
  }
  if (operations.length > maxOperations) {
    throw tooLarge(`The allowed maximum operations in a JSON patch is ${maxOperations}, got ${operations.length}`);
  }
  // Held under a key, so that the whole document is a location like any other.
  const holder = { root: cloneJson(document) };
  const written: Tally = { values: 0, keys: 0, text: 0 };
  for (const [index, operation] of operations.entries()) {
    try {
      perform(holder, operation, written);
    } catch (error) {
      if (!(error instanceof Misfit)) throw error;
      throw unprocessable(`JSON Patch operation ${index} (${operation.op} ${operation.path}) failed: ${error.message}`);
    }
  }
  checkLimits(holder.root);
  return holder.root;
}

class Misfit extends Error {}

interface Location {
  parent: JsonObject | unknown[];
  key: string;
}

function perform(holder: JsonObject, { op, path, from, value }: JsonObject, written: Tally): void {
  const copyOf = (source: unknown) => {
    if (source === undefined) throw new Misfit('there is no value');
    checkLimits(source, written);
    return cloneJson(source);
  };
  if (op === 'move') {
    if (String(path).startsWith(`${from}/`)) throw new Misfit('a value cannot move into itself');
    const moved = remove(locate(holder, from));
    add(locate(holder, path), moved);
    return;
  }
  const target = locate(holder, path);
  if (op === 'add') add(target, copyOf(value));
  else if (op === 'copy') add(target, copyOf(read(locate(holder, from))));
  else if (op === 'remove') remove(target);
  else if (op === 'replace') replace(target, copyOf(value));
  else if (op !== 'test') throw new Misfit('there is no such operation');
  else if (!equalJson(read(target) ?? null, value ?? null)) throw new Misfit('the value is not the one tested for');
}

function locate(holder: JsonObject, pointer: unknown): Location {
  if (typeof pointer !== 'string' || !/^(\/|$)/.test(pointer)) throw new Misfit('a path must start with "/"');
  const steps = pointer.split('/').slice(1);
  if (steps.length > maxDepth) throw tooDeep();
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

function add({ parent, key }: Location, value: unknown): void {
  if (!Array.isArray(parent)) parent[key] = value;
  else parent.splice(key === '-' ? parent.length : indexIn(parent.length + 1, key), 0, value);
}

function replace({ parent, key }: Location, value: unknown): void {
  if (Array.isArray(parent)) parent[indexIn(parent.length, key)] = value;
  else parent[key] = value;
}

function remove({ parent, key }: Location): unknown {
  if (Array.isArray(parent)) return parent.splice(indexIn(parent.length, key), 1)[0];
  const value = getOwn(parent, key);
  if (value === undefined) throw new Misfit(`the key "${key}" does not exist`);
  delete parent[key];
  return value;
}
