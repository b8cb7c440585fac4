// In a custom resource, a list of type `set` or `map` has no order: `==` ignores it, and `+` merges by key.
import { charge } from './meter.ts';

/** The fields that tell a list's items apart. A set has none: each item is its own key. */
const keysOfList = new WeakMap<object, readonly string[]>();

export function markKeyed(list: unknown[], keys: readonly string[] | undefined): unknown[] {
  if (keys) keysOfList.set(list, keys);
  return list;
}

/** A text that two values share exactly if they are equal, with the items of keyed lists in any order. */
function fingerprint(value: unknown): string {
  charge(1);
  if (Array.isArray(value)) {
    const items = value.map(fingerprint);
    return `[${keysOfList.has(value) ? items.sort() : items}]`;
  }
  if (value instanceof Map) return `{${[...value].map(fingerprint).sort()}}`;
  return typeof value === 'string' || value instanceof Date ? JSON.stringify(value) : String(value);
}

/** For two values that differ as they stand. As in Kubernetes, the left one decides whether order counts. */
export function differOnlyInOrder(left: unknown, right: unknown): boolean {
  if (!Array.isArray(left) || !Array.isArray(right)) {
    return left instanceof Map && right instanceof Map && fingerprint(left) === fingerprint(right);
  }
  return fingerprint(left) === fingerprint(markKeyed([...right], keysOfList.get(left)));
}

/** Nothing, unless the left list is keyed. An item on the right takes the place of the one with its key. */
export function mergeKeyed(left: unknown, right: unknown): unknown[] | undefined {
  if (!Array.isArray(left) || !Array.isArray(right)) return undefined;
  const keys = keysOfList.get(left);
  if (!keys) return undefined;
  const keyOf = (item: unknown) =>
    fingerprint(keys.length > 0 && item instanceof Map ? keys.map((key) => item.get(key)) : item);
  return markKeyed([...new Map([...left, ...right].map((item) => [keyOf(item), item])).values()], keys);
}
