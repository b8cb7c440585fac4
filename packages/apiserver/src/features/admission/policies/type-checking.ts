// Tells a policy's author about fields that the matched kinds do not have. It only warns: an expression may be
// meant for just one of several kinds.
import type { ExpressionWarning, ValidatingAdmissionPolicySpec } from '@coracle/api';
import { type FieldSchema, type ResourceSchema, schemaTable } from '@coracle/api/schema';
import { type Cel, CelError, type CelType, checkpoint, loadCel } from '@coracle/cel';
import { type Job, TooCostly } from '../../../core/jobs/job.ts';
import { type Caller, runJob } from '../../../core/jobs/run.ts';
import { policyVariables } from './expressions.ts';

const MAX_KINDS = 10;
const MAX_WARNINGS = 100;
const SCALAR_TYPES: Record<string, CelType> = { string: 'string', boolean: 'bool', int32: 'int', int64: 'int' };

/** `above` holds the types on the way here. One that contains itself is cut off as `dyn`. */
function typeNamed(name: string, above: string[] = []): CelType {
  const fields = schemaTable.types[name]?.fields;
  if (!fields || above.includes(name)) return SCALAR_TYPES[name] ?? 'dyn';
  const typeOfField = ({ type, collection }: FieldSchema): CelType => {
    const element = typeNamed(type, [...above, name]);
    return collection === 'list' ? { list: element } : collection === 'map' ? { map: element } : element;
  };
  return { fields: Object.fromEntries(Object.entries(fields).map(([key, field]) => [key, typeOfField(field)])) };
}

/** As in Kubernetes, only built-in kinds that a rule names without a wildcard. */
function matchedKinds({ matchConstraints }: ValidatingAdmissionPolicySpec): ResourceSchema[] {
  const isMatched = ({ group, version, name }: ResourceSchema) => {
    checkpoint();
    return matchConstraints?.resourceRules?.some(
      (rule) =>
        rule.apiGroups?.includes(group) && rule.apiVersions?.includes(version) && rule.resources?.includes(name),
    );
  };
  return schemaTable.resources.filter(isMatched).slice(0, MAX_KINDS);
}

export const typeChecking: Job<ValidatingAdmissionPolicySpec, null, ExpressionWarning[]> = {
  name: 'typeChecking',
  async prepare(spec) {
    const cel = await loadCel();
    return () => findWarnings(cel, spec);
  },
};

export function expressionWarnings(spec: ValidatingAdmissionPolicySpec, caller: Caller): Promise<ExpressionWarning[]> {
  return runJob(typeChecking, spec, null, caller).catch((error) => {
    if (!(error instanceof TooCostly)) throw error;
    return [{ fieldRef: 'spec.validations', warning: `checking the types ${error.message}, and was given up` }];
  });
}

function findWarnings(cel: Cel, spec: ValidatingAdmissionPolicySpec): ExpressionWarning[] {
  const variables = policyVariables(spec);
  const kinds = matchedKinds(spec).map((kind) => ({ ...kind, object: typeNamed(kind.type ?? '') }));
  const faultsIn = (text: string) =>
    kinds.flatMap(({ group, version, kind, object }) => {
      try {
        cel.compile(text, { ...variables, object, oldObject: object });
        return [];
      } catch (error) {
        if (!(error instanceof CelError)) throw error;
        return `${group}/${version}, Kind=${kind}: ${error.message}`;
      }
    });
  const warnings = [];
  for (const [index, validation] of (spec.validations ?? []).entries()) {
    for (const part of ['expression', 'messageExpression'] as const) {
      const warning = validation[part] && faultsIn(validation[part]).join('\n');
      if (warning) warnings.push({ fieldRef: `spec.validations[${index}].${part}`, warning });
    }
    if (warnings.length >= MAX_WARNINGS) break;
  }
  return warnings;
}
