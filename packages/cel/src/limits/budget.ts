import { exert } from './effort.ts';

/** One unit is about one step of the evaluator, one list item or ten characters. */
export const EXPRESSION_COST_LIMIT = 1_000_000;
const REQUEST_COST_LIMIT = 10_000_000;
/** A message may quote a value. */
const MAX_MESSAGE_LENGTH = 4096;

/** An expression did not compile, or failed while it ran. */
export class CelError extends Error {}

/** A part of an expression has no value. `||`, `&&`, `all` and `exists` overlook that if the rest settles the answer. */
export class Failure extends CelError {}

/** One expression was stopped, because it had cost too much. */
export class CostError extends CelError {
  constructor() {
    super('operation cancelled: actual cost limit exceeded');
  }
}

/** Several expressions have together cost too much. */
export class OutOfBudget extends CelError {
  constructor() {
    super('validation failed due to running out of cost budget, no further validation rules will be run');
  }
}

/** The cost that several expressions may run up together, such as all the rules for one object. */
export class Budget {
  remaining: number;

  constructor(limit = REQUEST_COST_LIMIT) {
    this.remaining = limit;
  }
}

/** For expressions, as `throw` is for statements. */
export function fail(message: string): never {
  if (message.length <= MAX_MESSAGE_LENGTH) throw new Failure(message);
  exert(message.length / 10);
  // A slice would keep the whole in memory.
  throw new Failure(`${structuredClone(message.slice(0, MAX_MESSAGE_LENGTH))}...`);
}

/** What the work yields, or the `Failure` that it throws. */
export function attempt<T>(work: () => T): T | Failure {
  try {
    return work();
  } catch (error) {
    if (error instanceof Failure) return error;
    throw error;
  }
}
