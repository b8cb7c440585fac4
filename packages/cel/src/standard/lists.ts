// Searching, ordering and summing lists, and treating them as sets.
import { declare } from '../functions/overload.ts';
import { bySize, type Price, scan } from '../functions/prices.ts';
import { fail } from '../limits/budget.ts';
import { exert } from '../limits/effort.ts';
import { compare, equals } from '../values/comparison.ts';
import { checkedInt, checkedUint } from '../values/numbers.ts';
import { Duration } from '../values/time.ts';
import { BYTES, STRING } from '../values/types.ts';
import { Mapping, Uint, type Value } from '../values/values.ts';
import { contains, ORDERED_TYPES } from './operators.ts';

/** What it costs to walk through all of a value. */
function weigh(value: Value): number {
  exert(1);
  if (typeof value === 'string' || value instanceof Uint8Array) return Math.floor(Buffer.byteLength(value) * 0.1);
  if (value instanceof Mapping) return weigh([...value.entries()]);
  return Array.isArray(value) ? value.reduce<number>((sum, item) => sum + weigh(item), 0) : 1;
}

const WALKING: Price = {
  actual: weigh,
  estimate({ type, size, itemSize }) {
    if (type.params.length === 0) return { cost: scan(size.max) };
    return { cost: size.max * (type.first === STRING || type.first === BYTES ? 1 + scan(itemSize.max) : 1) };
  },
};

function add(sum: Value, item: Value): Value {
  if (typeof sum === 'bigint' && typeof item === 'bigint') return checkedInt(sum + item);
  if (typeof sum === 'number' && typeof item === 'number') return sum + item;
  if (sum instanceof Uint && item instanceof Uint) return checkedUint(sum.value + item.value);
  if (sum instanceof Duration && item instanceof Duration) return new Duration(sum.nanos + item.nanos);
  return fail('no such overload');
}

const ZEROS = { int: 0n, uint: new Uint(0n), double: 0, duration: new Duration(0n) };

function extreme(name: string, direction: number): (list: Value[]) => Value {
  return (list) => {
    if (list.length === 0) fail(`${name} called on empty list`);
    return list.reduce((best, item) => (compare(item, best) * direction > 0 ? item : best));
  };
}

const isSorted = (list: Value[]) => list.every((item, index) => compare(list[index - 1] ?? item, item) <= 0);
const containsAll = (list: Value[], items: Value[]) => items.every((item) => contains(list, item));
const pairwise = (passes: number) => bySize((left, right) => 1 + left * right * passes);

export const lists = [
  ...ORDERED_TYPES.flatMap((type) => [
    declare(`list<${type}>.isSorted(): bool`, isSorted, WALKING),
    declare(`list<${type}>.min(): ${type}`, extreme('min', -1), WALKING),
    declare(`list<${type}>.max(): ${type}`, extreme('max', 1), WALKING),
  ]),
  ...Object.entries(ZEROS).map(([type, zero]) =>
    declare(`list<${type}>.sum(): ${type}`, (list: Value[]) => list.reduce(add, zero), WALKING),
  ),
  declare(
    'list<A>.indexOf(A): int',
    (list: Value[], wanted: Value) => BigInt(list.findIndex((item) => equals(item, wanted))),
    WALKING,
  ),
  declare(
    'list<A>.lastIndexOf(A): int',
    (list: Value[], wanted: Value) => BigInt(list.findLastIndex((item) => equals(item, wanted))),
    WALKING,
  ),
  declare('sets.contains(list<A>, list<A>): bool', containsAll, pairwise(1)),
  declare(
    'sets.intersects(list<A>, list<A>): bool',
    (a: Value[], b: Value[]) => a.some((item) => contains(b, item)),
    pairwise(1),
  ),
  declare(
    'sets.equivalent(list<A>, list<A>): bool',
    (a: Value[], b: Value[]) => containsAll(a, b) && containsAll(b, a),
    pairwise(2),
  ),
];
