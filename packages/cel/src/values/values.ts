// What expressions compute with. An `int` is a bigint, a `double` a number, `bytes` a Uint8Array and a list an array.
import { countCharacters } from './text.ts';
import { BOOL, BYTES, DOUBLE, INT, LIST, MAP, NULL, OPTIONAL, STRING, TYPE, Type, UINT } from './types.ts';

export type Value = null | boolean | bigint | number | string | Uint8Array | Value[] | Type | Instance;

export const MAX_INT = 2n ** 63n - 1n;
export const MIN_INT = -(2n ** 63n);
export const MAX_UINT = 2n ** 64n - 1n;

/** A value for which JavaScript has no type of its own. */
export abstract class Instance {
  abstract readonly type: Type;

  /** What costs are reckoned by. */
  get size(): number {
    return 1;
  }

  /** Two instances of one type are equal if these are. */
  get identity(): unknown {
    return this;
  }
}

export class Uint extends Instance {
  readonly type = UINT;
  readonly value: bigint;

  constructor(value: bigint) {
    super();
    this.value = value;
  }

  override toString(): string {
    return String(this.value);
  }
}

/** A value that may be absent, as `object.?spec` yields. */
export class Optional extends Instance {
  static readonly none = new Optional(undefined);

  readonly type = OPTIONAL;
  readonly value: Value | undefined;

  constructor(value: Value | undefined) {
    super();
    this.value = value;
  }

  override get size(): number {
    return this.value === undefined ? 1 : sizeOf(this.value);
  }
}

/** A map, or an object, which at run time is a map from the names of its fields. */
export abstract class Mapping extends Instance {
  readonly type = MAP;

  abstract get(key: Value): Value | undefined;
  abstract keys(): readonly Value[];

  override get size(): number {
    return this.keys().length;
  }

  *entries(): Iterable<[key: Value, value: Value]> {
    for (const key of this.keys()) yield [key, this.get(key) ?? null];
  }
}

/** A map that an expression made. */
export class ValueMap extends Mapping {
  readonly #entries = new Map<Value, [Value, Value]>();

  constructor(entries: Iterable<readonly [Value, Value]> = []) {
    super();
    for (const [key, value] of entries) this.set(key, value);
  }

  override get size(): number {
    return this.#entries.size;
  }

  get(key: Value): Value | undefined {
    return this.#entries.get(asKey(key))?.[1];
  }

  set(key: Value, value: Value): void {
    this.#entries.set(asKey(key), [key, value]);
  }

  delete(key: Value): void {
    this.#entries.delete(asKey(key));
  }

  keys(): Value[] {
    return Array.from(this.#entries.values(), ([key]) => key);
  }

  override entries(): Iterable<[Value, Value]> {
    return this.#entries.values();
  }
}

/** `1`, `1u` and `1.0` are one key. */
export function asKey(value: Value): Value {
  if (value instanceof Uint) return value.value;
  return typeof value === 'number' && Number.isInteger(value) ? BigInt(value) : value;
}

export function typeOf(value: Value): Type {
  if (typeof value === 'string') return STRING;
  if (typeof value === 'bigint') return INT;
  if (typeof value === 'boolean') return BOOL;
  if (typeof value === 'number') return DOUBLE;
  if (value === null) return NULL;
  if (value instanceof Instance) return value.type;
  if (value instanceof Type) return TYPE;
  return Array.isArray(value) ? LIST : BYTES;
}

/** In characters, bytes, items or entries. Anything else counts as 1. */
export function sizeOf(value: Value): number {
  if (typeof value === 'string') return countCharacters(value);
  if (value instanceof Instance) return value.size;
  return Array.isArray(value) || value instanceof Uint8Array ? value.length : 1;
}
