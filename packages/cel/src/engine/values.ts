import { parse } from '@marcbachmann/cel-js';
import { exert } from '../limits/effort.ts';
import { isDuration } from './costs.ts';
import { markKeyed } from './keyed-lists.ts';

/**
 * What is known about a variable. `map` has string keys; `fields` is an object with exactly those fields.
 * A list with `keys` is unordered: a set if there are none.
 */
export type CelType =
  | 'dyn'
  | 'bool'
  | 'int'
  | 'double'
  | 'string'
  | 'bytes'
  | 'timestamp'
  | 'duration'
  | { readonly list: CelType; readonly keys?: readonly string[] | undefined }
  | { readonly map: CelType }
  | { readonly optional: CelType }
  | { readonly fields: Readonly<Record<string, CelType>> };

/** The lists and objects that were converted before. Rules at many depths of one object then share the work. */
export type Converted = Map<object, { type: CelType; value: unknown }>;

const noFields: ReadonlyMap<string, unknown> = new Map();

/** Turns JSON into what expressions see. A whole number is an `int` unless its type says `double`. */
export function toCel(value: unknown, type: CelType = 'dyn', converted?: Converted): unknown {
  exert(2);
  if (value === undefined || value === null) return null;
  if (typeof value === 'number') return type !== 'double' && Number.isInteger(value) ? BigInt(value) : value;
  if (typeof value === 'bigint') return type === 'double' ? Number(value) : value;
  if (typeof value === 'string') return fromString(value, type);
  if (typeof value !== 'object') return value;
  const known = converted?.get(value);
  if (known?.type === type) return known.value;
  const result = Array.isArray(value) ? fromList(value, type, converted) : fromObject(value, type, converted);
  if (result !== noFields) converted?.set(value, { type, value: result });
  return result;
}

function fromList(list: unknown[], type: CelType, converted: Converted | undefined): unknown[] {
  const items = list.map((item) => toCel(item, memberType(type, ''), converted));
  return typeof type === 'object' && 'list' in type ? markKeyed(items, type.keys) : items;
}

/** A Map, because the engine would mistake an object with a field named `constructor` for a class. */
function fromObject(object: object, type: CelType, converted: Converted | undefined): ReadonlyMap<string, unknown> {
  const fields = new Map<string, unknown>();
  const nullIsAbsent = typeof type === 'object' && 'fields' in type;
  for (const name of Object.keys(object)) {
    const field: unknown = Reflect.get(object, name);
    if (field === undefined || (field === null && nullIsAbsent)) continue;
    fields.set(name, toCel(field, memberType(type, name), converted));
  }
  return fields.size > 0 ? fields : noFields;
}

function memberType(type: CelType, name: string): CelType {
  if (typeof type === 'string' || 'optional' in type) return 'dyn';
  if ('list' in type) return type.list;
  if ('map' in type) return type.map;
  return (Object.hasOwn(type.fields, name) && type.fields[name]) || 'dyn';
}

function fromString(text: string, type: CelType): unknown {
  if (type === 'bytes') return new Uint8Array(Buffer.from(text, 'base64'));
  if (type === 'timestamp') return new Date(text);
  return type === 'duration' ? durationOrText(text) : text;
}

const parseDuration = parse('duration(text)');

/** A malformed duration stays a string, so that the rule which uses it fails and no other. */
function durationOrText(text: string): unknown {
  return isDuration(text) ? parseDuration({ text }) : text;
}

/** The entries of a CEL map, which is a `Map` when it came from JSON and an object when it was a literal. */
export function entriesOf(map: object): [unknown, unknown][] {
  return map instanceof Map ? [...map] : Object.entries(map);
}
