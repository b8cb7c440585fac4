// When two values are equal, and which comes first.
import { fail } from '../limits/budget.ts';
import { exert } from '../limits/effort.ts';
import { compareText } from './text.ts';
import { Duration, Timestamp } from './time.ts';
import { Type } from './types.ts';
import { Instance, Mapping, Optional, Uint, type Value } from './values.ts';

/** A map that knows better than entry by entry whether another is the same. */
export abstract class Structure extends Mapping {
  abstract equals(other: Mapping): boolean;
}

export function equals(left: Value, right: Value): boolean {
  exert(typeof left === 'string' ? 1 + left.length / 100 : 1);
  if (typeof left === 'string' || typeof left === 'boolean' || left === null) return left === right;
  if (isNumber(left)) return isNumber(right) && compareNumbers(left, right) === 0;
  if (Array.isArray(left)) return Array.isArray(right) && equalLists(left, right);
  if (left instanceof Uint8Array) return right instanceof Uint8Array && compare(left, right) === 0;
  if (left instanceof Type) return right instanceof Type && left.isA(right);
  if (left instanceof Mapping) {
    return right instanceof Mapping && (left instanceof Structure ? left.equals(right) : equalEntries(left, right));
  }
  if (left instanceof Optional) return right instanceof Optional && equalIfPresent(left.value, right.value);
  return right instanceof Instance && left.type === right.type && left.identity === right.identity;
}

export function equalIfPresent(left: Value | undefined, right: Value | undefined): boolean {
  return left === undefined || right === undefined ? left === right : equals(left, right);
}

export function equalEntries(left: Mapping, right: Mapping): boolean {
  return left.size === right.size && left.keys().every((key) => equalIfPresent(left.get(key), right.get(key)));
}

/** What tells the items of a list apart, if it is a custom resource's list of type `set` or `map`. */
type KeyOf = (item: Value) => unknown;

const unorderedLists = new WeakMap<Value[], KeyOf>();

/** `==` then ignores the list's order, and `+` merges into it by key. In both, only the left operand decides. */
export function markUnordered(list: Value[], keyOf: KeyOf): Value[] {
  unorderedLists.set(list, keyOf);
  return list;
}

function equalLists(left: Value[], right: Value[]): boolean {
  if (left.length !== right.length) return false;
  const keyOf = unorderedLists.get(left);
  if (!keyOf) return left.every((item, index) => equalIfPresent(item, right[index]));
  const byKey = indexBy(keyOf, left);
  return right.every((item) => equalIfPresent(byKey.get(keyOf(item)), item));
}

export function concatenate(left: Value[], right: Value[]): Value[] {
  const keyOf = unorderedLists.get(left);
  const both = left.concat(right);
  return keyOf ? markUnordered([...indexBy(keyOf, both).values()], keyOf) : both;
}

function indexBy(keyOf: KeyOf, items: Value[]): Map<unknown, Value> {
  exert(items.length);
  return new Map(items.map((item) => [keyOf(item), item]));
}

type Numeric = bigint | number | Uint;

function isNumber(value: Value): value is Numeric {
  return typeof value === 'bigint' || typeof value === 'number' || value instanceof Uint;
}

/** Beside a double, an integer is rounded to one. NaN if either is NaN. */
function compareNumbers(left: Numeric, right: Numeric): number {
  const isRounded = typeof left === 'number' || typeof right === 'number';
  const plain = (value: Numeric) => (value instanceof Uint ? value.value : value);
  const [a, b] = isRounded ? [Number(plain(left)), Number(plain(right))] : [plain(left), plain(right)];
  return a === b ? 0 : a < b ? -1 : a > b ? 1 : Number.NaN;
}

/** Negative if the left one comes first. */
export function compare(left: Value, right: Value): number {
  if (isNumber(left) && isNumber(right)) {
    const order = compareNumbers(left, right);
    return Number.isNaN(order) ? fail('NaN values cannot be ordered') : order;
  }
  if (typeof left === 'string' && typeof right === 'string') return compareText(left, right);
  if (typeof left === 'boolean' && typeof right === 'boolean') return Number(left) - Number(right);
  if (left instanceof Duration && right instanceof Duration) return Number(left.nanos - right.nanos);
  if (left instanceof Timestamp && right instanceof Timestamp) return Number(left.nanos - right.nanos);
  if (!(left instanceof Uint8Array && right instanceof Uint8Array)) return fail('no such overload');
  exert(left.length / 100);
  return Buffer.compare(left, right);
}
