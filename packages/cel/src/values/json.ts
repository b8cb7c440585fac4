// JSON as expressions see it. A part is converted only when it is read, so a rule costs no more on a large object.
import { getOwn, isPlainObject } from '@coracle/api';
import { exert } from '../limits/effort.ts';
import { equalEntries, Structure } from './comparison.ts';
import type { Mapping, Value } from './values.ts';

/** With no schema to go by, a whole number is an `int`. */
export function fromJson(json: unknown): Value {
  if (typeof json === 'number') return Number.isSafeInteger(json) ? BigInt(json) : json;
  if (typeof json === 'string' || typeof json === 'boolean' || typeof json === 'bigint') return json;
  if (Array.isArray(json)) return fromItems(json);
  return isPlainObject(json) ? new JsonMap(json, fromJson) : null;
}

function fromItems(items: readonly unknown[]): Value[] {
  exert(items.length);
  return items.map(fromJson);
}

type Convert = (json: unknown, key: string) => Value | undefined;

export class JsonMap extends Structure {
  readonly json: Readonly<Record<string, unknown>>;
  readonly #convert: Convert;
  #keys: string[] | undefined;
  /** So that a loop which reads a list does not convert it each time. */
  #converted: Map<string, Value | undefined> | undefined;

  constructor(json: Readonly<Record<string, unknown>>, convert: Convert) {
    super();
    this.json = json;
    this.#convert = convert;
  }

  get(key: Value): Value | undefined {
    return typeof key === 'string' ? this.read(key) : undefined;
  }

  keys(): readonly string[] {
    return this.jsonKeys();
  }

  equals(other: Mapping): boolean {
    return equalEntries(this, other);
  }

  protected jsonKeys(): readonly string[] {
    if (this.#keys) return this.#keys;
    this.#keys = Object.keys(this.json).filter((key) => this.json[key] !== undefined);
    exert(this.#keys.length);
    return this.#keys;
  }

  protected read(key: string): Value | undefined {
    const json = getOwn(this.json, key);
    if (json === undefined) return undefined;
    if (typeof json !== 'object') return this.#convert(json, key);
    this.#converted ??= new Map();
    if (!this.#converted.has(key)) this.#converted.set(key, this.#convert(json, key));
    return this.#converted.get(key);
  }
}
