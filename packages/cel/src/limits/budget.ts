/** One unit is about one step of the evaluator, one list item or ten characters. */
export const EXPRESSION_COST_LIMIT = 1_000_000;
const REQUEST_COST_LIMIT = 10_000_000;

/** An expression did not compile, or failed while it ran. */
export class CelError extends Error {}

/** An expression was stopped, because it had cost too much. */
export class CostError extends CelError {}

/** The cost that several expressions may run up together, such as all the rules for one object. */
export class Budget {
  remaining: number;

  constructor(limit = REQUEST_COST_LIMIT) {
    this.remaining = limit;
  }

  exhaust(): void {
    this.remaining = -1;
  }

  get exhausted(): boolean {
    return this.remaining < 0;
  }
}
