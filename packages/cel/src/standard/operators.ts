// Arithmetic, comparison and membership.
import { declare, type Overload } from '../functions/overload.ts';
import { type Argument, bySize, ifTyped, type Price, type Size, scan, UNBOUNDED } from '../functions/prices.ts';
import { fail } from '../limits/budget.ts';
import { makeRoom } from '../limits/meter.ts';
import { compare, concatenate, equals } from '../values/comparison.ts';
import { checkedInt, checkedUint } from '../values/numbers.ts';
import { type Mapping, sizeOf, type Uint, type Value } from '../values/values.ts';

const INTEGER_ARITHMETIC: Record<string, (a: bigint, b: bigint) => bigint> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => (b === 0n ? fail('division by zero') : a / b),
  // The remainder fails wherever the quotient does.
  '%': (a, b) => (b === 0n ? fail('modulus by zero') : a - b * (b < 0n ? checkedInt(a / b) : a / b)),
};

const arithmetic = [
  ...Object.entries(INTEGER_ARITHMETIC).flatMap(([sign, apply]) => [
    declare(`_${sign}_(int, int): int`, (a: bigint, b: bigint) => checkedInt(apply(a, b))),
    declare(`_${sign}_(uint, uint): uint`, (a: Uint, b: Uint) => checkedUint(apply(a.value, b.value))),
  ]),
  declare('_+_(double, double): double', (a: number, b: number) => a + b),
  declare('_-_(double, double): double', (a: number, b: number) => a - b),
  declare('_*_(double, double): double', (a: number, b: number) => a * b),
  declare('_/_(double, double): double', (a: number, b: number) => a / b),
  declare('-_(int): int', (a: bigint) => checkedInt(-a)),
  declare('-_(double): double', (a: number) => -a),
  declare('!_(bool): bool', (a: boolean) => !a),
];

const together = (a: Size, b: Size): Size => ({ min: a.min + b.min, max: Math.min(a.max + b.max, UNBOUNDED) });
const COPYING = ifTyped(bySize((a, b) => scan(a + b), together));

function joining<T extends { length: number }>(join: (a: T, b: T) => Value): (a: T, b: T) => Value {
  return (a, b) => {
    makeRoom(a.length + b.length);
    return join(a, b);
  };
}

const concatenation = [
  declare(
    '_+_(string, string): string',
    joining<string>((a, b) => a + b),
    COPYING,
  ),
  declare(
    '_+_(bytes, bytes): bytes',
    joining<Uint8Array>((a, b) => Buffer.concat([a, b])),
    COPYING,
  ),
  declare(
    '_+_(list<A>, list<A>): list<A>',
    joining(concatenate),
    bySize(() => 1, together),
  ),
];

const COMPARING = bySize((a, b) => scan(Math.min(a, b)));

/** Kubernetes' own types have prices of their own. */
function estimateEquality(left: Argument, right: Argument): number {
  const { name } = left.type;
  if (!left.type.isA(right.type) || !/^(kubernetes|net)\./.test(name)) return COMPARING.estimate(left, right).cost;
  if (name === 'kubernetes.NamedFormat') return scan(64);
  return name === 'kubernetes.URL' && right.size.max < UNBOUNDED ? scan(right.size.max) : 1;
}

const EQUALITY: Price = { ...COMPARING, estimate: (left, right) => ({ cost: estimateEquality(left, right) }) };

const ORDERS: Record<string, (order: number) => boolean> = {
  '<': (order) => order < 0,
  '<=': (order) => order <= 0,
  '>': (order) => order > 0,
  '>=': (order) => order >= 0,
};

const NUMBERS = ['int', 'uint', 'double'];
export const ORDERED_TYPES = [...NUMBERS, 'bool', 'duration', 'timestamp', 'string', 'bytes'];

function ordering(sign: string, holds: (order: number) => boolean): Overload[] {
  const run = (a: Value, b: Value) => holds(compare(a, b));
  return ORDERED_TYPES.flatMap((left) => {
    const price = left === 'string' || left === 'bytes' ? ifTyped(COMPARING) : undefined;
    const rights = NUMBERS.includes(left) ? NUMBERS : [left];
    return rights.map((right) => declare(`_${sign}_(${left}, ${right}): bool`, run, price));
  });
}

export const contains = (list: readonly Value[], wanted: Value): boolean => list.some((item) => equals(wanted, item));

const comparison = [
  declare('_==_(A, A): bool', equals, EQUALITY),
  declare('_!=_(A, A): bool', (a: Value, b: Value) => !equals(a, b), COMPARING),
  ...Object.entries(ORDERS).flatMap(([sign, holds]) => ordering(sign, holds)),
  declare(
    '@in(A, list<A>): bool',
    (item: Value, list: Value[]) => contains(list, item),
    ifTyped(bySize((_, size) => size)),
  ),
  declare('@in(A, map<A, B>): bool', (key: Value, map: Mapping) => map.get(key) !== undefined),
];

const sizes = ['string', 'bytes', 'list<A>', 'map<A, B>'].flatMap((type) =>
  [`size(${type}): int`, `${type}.size(): int`].map((signature) =>
    declare(signature, (value: Value) => BigInt(sizeOf(value))),
  ),
);

/** These do not evaluate all their arguments first, so the compiler has code of its own for each. */
const specialForms = [
  '_?_:_(bool, A, A): A',
  '_[_](list<A>, int): A',
  '_[_](map<A, B>, A): B',
  '_[_](optional<list<A>>, int): optional<A>',
  '_[_](optional<map<A, B>>, A): optional<B>',
  '_[?_](list<A>, int): optional<A>',
  '_[?_](optional<list<A>>, int): optional<A>',
  '_[?_](map<A, B>, A): optional<B>',
  '_[?_](optional<map<A, B>>, A): optional<B>',
  'optional<A>.or(optional<A>): optional<A>',
  'optional<A>.orValue(A): A',
].map((signature) => declare(signature, () => fail('no such overload')));

export const operators = [...arithmetic, ...concatenation, ...comparison, ...sizes, ...specialForms];
