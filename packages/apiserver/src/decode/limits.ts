import { badRequest, isPlainObject } from '@coracle/api';

export const maxDepth = 256;
export const maxValues = 300_000;
/** Characters in keys and strings, once YAML aliases and JSON Patch copies are written out. */
export const maxText = 4 * 1024 * 1024;

export interface Tally {
  values: number;
  keys: number;
  text: number;
}

export const tooDeep = () => badRequest(`the request is nested more than ${maxDepth} levels deep`);
export const tooManyValues = () => badRequest(`the request holds more than ${maxValues} values`);

export function checkKey(key: string): void {
  if (key === '__proto__') throw badRequest('the key "__proto__" is not allowed');
}

/**
 * Refuses a value that would be unsafe to walk, or to copy key by key. Every body passes through
 * here, so the rest of the server may recurse and assign freely.
 */
export function checkLimits(value: unknown, tally: Tally = { values: 0, keys: 0, text: 0 }, depth = 0): Tally {
  if (++tally.values > maxValues) throw tooManyValues();
  if (typeof value === 'string') tally.text += value.length;
  if (tally.text > maxText) throw badRequest(`the request expands to more than ${maxText} characters`);
  if (typeof value === 'number' && !Number.isFinite(value)) throw badRequest(`the number ${value} is not allowed`);
  if (typeof value !== 'object' || value === null) return tally;
  if (depth >= maxDepth) throw tooDeep();
  if (Array.isArray(value)) {
    for (const item of value) checkLimits(item, tally, depth + 1);
  } else if (isPlainObject(value)) {
    for (const key in value) {
      checkKey(key);
      tally.keys++;
      tally.text += key.length;
      checkLimits(value[key], tally, depth + 1);
    }
  }
  return tally;
}
