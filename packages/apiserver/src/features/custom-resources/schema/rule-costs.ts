// The limits on what a schema's rules could cost, on the largest object that it allows.
import { type FieldError, fieldError } from '@coracle/api';
import { itemsOf } from '@coracle/cel';
import type { Schema } from './walk.ts';

const MAX_FOR_ONE = 10_000_000;
const MAX_FOR_ALL = 100_000_000;
/** When the total is too high, this many of the expressions that take over a hundredth of its limit are named. */
const MOST_BLAMED = 4;

/** How often each part of a value can occur in it. Infinity if the schema does not say. */
export function repeatsOfParts(schema: Schema): number {
  if (itemsOf(schema)) return Math.max(Number(schema.maxItems ?? Number.POSITIVE_INFINITY), 0);
  return schema.additionalProperties === undefined
    ? 1
    : Math.max(Number(schema.maxProperties ?? Number.POSITIVE_INFINITY), 0);
}

export class CostLedger {
  readonly #entries: { path: string; cost: number }[] = [];

  /** Yields the error, if this expression alone costs too much. */
  *add(path: string, part: string, cost: number): Iterable<FieldError> {
    this.#entries.push({ path, cost });
    if (cost > MAX_FOR_ONE) yield overBudget(path, `estimated ${part} cost`, cost / MAX_FOR_ONE);
  }

  *errorsOfTotal(path: string): Iterable<FieldError> {
    const total = this.#entries.reduce((sum, { cost }) => sum + cost, 0);
    if (total <= MAX_FOR_ALL) return;
    const costly = this.#entries.filter(({ cost }) => cost >= MAX_FOR_ALL / 100).sort((a, b) => b.cost - a.cost);
    for (const entry of costly.slice(0, MOST_BLAMED)) {
      yield fieldError.forbidden(
        entry.path,
        'contributed to estimated rule cost total exceeding cost limit for entire OpenAPIv3 schema',
      );
    }
    yield overBudget(
      path,
      'x-kubernetes-validations estimated rule cost total for entire OpenAPIv3 schema',
      total / MAX_FOR_ALL,
    );
  }
}

function overBudget(path: string, what: string, factor: number): FieldError {
  const advice =
    'try simplifying the rule, or adding maxItems, maxProperties, and maxLength where arrays, maps, and strings are declared';
  const shown = factor > 100 ? 'more than 100' : factor.toFixed(factor < 1.5 ? 6 : 1);
  return fieldError.forbidden(path, `${what} exceeds budget by factor of ${shown}x (${advice})`);
}
