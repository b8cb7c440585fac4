// Values that may be absent.
import { declare } from '../functions/overload.ts';
import { fail } from '../limits/budget.ts';
import { exert } from '../limits/effort.ts';
import { Duration, EARLIEST, Timestamp } from '../values/time.ts';
import { asKey, Mapping, Optional, sizeOf, type Value } from '../values/values.ts';

function isZero(value: Value): boolean {
  if (value instanceof Duration) return value.nanos === 0n;
  if (value instanceof Timestamp) return value.nanos === EARLIEST;
  if (value instanceof Mapping) return value.size === 0;
  if (Array.isArray(value) || value instanceof Uint8Array) return sizeOf(value) === 0;
  return value === null || value === false || value === '' || asKey(value) === 0n;
}

function unwrapAll(items: Value[]): Value[] {
  exert(items.length);
  const values = items.map((item) => (item instanceof Optional ? item.value : fail('a value is not optional')));
  return values.filter((value) => value !== undefined);
}

export const optionals = [
  declare('optional.of(A): optional<A>', (value: Value) => new Optional(value)),
  declare('optional.ofNonZeroValue(A): optional<A>', (value: Value) => new Optional(isZero(value) ? undefined : value)),
  declare('optional.none(): optional<A>', () => Optional.none),
  declare('optional<A>.hasValue(): bool', ({ value }: Optional) => value !== undefined),
  declare('optional<A>.value(): A', ({ value }: Optional) =>
    value === undefined ? fail('optional.none() dereference') : value,
  ),
  declare('list<A>.first(): optional<A>', (list: Value[]) => new Optional(list[0])),
  declare('list<A>.last(): optional<A>', (list: Value[]) => new Optional(list.at(-1))),
  declare('optional.unwrap(list<optional<A>>): list<A>', unwrapAll),
  declare('list<optional<A>>.unwrapOpt(): list<A>', unwrapAll),
];
