// Which fields differ between two states of an object.
import { equalJson, isPlainObject } from '@coracle/api';

/** A side is undefined if the field is absent there. */
export interface Difference {
  path: string;
  from: unknown;
  to: unknown;
}

const BOOKKEEPING = /^metadata\.(resourceVersion|managedFields|generation|annotations\.kubectl.*last-applied-conf)/;
const DEEPEST_PATH = 12;

/** Lists of containers, ports and conditions are told apart by one of these, and not by their place. */
const ITEM_KEYS = ['name', 'type'];

export function differences(from: unknown, to: unknown, path = '', depth = 0): Difference[] {
  if (BOOKKEEPING.test(path) || equalJson(from, to)) return [];
  const parts = depth < DEEPEST_PATH ? (fieldsOf(from, to, path) ?? itemsOf(from, to, path)) : undefined;
  if (!parts) return [{ path, from, to }];
  return parts.flatMap((part) => differences(part.from, part.to, part.path, depth + 1));
}

/** A map that comes or goes is entered too, so that a label has one path whether or not it is the only one. */
function fieldsOf(from: unknown = {}, to: unknown = {}, path: string): Difference[] | undefined {
  if (!isPlainObject(from) || !isPlainObject(to)) return undefined;
  const [before, after] = [new Map(Object.entries(from)), new Map(Object.entries(to))];
  return pairUp(before, after, (key) => (path ? `${path}.${key}` : key));
}

function itemsOf(from: unknown = [], to: unknown = [], path: string): Difference[] | undefined {
  if (!Array.isArray(from) || !Array.isArray(to)) return undefined;
  for (const key of ITEM_KEYS) {
    const [before, after] = [byKey(from, key), byKey(to, key)];
    if (!before || !after) continue;
    const items = pairUp(before, after, (name) => `${path}[${name}]`);
    // If no item differs, their order does.
    return items?.some((item) => !equalJson(item.from, item.to)) ? items : undefined;
  }
  if (from.length !== to.length || !to.every(isPlainObject)) return undefined;
  return pairUp(new Map(from.entries()), new Map(to.entries()), (index) => `${path}[${index}]`);
}

function byKey(items: readonly unknown[], key: string): Map<string, unknown> | undefined {
  const named = new Map<string, unknown>();
  for (const item of items) {
    const name = isPlainObject(item) ? item[key] : undefined;
    if (typeof name !== 'string' || named.has(name)) return undefined;
    named.set(name, item);
  }
  return named;
}

function pairUp<K>(
  before: ReadonlyMap<K, unknown>,
  after: ReadonlyMap<K, unknown>,
  pathOf: (key: K) => string,
): Difference[] | undefined {
  const keys = [...new Set([...before.keys(), ...after.keys()])];
  if (keys.length === 0) return undefined;
  return keys.map((key) => ({ path: pathOf(key), from: before.get(key), to: after.get(key) }));
}
