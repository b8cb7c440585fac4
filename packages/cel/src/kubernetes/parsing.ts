// What the types that are read from a string have in common.
import type { Declare, Overload } from '../functions/overload.ts';
import { attempt, Failure } from '../limits/budget.ts';

/** Makes `isURL` of `url`, and so on. */
export function succeeds<Args extends unknown[]>(read: (...args: Args) => unknown): (...args: Args) => boolean {
  return (...args) => !(attempt(() => read(...args)) instanceof Failure);
}

/** Such types have methods in place of `<` and `>`. */
export function comparisons<T>(declare: Declare, type: string, compare: (a: T, b: T) => number): Overload[] {
  return [
    declare(`${type}.isLessThan(${type}): bool`, (a: T, b: T) => compare(a, b) < 0),
    declare(`${type}.isGreaterThan(${type}): bool`, (a: T, b: T) => compare(a, b) > 0),
    declare(`${type}.compareTo(${type}): int`, (a: T, b: T) => BigInt(Math.sign(compare(a, b)))),
  ];
}
