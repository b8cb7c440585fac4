import { Optional } from '@marcbachmann/cel-js';
import { type Budget, CostError, EXPRESSION_COST_LIMIT } from './budget.ts';
import { exert } from './effort.ts';

const overLimit = new CostError('operation cancelled: actual cost limit exceeded');

// Evaluation is synchronous, so one counter serves every expression.
let allowance = Number.POSITIVE_INFINITY;

export function charge(cost: number): void {
  allowance -= cost;
  if (allowance < 0) throw overLimit;
  exert(cost);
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

/** What it costs to walk through a string or a list, without looking into its items. */
export function lengthOf(value: unknown): number {
  if (typeof value === 'string' || value instanceof Uint8Array) return value.length / 10;
  return Array.isArray(value) ? value.length : 0;
}

const weights = new WeakMap<object, number>();
/** Lighter values are quicker to weigh again than to remember. */
const MIN_REMEMBERED = 32;

/** What it takes to walk through all of a value. Equal values weigh the same, in whatever order their items are. */
export function weigh(value: unknown): number {
  if (typeof value === 'string' || value instanceof Uint8Array) return Math.floor(lengthOf(value));
  if (typeof value !== 'object' || value === null) return 0;
  if (value instanceof Optional) return weigh(value.orValue(null));
  let weight = weights.get(value);
  if (weight !== undefined) return weight;
  weight = 0;
  for (const part of partsOf(value)) {
    exert(1);
    weight += 1 + weigh(part);
  }
  if (weight >= MIN_REMEMBERED) weights.set(value, weight);
  return weight;
}

function partsOf(value: object): unknown[] {
  if (Array.isArray(value)) return value;
  return value instanceof Map ? [...value.keys(), ...value.values()] : Object.entries(value).flat();
}
