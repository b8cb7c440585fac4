import type { KubeObject, ValidatingAdmissionPolicySpec, Validation } from '@coracle/api';
import { Budget, type Cel, CelError, loadCel } from '@coracle/cel';
import type { Job } from '../../../core/jobs/job.ts';
import {
  type Expression,
  evaluate,
  lazily,
  meetsConditions,
  requestValues,
  type Values,
} from '../matching/expressions.ts';
import type { Review } from '../matching/review.ts';
import { policyVariables } from './expressions.ts';

const MAX_MESSAGE_LENGTH = 5 * 1024;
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

type Run = (holder: object, text: string, yields?: Expression['yields']) => unknown;

export interface PolicyInput {
  readonly review: Review;
  readonly params: KubeObject | undefined;
  readonly namespace: KubeObject | undefined;
}

/** Evaluates one policy with one set of parameters. */
export const policyEvaluation: Job<ValidatingAdmissionPolicySpec, PolicyInput, Evaluation> = {
  name: 'policyEvaluation',
  async prepare(spec) {
    const cel = await loadCel();
    return ({ review, params, namespace }, decide) => {
      const own = { params: () => cel.toCel(params), namespaceObject: () => cel.toCel(namespace) };
      return evaluatePolicy(cel, spec, lazily(Object.entries(own), requestValues(cel, decide, review)));
    };
  },
};

/** `inputs` gains the policy's `variables`. */
function evaluatePolicy(cel: Cel, spec: ValidatingAdmissionPolicySpec, inputs: Values): Evaluation {
  const result: Evaluation = { violations: [], annotations: new Map() };
  const budget = new Budget();
  const variables = policyVariables(spec);
  const run: Run = (holder, text, yields) => evaluate(cel, { holder, text, variables, yields }, inputs, budget);
  inputs.variables = lazily((spec.variables ?? []).map((each) => [each.name, () => run(each, each.expression)]));

  /** An expression that fails is a violation, unless the failure policy says to ignore it. */
  function attempt<T>(step: () => T, expressionIndex?: number): T | undefined {
    try {
      return step();
    } catch (error) {
      if (!(error instanceof CelError)) throw error;
      if (spec.failurePolicy !== 'Ignore') result.violations.push({ message: error.message, expressionIndex });
      return undefined;
    }
  }

  if (!attempt(() => meetsConditions(cel, spec.matchConditions ?? [], variables, inputs))) return result;
  for (const [expressionIndex, validation] of (spec.validations ?? []).entries()) {
    if (result.violations.length >= MAX_VIOLATIONS) break;
    if (attempt(() => run(validation, validation.expression, 'bool'), expressionIndex) !== false) continue;
    result.violations.push({ message: explain(validation, run), reason: validation.reason, expressionIndex });
  }
  for (const annotation of spec.auditAnnotations ?? []) {
    const value = attempt(() => run(annotation, annotation.valueExpression));
    if (value && typeof value === 'string')
      result.annotations.set(annotation.key, value.slice(0, MAX_ANNOTATION_LENGTH));
  }
  return result;
}

/** A message expression that fails, or yields no single line, gives way to the plain message. */
function explain(validation: Validation, run: Run): string {
  const plain = validation.message?.trim() || `failed expression: ${validation.expression.trim()}`;
  if (!validation.messageExpression) return plain;
  try {
    const computed = String(run(validation, validation.messageExpression, 'string')).trim();
    return computed && computed.length <= MAX_MESSAGE_LENGTH && !computed.includes('\n') ? computed : plain;
  } catch (error) {
    if (error instanceof CelError) return plain;
    throw error;
  }
}
