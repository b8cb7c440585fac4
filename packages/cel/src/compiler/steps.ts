// A compiled expression is a tree of closures, one for each of its parts.
import type { Value } from '../values/values.ts';

/** The state of one evaluation. */
export interface Frame {
  readonly variable: (name: string) => Value | undefined;
  /** The variables of loops, each in the slot that the compiler gave it. */
  readonly locals: Value[];
}

export interface Step {
  (frame: Frame): Value;
  /** Present if the part always has this value, and so costs nothing. */
  readonly constant?: Value;
}

export function constant(value: Value): Step {
  return Object.assign(() => value, { constant: value });
}

export const isConstant = (step: Step): boolean => step.constant !== undefined;

/** For steps that are constant. */
export const EMPTY_FRAME: Frame = { variable: () => undefined, locals: [] };
