// A pattern is what several samples of a value have in common. It starts as one sample, and each further one widens it:
// where two disagree, anything will do. That is how generated names and passwords are told from what must not change.
import { getOwn, isPlainObject } from '@coracle/api';
import { type Pairing, pair } from './pair.ts';

export type Pattern =
  | { is: 'anything' }
  | { is: 'value'; value: unknown }
  /** `isOpen` says that the samples had different keys, so others are allowed too. */
  | { is: 'map'; fields: Map<string, Pattern>; isOpen: boolean }
  | { is: 'list'; items: Pattern[] };

export interface Mismatch {
  /** As `status.conditions[Ready].reason`. */
  path: string;
  /** Either is left out where there is no such field. */
  expected?: unknown;
  found?: unknown;
}

const ANYTHING: Pattern = { is: 'anything' };

export function patternOf(sample: unknown): Pattern {
  if (Array.isArray(sample)) return { is: 'list', items: sample.map(patternOf) };
  if (!isPlainObject(sample)) return { is: 'value', value: sample };
  const fields = new Map(Object.entries(sample).map(([key, value]) => [key, patternOf(value)]));
  return { is: 'map', fields, isOpen: false };
}

export function widen(pattern: Pattern, sample: unknown): Pattern {
  if (pattern.is === 'value' && pattern.value === sample) return pattern;
  if (pattern.is === 'list' && Array.isArray(sample) && sample.length === pattern.items.length) {
    return { is: 'list', items: pairItems(pattern.items, sample).pairs.map(([item, found]) => widen(item, found)) };
  }
  if (pattern.is === 'map' && isPlainObject(sample)) {
    const shared = [...pattern.fields].filter(([key]) => Object.hasOwn(sample, key));
    const fields = new Map(shared.map(([key, field]) => [key, widen(field, sample[key])]));
    const isOpen = pattern.isOpen || fields.size < Math.max(pattern.fields.size, Object.keys(sample).length);
    return { is: 'map', fields, isOpen };
  }
  return ANYTHING;
}

export function mismatches(pattern: Pattern, found: unknown, path = ''): Mismatch[] {
  if (pattern.is === 'anything' && found !== undefined) return [];
  if (pattern.is === 'value' && pattern.value === found) return [];
  if (pattern.is === 'list' && Array.isArray(found)) {
    const { pairs, missing, extra } = pairItems(pattern.items, found);
    const at = (item: unknown) => `${path}[${labelOf(item) ?? ''}]`;
    return [
      ...pairs.flatMap(([item, partner]) => mismatches(item, partner, at(partner))),
      ...missing.map(exampleOf).map((expected) => ({ path: at(expected), expected })),
      ...extra.map((item) => ({ path: at(item), found: item })),
    ];
  }
  if (pattern.is === 'map' && (isPlainObject(found) || found === undefined)) {
    const at = (key: string) => (path ? `${path}.${key}` : key);
    const others = Object.entries(found ?? {}).filter(([key]) => !pattern.isOpen && !pattern.fields.has(key));
    return [
      ...[...pattern.fields].flatMap(([key, field]) => mismatches(field, getOwn(found, key), at(key))),
      ...others.flatMap(([key, value]) => unexpected(value, at(key))),
    ];
  }
  return [{ path, expected: exampleOf(pattern), found }];
}

/** Field by field, so that each can be ignored by its own path. */
function unexpected(found: unknown, path: string): Mismatch[] {
  return isPlainObject(found) ? mismatches(patternOf({}), found, path) : [{ path, found }];
}

export function exampleOf(pattern: Pattern): unknown {
  switch (pattern.is) {
    case 'anything':
      return '<anything>';
    case 'value':
      return pattern.value;
    case 'list':
      return pattern.items.map(exampleOf);
    case 'map':
      return Object.fromEntries([...pattern.fields].map(([key, field]) => [key, exampleOf(field)]));
  }
}

/** The order of conditions, finalizers and owners depends on who came first, so no list's order is compared. */
function pairItems(items: readonly Pattern[], found: readonly unknown[]): Pairing<Pattern, unknown> {
  const labels = new Map(items.map((item) => [item, labelOf(exampleOf(item))]));
  const isUnique = new Set(labels.values()).size === items.length;
  return pair(items, found, {
    isSame: (item, other) =>
      (isUnique && labels.get(item) !== undefined && labels.get(item) === labelOf(other)) ||
      (item.is === 'value' && item.value === other),
    distance: (item, other) => mismatches(item, other).length,
  });
}

function labelOf(item: unknown): string | undefined {
  const label = isPlainObject(item) ? (item.name ?? item.type) : undefined;
  return typeof label === 'string' ? label : undefined;
}
