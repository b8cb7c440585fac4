import { badRequest, isPlainObject, tooLarge } from '@coracle/api';
import { isDue, type Steps } from './steps.ts';

export const MAX_DEPTH = 256;
export const MAX_VALUES = 300_000;
/** In one map. The engine cannot pause while it lists a map's keys. */
export const MAX_KEYS = 100_000;
/** Characters in keys and strings, once YAML aliases and JSON Patch copies are written out. */
export const MAX_TEXT = 4 * 1024 * 1024;
/** Unknown or repeated fields that one answer names. */
export const MAX_REPORTED = 100;
/** etcd takes no more. */
export const MAX_STORED_BYTES = 1.5 * 1024 * 1024;

export const tooDeep = () => badRequest(`the request is nested more than ${MAX_DEPTH} levels deep`);
export const tooManyValues = () => badRequest(`the request holds more than ${MAX_VALUES} values`);
export const tooManyGaps = `the request holds more than ${MAX_VALUES} values, counting the gaps between keys that are numbers`;
export const tooManyKeys = () => badRequest(`the request holds a map with more than ${MAX_KEYS} keys`);
export const tooLargeToStore = () => tooLarge(`the object would take more than ${MAX_STORED_BYTES} bytes in storage`);

export function checkKey(key: string): void {
  if (key === '__proto__') throw badRequest('the key "__proto__" is not allowed');
}

/** V8 keeps keys that are small numbers in an array, so that `{"1000": 0}` takes as much memory as 125 values. */
const MAX_ARRAY_KEY = 5000;
/** A map with no key below this never starts such an array. */
const MAX_FIRST_KEY = 1024;
const ARRAY_SLOTS_PER_VALUE = 8;

/** How many values' worth of memory the gaps between such keys take. */
export function valuesInGaps(keys: readonly string[]): number {
  let [lowest, highest, used] = [MAX_ARRAY_KEY, 0, 0];
  for (const key of keys) {
    const index = key.length <= 4 && key.charCodeAt(0) <= 0x39 ? Number(key) : Number.NaN;
    if (!(index < MAX_ARRAY_KEY)) continue;
    lowest = Math.min(lowest, index);
    highest = Math.max(highest, index);
    used++;
  }
  if (lowest >= MAX_FIRST_KEY) return 0;
  return Math.floor(Math.max(highest - used, 0) / ARRAY_SLOTS_PER_VALUE);
}

const noMembers: readonly unknown[] = [];

/** Counts what a request holds or makes, and refuses it as soon as that passes a limit. */
export class Tally {
  keys = 0;
  #values = 0;
  #gaps = 0;
  #text = 0;

  get values(): number {
    return this.#values;
  }

  addValues(count: number): void {
    this.#values += count;
    if (this.#values > MAX_VALUES) throw this.#gaps > MAX_VALUES / 2 ? badRequest(tooManyGaps) : tooManyValues();
  }

  /** For the keys of one map, without their values. */
  addKeys(keys: readonly string[]): void {
    if (keys.length > MAX_KEYS) throw tooManyKeys();
    this.keys += keys.length;
    for (const key of keys) {
      checkKey(key);
      this.#addText(key);
    }
    const gaps = valuesInGaps(keys);
    this.#gaps += gaps;
    this.addValues(gaps);
  }

  /** For a value and all that is in it. */
  add(value: unknown, depth = 0): void {
    for (const member of this.#addOne(value, depth)) this.add(member, depth + 1);
  }

  /** The same, one level after the other, for a value that may be large. */
  *addInSteps(value: unknown): Steps<void> {
    let level: readonly (readonly unknown[])[] = [[value]];
    for (let depth = 0; level.length > 0; depth++) {
      const below: (readonly unknown[])[] = [];
      for (const collection of level) {
        for (const each of collection) {
          const members = this.#addOne(each, depth);
          if (members.length > 0) below.push(members);
          if (isDue(members.length + 1)) yield;
        }
      }
      level = below;
    }
  }

  /** Returns the members of a collection, which are still to be counted. */
  #addOne(value: unknown, depth: number): readonly unknown[] {
    this.addValues(1);
    if (typeof value === 'string') this.#addText(value);
    if (typeof value === 'number' && !Number.isFinite(value)) throw badRequest(`the number ${value} is not allowed`);
    if (typeof value !== 'object' || value === null) return noMembers;
    if (depth >= MAX_DEPTH) throw tooDeep();
    if (!isPlainObject(value)) return Array.isArray(value) ? value : noMembers;
    const keys = Object.keys(value);
    this.addKeys(keys);
    return keys.map((key) => value[key]);
  }

  #addText(text: string): void {
    this.#text += text.length;
    if (this.#text > MAX_TEXT) throw badRequest(`the request expands to more than ${MAX_TEXT} characters`);
  }
}

/**
 * Refuses a value that would be unsafe to walk, or to copy key by key. Every body passes through
 * here, so the rest of the server may recurse and assign freely.
 */
export function checkLimits(value: unknown): Tally {
  const tally = new Tally();
  tally.add(value);
  return tally;
}

export function checkDepth(value: unknown, depth = 0): void {
  if (typeof value !== 'object' || value === null) return;
  if (depth >= MAX_DEPTH) throw tooDeep();
  for (const child of Array.isArray(value) ? value : Object.values(value)) checkDepth(child, depth + 1);
}
