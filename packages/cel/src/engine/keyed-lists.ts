// In a custom resource, a list of type `set` or `map` has no order: `==` ignores it, and `+` merges by key.
import { exert } from '../limits/effort.ts';
import { charge, weigh } from '../limits/meter.ts';

/** The fields that tell a list's items apart. A set has none: each item is its own key. */
const keysOfList = new WeakMap<object, readonly string[]>();

export function markKeyed(list: unknown[], keys: readonly string[] | undefined): unknown[] {
  if (keys) keysOfList.set(list, keys);
  return list;
}

/** A text that two values share exactly if they are equal, with the items of keyed lists in any order. */
function fingerprint(value: unknown): string {
  exert(10);
  if (Array.isArray(value)) {
    const items = value.map(fingerprint);
    return `[${keysOfList.has(value) ? items.sort() : items}]`;
  }
  if (value instanceof Map) return `{${[...value].map(fingerprint).sort()}}`;
  return typeof value === 'string' || value instanceof Date ? JSON.stringify(value) : String(value);
}

/** For two values that differ as they stand. As in Kubernetes, the left one decides whether order counts. */
export function differOnlyInOrder(left: unknown, right: unknown): boolean {
  const areLists = Array.isArray(left) && Array.isArray(right);
  if (!areLists && !(left instanceof Map && right instanceof Map)) return false;
  if (weigh(left) !== weigh(right)) return false;
  chargeFingerprint(left);
  return fingerprint(left) === fingerprint(areLists ? markKeyed([...right], keysOfList.get(left)) : right);
}

/** At this rate, an expression can afford the largest object. */
function chargeFingerprint(value: unknown): void {
  charge(weigh(value) / 4);
}

/** Nothing, unless the left list is keyed. An item on the right takes the place of the one with its key. */
export function mergeKeyed(left: unknown, right: unknown): unknown[] | undefined {
  if (!Array.isArray(left) || !Array.isArray(right)) return undefined;
  const keys = keysOfList.get(left);
  if (!keys) return undefined;
  chargeFingerprint([left, right]);
  const keyOf = (item: unknown) =>
    fingerprint(keys.length > 0 && item instanceof Map ? keys.map((key) => item.get(key)) : item);
  return markKeyed([...new Map([...left, ...right].map((item) => [keyOf(item), item])).values()], keys);
}
