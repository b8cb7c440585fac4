// What a call costs. Kubernetes asks twice: when a rule is written, for the largest arguments that its schema allows,
// and when it runs, for the real ones. The formulas decide which rules are refused, so they are Kubernetes' own.
import type { Type } from '../values/types.ts';
import { sizeOf, type Value } from '../values/values.ts';

/** Estimates stop growing here. */
export const UNBOUNDED = 2 ** 64;

/** The bounds of a value's size. */
export interface Size {
  readonly min: number;
  readonly max: number;
}

export const exactly = (size: number): Size => ({ min: size, max: size });
export const upTo = (max: number): Size => ({ min: 0, max: Math.min(max, UNBOUNDED) });
export const UNKNOWN_SIZE = upTo(UNBOUNDED);

/** What is known of an argument before the expression runs. */
export interface Argument {
  readonly type: Type;
  readonly size: Size;
  /** Of a list's items, by the schema. */
  readonly itemSize: Size;
  readonly literal?: Value | undefined;
}

export interface Estimate {
  readonly cost: number;
  /** Of the result. */
  readonly size?: Size | undefined;
}

export interface Price {
  actual(...args: Value[]): number;
  estimate(...args: Argument[]): Estimate;
  /** Whether the call costs just 1 when the checker could not tell which overload it would be. */
  readonly needsTypes?: boolean;
}

/** To read a text this long. */
export const scan = (length: number): number => Math.ceil(length * 0.1);
/** To search a text for a pattern. */
export const search = (length: number, patternLength: number): number =>
  scan(length + 1) * Math.ceil(patternLength * 0.25);

export const NEW_LIST_COST = 10;
export const NEW_MAP_COST = 30;

export function flat(cost: number): Price {
  return { actual: () => cost, estimate: () => ({ cost }) };
}

/** A price that depends on the arguments' sizes alone. */
export function bySize(cost: (...sizes: number[]) => number, resultSize?: (...sizes: Size[]) => Size): Price {
  return {
    actual: (...args) => cost(...args.slice(0, cost.length).map(sizeOf)),
    estimate: (...args) => ({
      cost: cost(...args.map(({ size }) => size.max)),
      size: resultSize?.(...args.map(({ size }) => size)),
    }),
  };
}

export const ifTyped = (price: Price): Price => ({ ...price, needsTypes: true });

/** For a function that reads its first argument once. */
export const SCANNING = bySize(scan);
