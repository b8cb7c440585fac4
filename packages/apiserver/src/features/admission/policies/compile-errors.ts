import { type FieldError, fieldError, type MatchCondition, type ValidatingAdmissionPolicySpec } from '@coracle/api';
import { CelError, type CelType, loadCel } from '@coracle/cel';
import type { Job } from '../../../core/jobs/job.ts';
import { type Expression, REQUEST_VARIABLES } from '../matching/expressions.ts';
import { policyVariables } from './expressions.ts';

const MAX_ERRORS = 100;

interface Conditional {
  readonly matchConditions?: MatchCondition[] | undefined;
}

export type Configuration = { webhooks: Conditional[] } | { policy: ValidatingAdmissionPolicySpec };

type Located = Omit<Expression, 'holder'> & { readonly field: string };

/** Finds the expressions of a policy or of webhooks that do not compile. */
export const compileErrors: Job<Configuration, null, FieldError[]> = {
  name: 'compileErrors',
  async prepare(configuration) {
    const cel = await loadCel();
    return () => {
      const errors: FieldError[] = [];
      for (const { field, text, variables, yields } of expressionsOf(configuration)) {
        try {
          if (text) cel.compile(text, variables, yields);
        } catch (error) {
          if (!(error instanceof CelError)) throw error;
          if (errors.push(fieldError.invalid(field, text, error.message)) >= MAX_ERRORS) break;
        }
      }
      return errors;
    };
  },
};

function* expressionsOf(configuration: Configuration): Iterable<Located> {
  if ('policy' in configuration) return yield* expressionsOfPolicy(configuration.policy);
  for (const [index, webhook] of configuration.webhooks.entries()) {
    yield* conditionsAt(`webhooks[${index}]`, webhook, REQUEST_VARIABLES);
  }
}

function* conditionsAt(path: string, owner: Conditional, variables: Expression['variables']): Iterable<Located> {
  for (const [index, { expression: text }] of (owner.matchConditions ?? []).entries()) {
    yield { field: `${path}.matchConditions[${index}].expression`, text, variables, yields: 'bool' };
  }
}

function* expressionsOfPolicy(spec: ValidatingAdmissionPolicySpec): Iterable<Located> {
  const variables = policyVariables(spec);
  yield* conditionsAt('spec', spec, variables);
  // A variable sees only those that are declared before it.
  const earlier: Record<string, CelType> = Object.create(null);
  for (const [index, { name, expression: text }] of (spec.variables ?? []).entries()) {
    yield { field: `spec.variables[${index}].expression`, text, variables: policyVariables(spec, earlier) };
    earlier[name] = 'dyn';
  }
  for (const [index, { expression, messageExpression = '' }] of (spec.validations ?? []).entries()) {
    yield { field: `spec.validations[${index}].expression`, text: expression, variables, yields: 'bool' };
    yield {
      field: `spec.validations[${index}].messageExpression`,
      text: messageExpression,
      variables,
      yields: 'string',
    };
  }
  for (const [index, { valueExpression: text }] of (spec.auditAnnotations ?? []).entries()) {
    yield { field: `spec.auditAnnotations[${index}].valueExpression`, text, variables };
  }
}
