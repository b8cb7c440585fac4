import { isDeepStrictEqual } from 'node:util';
import { type Environment, Optional } from '@marcbachmann/cel-js';
import { exert } from '../limits/effort.ts';
import { charge, lengthOf, weigh } from '../limits/meter.ts';
import { addBinding } from './comprehensions.ts';

type Ordered = bigint | number | string | boolean | Date;

function compare(left: Ordered, right: Ordered): number {
  if (Array.isArray(left) || Array.isArray(right)) throw new Error('lists have no order');
  exert(1 + lengthOf(left));
  return left < right ? -1 : left > right ? 1 : 0;
}

function equalTo(wanted: unknown): (item: unknown) => boolean {
  const effort = 10 * weigh(wanted);
  return (item) => {
    charge(1);
    exert(effort);
    return item === wanted || (typeof item === 'object' && isDeepStrictEqual(item, wanted));
  };
}

const containsAll = (list: unknown[], wanted: unknown[]) => wanted.every((item) => list.some(equalTo(item)));

function extreme(list: Ordered[], sign: 1 | -1): Ordered {
  if (list.length === 0) throw new Error(`${sign > 0 ? 'max' : 'min'} called on empty list`);
  return list.reduce((best, item) => (compare(item, best) === sign ? item : best));
}

function sum(list: unknown[]): bigint | number {
  if (list.every((item) => typeof item === 'bigint')) return list.reduce((total, item) => total + item, 0n);
  if (list.some((item) => typeof item !== 'number' && typeof item !== 'bigint')) throw new Error('sum takes numbers');
  return list.reduce<number>((total, item) => total + Number(item), 0);
}

function slice(list: unknown[], start: bigint, end: bigint): unknown[] {
  if (start < 0 || start > end || end > list.length) throw new Error(`cannot slice(${start}, ${end})`);
  return list.slice(Number(start), Number(end));
}

function flatten(list: unknown[]): unknown[] {
  for (const item of list) if (Array.isArray(item)) charge(item.length);
  return list.flat();
}

function range(length: bigint): bigint[] {
  charge(Math.max(0, Number(length)));
  return Array.from({ length: Number(length) }, (_, index) => BigInt(index));
}

class SetsNamespace {}
class ListsNamespace {}

export function addLists(library: Environment): void {
  addBinding<unknown[]>(library, 'list.sortBy', 'list', (list, keyOf) =>
    list
      .map((item) => ({ item, key: keyOf(item) as Ordered }))
      .sort((left, right) => compare(left.key, right.key))
      .map(({ item }) => item),
  );
  library
    .registerFunction('list.isSorted(): bool', (list: Ordered[]) =>
      list.every((item, index) => compare(list[index - 1] ?? item, item) <= 0),
    )
    .registerFunction('list.sum(): dyn', sum)
    .registerFunction('list.min(): dyn', (list) => extreme(list, -1))
    .registerFunction('list.max(): dyn', (list) => extreme(list, 1))
    .registerFunction('list.indexOf(dyn): int', (list: unknown[], item) => BigInt(list.findIndex(equalTo(item))))
    .registerFunction('list.lastIndexOf(dyn): int', (list: unknown[], item) =>
      BigInt(list.findLastIndex(equalTo(item))),
    )
    .registerFunction('list.slice(int, int): list', slice)
    .registerFunction('list.flatten(): list', flatten)
    .registerFunction('list.reverse(): list', (list: unknown[]) => list.toReversed())
    .registerFunction('list.sort(): list', (list: Ordered[]) => list.toSorted(compare))
    .registerFunction('list.distinct(): list', (list: unknown[]) =>
      list.filter((item, index) => list.findIndex(equalTo(item)) === index),
    )
    .registerFunction('list.first(): optional<dyn>', (list: unknown[]) => Optional.of(list[0]))
    .registerFunction('list.last(): optional<dyn>', (list: unknown[]) => Optional.of(list.at(-1)))
    .registerType('ListsNamespace', ListsNamespace)
    .registerConstant('lists', 'ListsNamespace', new ListsNamespace())
    .registerFunction('ListsNamespace.range(int): list<int>', (_, length) => range(length))
    .registerType('SetsNamespace', SetsNamespace)
    .registerConstant('sets', 'SetsNamespace', new SetsNamespace())
    .registerFunction('SetsNamespace.contains(list, list): bool', (_, list, wanted) => containsAll(list, wanted))
    .registerFunction(
      'SetsNamespace.equivalent(list, list): bool',
      (_, left, right) => containsAll(left, right) && containsAll(right, left),
    )
    .registerFunction('SetsNamespace.intersects(list, list): bool', (_, left: unknown[], right: unknown[]) =>
      left.some((item) => right.some(equalTo(item))),
    );
}
