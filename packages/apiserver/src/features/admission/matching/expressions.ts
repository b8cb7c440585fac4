// Runs the stored expressions of webhooks and policies.
import type { MatchCondition } from '@coracle/api';
import {
  Budget,
  type Cel,
  CelError,
  checkpoint,
  loadCel,
  OutOfBudget,
  type Program,
  type Value,
  type Variables,
} from '@coracle/cel';
import type { Job } from '../../../core/jobs/job.ts';
import type { Review } from './review.ts';
import { authorizerVariables, requestVariables, type Values, valuesOf } from './variables.ts';

const CONDITIONS_BUDGET = 2_500_000;
/** Of an expression, in a message. */
const MAX_QUOTED = 16_384;

/** The expressions of one policy or webhook, each compiled when it is first needed. */
export class Programs {
  readonly #cel: Cel;
  readonly #variables: Variables;
  readonly #compiled = new Map<string, Program>();

  constructor(cel: Cel, variables: Variables) {
    this.#cel = cel;
    this.#variables = variables;
  }

  of(text: string): Program {
    checkpoint();
    const program = this.#compiled.get(text) ?? this.#cel.compile(text, this.#variables);
    this.#compiled.set(text, program);
    return program;
  }

  /** The value, or why there is none. Only running out of budget is thrown, since that ends all the expressions. */
  run(text: string, values: Values, budget: Budget): Value | CelError {
    try {
      return this.of(text).evaluate(values, budget);
    } catch (error) {
      if (!(error instanceof CelError) || error instanceof OutOfBudget) throw error;
      const context =
        error instanceof this.#cel.CompileError
          ? 'compilation error'
          : `expression '${text.slice(0, MAX_QUOTED)}' resulted in error`;
      return new CelError(`${context}: ${error.message}`);
    }
  }
}

export type Match = { isMet: boolean } | { failure: string };

/** One false condition settles it, even if another fails. */
export function meetsConditions(conditions: readonly MatchCondition[], programs: Programs, values: Values): Match {
  const budget = new Budget(CONDITIONS_BUDGET);
  try {
    const outcomes = conditions.map(({ expression }) => programs.run(expression, values, budget));
    if (outcomes.includes(false)) return { isMet: false };
    const failures = [...new Set(outcomes.flatMap((outcome) => (outcome instanceof CelError ? outcome.message : [])))];
    if (failures.length === 0) return { isMet: true };
    return { failure: failures.length === 1 ? failures.join() : `[${failures.join(', ')}]` };
  } catch (error) {
    if (!(error instanceof OutOfBudget)) throw error;
    return { failure: error.message };
  }
}

// Keyed by a part of the cached object, so that programs live as long as that version.
const programsOfWebhooks = new WeakMap<MatchCondition[], Programs>();

/** Whether a request meets a webhook's conditions, or why that cannot be told. */
export const matchConditions: Job<MatchCondition[], Review, Match> = {
  name: 'matchConditions',
  async prepare(conditions) {
    const cel = await loadCel();
    const programs =
      programsOfWebhooks.get(conditions) ??
      new Programs(cel, { ...requestVariables(cel), ...authorizerVariables(cel) });
    programsOfWebhooks.set(conditions, programs);
    return (review, decide) => meetsConditions(conditions, programs, valuesOf(cel, decide, { review }));
  },
};
