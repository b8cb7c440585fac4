import { type FieldError, fieldError, type MatchCondition, type ValidatingAdmissionPolicySpec } from '@coracle/api';
import { type Cel, checkpoint, loadCel, type Type, type Variables } from '@coracle/cel';
import type { Job } from '../../../core/jobs/job.ts';
import { authorizerVariables, requestVariables } from '../matching/variables.ts';
import { DeclaredVariables } from './variables.ts';

const MAX_ERRORS = 100;

interface Conditional {
  readonly matchConditions?: MatchCondition[] | undefined;
}

export type Configuration = { webhooks: Conditional[] } | { policy: ValidatingAdmissionPolicySpec };

interface Expression {
  readonly field: string;
  readonly text: string | undefined;
  readonly variables: Variables;
  /** Absent if any type will do. */
  readonly yields?: readonly Type[];
  /** Learns the expression's type before the next is judged. */
  readonly onType?: (type: Type | undefined) => void;
}

/** Finds the expressions of a policy or of webhooks that do not compile. The input is the same object before the write. */
export const compileErrors: Job<Configuration, Configuration, FieldError[]> = {
  name: 'compileErrors',
  async prepare(configuration) {
    const cel = await loadCel();
    return (before) => {
      const stored = new Set(Array.from(expressionsOf(cel, before), ({ text }) => text));
      const errors: FieldError[] = [];
      for (const expression of expressionsOf(cel, configuration)) {
        const isStored = stored.has(expression.text);
        // What a webhook's condition sees never changes, so one that was accepted stays so.
        const error = isStored && 'webhooks' in configuration ? undefined : judge(cel, expression, isStored);
        if (error && errors.push(error) >= MAX_ERRORS) break;
      }
      return errors;
    };
  },
};

function judge(
  cel: Cel,
  { field, text, variables, yields, onType }: Expression,
  isStored: boolean,
): FieldError | undefined {
  checkpoint();
  if (!text?.trim()) return undefined;
  try {
    const { type } = cel.analyze(text, variables, isStored);
    onType?.(type);
    if (!yields || yields.includes(type)) return undefined;
    const wanted = yields.length === 1 ? yields.map(fullName) : `one of [${yields.map(fullName).join(' ')}]`;
    return fieldError.invalid(field, text, `must evaluate to ${wanted} but got ${fullName(type)}`);
  } catch (error) {
    if (!(error instanceof cel.CompileError)) throw error;
    onType?.(undefined);
    return error.stage === 'program instantiation'
      ? fieldError.internal(field, error.message)
      : fieldError.invalid(field, text, error.message);
  }
}

const fullName = ({ name, params }: Type): string =>
  params.length > 0 ? `${name}(${params.map(fullName).join(', ')})` : name;

function* expressionsOf(cel: Cel, configuration: Configuration): Iterable<Expression> {
  if ('policy' in configuration) return yield* expressionsOfPolicy(cel, configuration.policy);
  const variables = { ...requestVariables(cel), ...authorizerVariables(cel) };
  for (const [index, webhook] of configuration.webhooks.entries())
    yield* conditionsAt(cel, `webhooks[${index}]`, webhook, variables);
}

function* conditionsAt(cel: Cel, path: string, owner: Conditional, variables: Variables): Iterable<Expression> {
  for (const [index, { expression }] of (owner.matchConditions ?? []).entries()) {
    yield {
      field: `${path}.matchConditions[${index}].expression`,
      text: expression?.trim(),
      variables,
      yields: [cel.types.BOOL],
    };
  }
}

function* expressionsOfPolicy(cel: Cel, spec: ValidatingAdmissionPolicySpec): Iterable<Expression> {
  const { BOOL, DYN, NULL, STRING } = cel.types;
  const inputs = { ...requestVariables(cel), ...(spec.paramKind && { params: DYN }) };
  yield* conditionsAt(cel, 'spec', spec, { ...inputs, ...authorizerVariables(cel) });

  const declared = new DeclaredVariables(cel);
  const forMessages = { ...inputs, ...(spec.variables?.length && { variables: declared.type }) };
  const variables = { ...forMessages, ...authorizerVariables(cel) };
  for (const [index, { name, expression: text }] of (spec.variables ?? []).entries()) {
    yield {
      field: `spec.variables[${index}].expression`,
      text,
      variables,
      onType: (type) => declared.declare(name, type),
    };
  }
  for (const [index, { expression, messageExpression }] of (spec.validations ?? []).entries()) {
    const path = `spec.validations[${index}]`;
    yield { field: `${path}.expression`, text: expression, variables, yields: [BOOL] };
    yield { field: `${path}.messageExpression`, text: messageExpression, variables: forMessages, yields: [STRING] };
  }
  for (const [index, { valueExpression }] of (spec.auditAnnotations ?? []).entries()) {
    yield {
      field: `spec.auditAnnotations[${index}].valueExpression`,
      text: valueExpression?.trim(),
      variables,
      yields: [STRING, NULL],
    };
  }
}
