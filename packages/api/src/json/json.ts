// The one JSON codec. It keeps 64-bit integers exact, and is the engine's own unless one is present.
import { randomUUID } from 'node:crypto';
import { endOfString } from './scan.ts';

/**
 * Sixteen digits where a value can end. It also matches inside strings, which only costs time. With the digits spelled
 * out, V8 skips through a text for them ten times faster than for `\d{16}`.
 */
const mayHoldLargeInteger = new RegExp(`${'\\d'.repeat(16)}\\s*(?:[,\\]}]|$)`);
const INT64_LIMIT = 2n ** 63n;

/** Stands before an integer's digits while it passes through the engine as a string. No input can know it. */
const marker = randomUUID();
const markedInteger = new RegExp(`"${marker}(-?\\d+)"`, 'g');

/** Like `JSON.parse`, but a 64-bit integer that a `number` would round becomes a `bigint`. */
export function parseJson(text: string): unknown {
  const marked = mayHoldLargeInteger.test(text) ? markLargeIntegers(text) : text;
  if (marked.length === text.length) return JSON.parse(text);
  try {
    return withIntegers(JSON.parse(marked));
  } catch (error) {
    // An error must speak of the text as it was given.
    JSON.parse(text);
    throw error;
  }
}

/** Like `JSON.stringify`, but writes a `bigint` as a number. */
export function stringifyJson(value: unknown, indent?: number): string {
  try {
    return JSON.stringify(value, undefined, indent);
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    const marked = JSON.stringify(value, (_, each) => (typeof each === 'bigint' ? marker + each : each), indent);
    return marked.replace(markedInteger, '$1');
  }
}

function markLargeIntegers(text: string): string {
  const quoteOrLongNumber = /"|(?<![\d.eE+-])-?[1-9]\d{15,18}(?![\d.eE]|\s*:)/g;
  let [marked, copied] = ['', 0];
  for (let match = quoteOrLongNumber.exec(text); match; match = quoteOrLongNumber.exec(text)) {
    const { 0: token, index } = match;
    if (token === '"') quoteOrLongNumber.lastIndex = endOfString(text, index) + 1;
    else if (needsBigint(token)) {
      marked += `${text.slice(copied, index)}"${marker}${token}"`;
      copied = index + token.length;
    }
  }
  return marked + text.slice(copied);
}

function needsBigint(digits: string): boolean {
  const rounded = Math.abs(Number(digits));
  if (rounded !== Number(INT64_LIMIT)) return rounded > Number.MAX_SAFE_INTEGER && rounded < INT64_LIMIT;
  return BigInt(digits) >= -INT64_LIMIT && BigInt(digits) < INT64_LIMIT;
}

/** Replaces the marked strings in place, in a fraction of the time that a reviver takes. */
function withIntegers(value: unknown): unknown {
  if (typeof value === 'string') return value.startsWith(marker) ? BigInt(value.slice(marker.length)) : value;
  if (Array.isArray(value)) return value.map(withIntegers);
  if (isPlainObject(value)) for (const key in value) setOwn(value, key, withIntegers(value[key]));
  return value;
}

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Sets a key that came from a user. Plain assignment would treat `__proto__` as the prototype. */
export function setOwn<T>(object: Record<string, T>, key: string, value: T): void {
  if (key !== '__proto__') object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

/** Reads a key that came from a user. Plain indexing would find `constructor` on every object. */
export function getOwn<T>(object: Readonly<Record<string, T>> | undefined, key: string): T | undefined {
  return object && Object.hasOwn(object, key) ? object[key] : undefined;
}

/** A deep copy of JSON data, several times faster than `structuredClone`. */
export function cloneJson<T>(value: T): T {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(cloneJson) as T;
  const copy: Record<string, unknown> = {};
  for (const key in value) setOwn(copy, key, cloneJson(value[key]));
  return copy as T;
}

/** Deep equality of JSON data. Key order does not count, and an `undefined` field is an absent one. */
export function equalJson(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((each, i) => equalJson(each, b[i]));
  if (!isPlainObject(a) || !isPlainObject(b)) return false;
  for (const key in a) if (!equalJson(a[key], getOwn(b, key))) return false;
  for (const key in b) if (b[key] !== undefined && !Object.hasOwn(a, key)) return false;
  return true;
}
