// Functions that make one list from another. Kubernetes 1.34 runs them in stored expressions, but refuses them in new
// ones, so that a cluster can go back to 1.33.
import { declare } from '../functions/overload.ts';
import { type Argument, exactly, NEW_LIST_COST, type Price, type Size, UNBOUNDED } from '../functions/prices.ts';
import { fail } from '../limits/budget.ts';
import { exert } from '../limits/effort.ts';
import { makeRoom } from '../limits/meter.ts';
import { compare } from '../values/comparison.ts';
import { sizeOf, typeOf, type Value } from '../values/values.ts';
import { contains, ORDERED_TYPES } from './operators.ts';

function slice(list: Value[], start: bigint, end: bigint): Value[] {
  const cannot = (why: string) => fail(`cannot slice(${start}, ${end}), ${why}`);
  if (start < 0n || end < 0n) cannot('negative indexes not supported');
  if (start > end) cannot('start index must be less than or equal to end index');
  if (end > list.length) cannot(`list is length ${list.length}`);
  return list.slice(Number(start), Number(end));
}

function flatten(list: Value[], depth = 1n, into: Value[] = []): Value[] {
  if (depth < 0n) fail('level must be non-negative');
  for (const item of list) {
    exert(1);
    if (Array.isArray(item) && depth > 0n) flatten(item, depth - 1n, into);
    else if (into.push(item) % 10_000 === 0) makeRoom(into.length);
  }
  return into;
}

function distinct(list: Value[]): Value[] {
  const kept: Value[] = [];
  for (const item of list) if (!contains(kept, item)) kept.push(item);
  return kept;
}

function sortByKeys(list: Value[], keys = list): Value[] {
  if (new Set(keys.map(typeOf)).size > 1) fail('list elements must have the same type');
  const keyed = list.map((item, index) => ({ item, key: keys[index] ?? null }));
  return keyed.sort((a, b) => compare(a.key, b.key)).map(({ item }) => item);
}

const allocating = (steps: number) => Math.floor(steps) + 1 + NEW_LIST_COST;
const making = (size: Size, passes = 1) => ({ cost: allocating(Math.ceil(size.max * passes)), size });
const constant = ({ literal }: Argument, otherwise: number) =>
  typeof literal === 'bigint' ? Math.max(Number(literal), 0) : otherwise;

/** Priced as if each item of the last argument were compared with every other. */
function pairwise(type: string): Price {
  const passesFor = (name: string) => (name === 'string' || name === 'bytes' ? 2.1 : 2);
  return {
    actual(list, keys = list) {
      const [first = null] = Array.isArray(keys) ? keys : [];
      return allocating(sizeOf(keys) ** 2 * passesFor(typeOf(first).name));
    },
    estimate: (list, { size } = list) =>
      making({ min: size.min ** 2, max: Math.min(size.max ** 2, UNBOUNDED) }, passesFor(type)),
  };
}

const FLATTENING: Price = {
  actual: (list, depth = 1n) => allocating(sizeOf(list) * Math.max(Number(depth), 0)),
  estimate: ({ size }, depth?: Argument) => making(size, depth ? constant(depth, UNBOUNDED) : 1),
};

export const rearranging = [
  declare('list<A>.slice(int, int): list<A>', slice, {
    actual: (list, start, end) => allocating(Math.min(Math.max(Number(end) - Number(start), 0), sizeOf(list))),
    estimate: ({ size }, start, end) => making(exactly(Math.max(constant(end, size.max) - constant(start, 0), 0))),
  }),
  declare('list<dyn>.flatten(): list<dyn>', flatten, FLATTENING),
  declare('list<dyn>.flatten(int): list<dyn>', flatten, FLATTENING),
  declare('list<A>.reverse(): list<A>', (list: Value[]) => list.toReversed(), {
    actual: (list) => allocating(sizeOf(list)),
    estimate: ({ size }) => making(size),
  }),
  declare('list<A>.distinct(): list<A>', distinct, pairwise('A')),
  declare(
    'lists.range(int): list<int>',
    (length: bigint) => Array.from({ length: Number(length) }, (_, index) => BigInt(index)),
    {
      actual: (length) => allocating(Math.max(Number(length), 0)),
      estimate: (length) => making(exactly(constant(length, UNBOUNDED))),
    },
  ),
  ...ORDERED_TYPES.flatMap((type) => [
    declare(`list<${type}>.sort(): list<${type}>`, sortByKeys, pairwise(type)),
    declare(`list<A>.@sortByAssociatedKeys(list<${type}>): list<A>`, sortByKeys, pairwise(type)),
  ]),
];
