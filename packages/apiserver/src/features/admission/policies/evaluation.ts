import type { ValidatingAdmissionPolicySpec, Validation } from '@coracle/api';
import type { Decide } from '@coracle/api/access';
import { Budget, type Cel, CelError, Failure, loadCel, OutOfBudget, type Value } from '@coracle/cel';
import type { Job } from '../../../core/jobs/job.ts';
import { meetsConditions, Programs } from '../matching/expressions.ts';
import { authorizerVariables, type Inputs, requestVariables, type Values, valuesOf } from '../matching/variables.ts';
import { DeclaredVariables } from './variables.ts';

const MAX_MESSAGE_BYTES = 5 * 1024;
/** More are not reported. */
export const MAX_VIOLATIONS = 100;
const MAX_ANNOTATION_LENGTH = 10 * 1024;

export interface Violation {
  readonly message: string;
  readonly reason?: string | undefined;
  readonly expressionIndex?: number;
}

export interface Evaluation {
  readonly violations: Violation[];
  readonly annotations: Map<string, string>;
}

/** What is kept of a policy between requests. */
class CompiledPolicy {
  readonly programs: Programs;
  /** The expression of each of its variables. */
  readonly variables = new Map<string, string>();
  readonly #declared: DeclaredVariables;
  readonly #spec: ValidatingAdmissionPolicySpec;
  #countDeclared = 0;

  constructor(cel: Cel, spec: ValidatingAdmissionPolicySpec) {
    this.#spec = spec;
    this.#declared = new DeclaredVariables(cel);
    const own = { params: cel.types.DYN, variables: this.#declared.type };
    this.programs = new Programs(cel, { ...requestVariables(cel), ...authorizerVariables(cel), ...own });
  }

  /** If the job is given up, the next goes on from where it stopped. */
  declareVariables(): void {
    for (const { name, expression } of this.#spec.variables?.slice(this.#countDeclared) ?? []) {
      try {
        this.#declared.declare(name, this.programs.of(expression).type);
      } catch (error) {
        if (!(error instanceof CelError)) throw error;
        this.#declared.declare(name, undefined);
      }
      this.variables.set(name, expression);
      this.#countDeclared++;
    }
  }
}

// Keyed by a part of the cached object, so that programs live as long as that version.
const compiledPolicies = new WeakMap<ValidatingAdmissionPolicySpec, CompiledPolicy>();

/** Evaluates one policy with one set of parameters. */
export const policyEvaluation: Job<ValidatingAdmissionPolicySpec, Inputs, Evaluation> = {
  name: 'policyEvaluation',
  async prepare(spec) {
    const cel = await loadCel();
    const policy = compiledPolicies.get(spec) ?? new CompiledPolicy(cel, spec);
    compiledPolicies.set(spec, policy);
    return (inputs, decide) => {
      policy.declareVariables();
      return evaluatePolicy(cel, spec, policy, inputs, decide);
    };
  },
};

type Run = (text: string) => Value | CelError;

function evaluatePolicy(
  cel: Cel,
  spec: ValidatingAdmissionPolicySpec,
  policy: CompiledPolicy,
  inputs: Inputs,
  decide: Decide,
): Evaluation {
  const { violations, annotations }: Evaluation = { violations: [], annotations: new Map() };
  /** An expression that fails is a violation, unless the failure policy says to ignore it. */
  const failed = (message: string, expressionIndex?: number) =>
    spec.failurePolicy === 'Ignore' ? [] : [{ message, expressionIndex }];

  const budget = new Budget();
  const values = withVariables(cel, policy, valuesOf(cel, decide, inputs), budget);
  const run: Run = (text) => policy.programs.run(text, values, budget);

  const match = meetsConditions(spec.matchConditions ?? [], policy.programs, values);
  if ('failure' in match) return { violations: failed(match.failure), annotations };
  if (!match.isMet) return { violations, annotations };
  try {
    for (const [expressionIndex, validation] of (spec.validations ?? []).entries()) {
      if (violations.length >= MAX_VIOLATIONS) break;
      const verdict = run(validation.expression);
      if (verdict instanceof CelError) violations.push(...failed(verdict.message, expressionIndex));
      else if (verdict !== true)
        violations.push({ message: explain(validation, run), reason: validation.reason, expressionIndex });
    }
    // The annotations have a budget of their own.
    budget.remaining = new Budget().remaining;
    for (const { key, valueExpression } of spec.auditAnnotations ?? []) {
      const value = run(valueExpression);
      if (value instanceof CelError) violations.push(...failed(value.message));
      else if (typeof value === 'string' && value.trim())
        annotations.set(key, value.trim().slice(0, MAX_ANNOTATION_LENGTH));
    }
  } catch (error) {
    if (!(error instanceof OutOfBudget)) throw error;
    return { violations: failed(error.message), annotations: new Map() };
  }
  return { violations, annotations };
}

/** Adds `variables`. Each is evaluated on first use, with a cost limit of its own. */
function withVariables(cel: Cel, policy: CompiledPolicy, inputs: Values, budget: Budget): Values {
  const variables = new cel.LazyMap(policy.variables, (text, name) => {
    try {
      return policy.programs.of(text).evaluate(values, budget);
    } catch (error) {
      if (!(error instanceof CelError) || error instanceof OutOfBudget) throw error;
      const stage = error instanceof cel.CompileError ? 'compile' : 'evaluate';
      throw new Failure(
        `composited variable "${name}" fails to ${stage}: ${error.message.slice(0, MAX_MESSAGE_BYTES)}`,
      );
    }
  });
  const values: Values = (name) => (name === 'variables' ? variables : inputs(name));
  return values;
}

/** A message expression that fails, or yields no single line, gives way to the plain message. */
function explain({ message, messageExpression, expression }: Validation, run: Run): string {
  const outcome = messageExpression && run(messageExpression);
  const computed = typeof outcome === 'string' ? outcome.trim() : '';
  if (computed && Buffer.byteLength(computed) <= MAX_MESSAGE_BYTES && !computed.includes('\n')) return computed;
  return message?.trim() || `failed expression: ${expression.trim()}`;
}
