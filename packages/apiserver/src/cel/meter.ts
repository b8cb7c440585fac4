import { type Budget, CelError, EXPRESSION_COST_LIMIT } from './budget.ts';

const overLimit = new CelError('operation cancelled: actual cost limit exceeded');

// Evaluation is synchronous, so one counter serves every expression.
let allowance = Number.POSITIVE_INFINITY;

export function charge(cost: number): void {
  allowance -= cost;
  if (allowance < 0) throw overLimit;
}

/** Runs one expression within its own limit and the budget. It may nest: a variable is evaluated on first use. */
export function metered<T>(budget: Budget, evaluate: () => T): T {
  const outer = allowance;
  const granted = Math.min(EXPRESSION_COST_LIMIT, budget.remaining);
  allowance = granted;
  try {
    const result = evaluate();
    charge(0);
    return result;
  } catch (error) {
    throw allowance < 0 ? overLimit : error;
  } finally {
    budget.remaining -= granted - allowance;
    allowance = outer;
  }
}

const weights = new WeakMap<object, number>();

/** What it costs to walk through all of a value. */
export function weigh(value: unknown): number {
  if (typeof value === 'string' || value instanceof Uint8Array) return value.length / 10;
  if (typeof value !== 'object' || value === null) return 0;
  let weight = weights.get(value);
  if (weight === undefined) {
    weight = 0;
    for (const item of itemsOf(value)) weight += 1 + weigh(item);
    weights.set(value, weight);
  }
  return weight;
}

function itemsOf(value: object): Iterable<unknown> {
  if (Array.isArray(value) || value instanceof Map) return value.values();
  return Object.values(value);
}
