// What the CEL expressions of webhooks and policies can see.
import type { MatchCondition } from '@coracle/api';
import type { Decide } from '@coracle/api/access';
import { Budget, type Cel, CelError, type CelType, checkpoint, loadCel, type Program } from '@coracle/cel';
import type { Job } from '../../../core/jobs/job.ts';
import type { Review } from './review.ts';

export type Values = Record<string, unknown>;

export const REQUEST_VARIABLES: Record<string, CelType> = {
  object: 'dyn',
  oldObject: 'dyn',
  request: 'dyn',
  authorizer: 'dyn',
};

/** An object whose fields are computed when an expression first reads them. */
export function lazily(fields: Iterable<readonly [string, () => unknown]>, target: Values = {}): Values {
  for (const [name, compute] of fields) {
    let value: unknown;
    Object.defineProperty(target, name, { get: () => (value ??= compute()) });
  }
  return target;
}

export function requestValues(cel: Cel, decide: Decide, { object, oldObject, ...request }: Review): Values {
  const { resource, subResource: subresource, namespace, name } = request;
  return lazily([
    ['object', () => cel.toCel(object)],
    ['oldObject', () => cel.toCel(oldObject)],
    ['request', () => cel.toCel(request)],
    ['authorizer', () => cel.authorizerValue(decide, request.userInfo, { ...resource, subresource, namespace, name })],
  ]);
}

// Keyed by the part of a cached object that holds the expression, so a program lives as long as that version.
const programs = new WeakMap<object, Map<string, Program>>();

export interface Expression {
  readonly holder: object;
  readonly text: string;
  readonly variables: Record<string, CelType>;
  readonly yields?: 'bool' | 'string';
}

export function evaluate(
  cel: Cel,
  { holder, text, variables, yields }: Expression,
  values: Values,
  budget: Budget,
): unknown {
  checkpoint();
  try {
    const compiled = programs.get(holder) ?? new Map<string, Program>();
    const program = compiled.get(text) ?? cel.compile(text, variables, yields);
    programs.set(holder, compiled.set(text, program));
    return program.evaluate(values, budget);
  } catch (error) {
    if (!(error instanceof CelError)) throw error;
    throw new CelError(`expression '${text}' resulted in error: ${error.message}`);
  }
}

/** One false condition settles it, even if another fails. Otherwise a failure is thrown. */
export function meetsConditions(
  cel: Cel,
  conditions: MatchCondition[],
  variables: Expression['variables'],
  values: Values,
): boolean {
  const budget = new Budget();
  let failure: unknown;
  for (const holder of conditions) {
    try {
      if (!evaluate(cel, { holder, text: holder.expression, variables, yields: 'bool' }, values, budget)) return false;
    } catch (error) {
      if (!(error instanceof CelError)) throw error;
      failure ??= error;
    }
  }
  if (failure) throw failure;
  return true;
}

/** Whether a request meets a webhook's conditions, or why that cannot be told. */
export const matchConditions: Job<MatchCondition[], Review, { isMet: boolean } | { failure: string }> = {
  name: 'matchConditions',
  async prepare(conditions) {
    const cel = await loadCel();
    return (review, decide) => {
      try {
        return { isMet: meetsConditions(cel, conditions, REQUEST_VARIABLES, requestValues(cel, decide, review)) };
      } catch (error) {
        if (!(error instanceof CelError)) throw error;
        return { failure: error.message };
      }
    };
  },
};
