// Counts an expression's cost as Kubernetes does, so that the same expressions run over. That count says little of the
// real work: comparing two huge objects costs 1. So whatever walks a value also reports to effort.ts.
import { type Budget, CostError, EXPRESSION_COST_LIMIT, OutOfBudget } from './budget.ts';
import { exert } from './effort.ts';

/** In items or characters. Nothing could afford to read more, but `a + a` makes it at a cost of 1. */
const MAX_VALUE_SIZE = EXPRESSION_COST_LIMIT * 10;

// Evaluation is synchronous, so one counter serves every expression.
let allowance = Number.POSITIVE_INFINITY;

export function charge(cost: number): void {
  allowance -= cost;
  if (!(allowance >= 0)) throw new CostError();
  exert(cost);
}

/** Comes before making a string or a list of this size. */
export function makeRoom(size: number): void {
  if (size > MAX_VALUE_SIZE) throw new CostError();
  exert(size / 10);
}

/** Runs one expression within its own limit and the budget. It may nest: a variable is evaluated on first use. */
export function metered<T>(budget: Budget, evaluate: () => T): T {
  if (budget.remaining < 0) throw new OutOfBudget();
  const outer = allowance;
  allowance = EXPRESSION_COST_LIMIT;
  try {
    return evaluate();
  } finally {
    const spent = EXPRESSION_COST_LIMIT - allowance;
    allowance = outer;
    spend(budget, spent);
  }
}

/** Running out of budget outweighs whatever else became of the expression. */
function spend(budget: Budget, cost: number): void {
  budget.remaining -= cost;
  if (budget.remaining < 0) throw new OutOfBudget();
}
