// Tells a policy's author about fields that the matched kinds do not have. It only warns: an expression may be
// meant for just one of several kinds.
import { setImmediate } from 'node:timers/promises';
import type { ValidatingAdmissionPolicySpec } from '@coracle/api';
import { type FieldSchema, type ResourceSchema, schemaTable } from '@coracle/api/schema';
import { CelError, type CelType, loadCel } from '../../cel/index.ts';
import { policyVariables } from './expressions.ts';

const maxKinds = 10;
const scalarTypes: Record<string, CelType> = { string: 'string', boolean: 'bool', int32: 'int', int64: 'int' };

/** `above` holds the types on the way here. One that contains itself is cut off as `dyn`. */
function typeNamed(name: string, above: string[] = []): CelType {
  const fields = schemaTable.types[name]?.fields;
  if (!fields || above.includes(name)) return scalarTypes[name] ?? 'dyn';
  const typeOfField = ({ type, collection }: FieldSchema): CelType => {
    const element = typeNamed(type, [...above, name]);
    return collection === 'list' ? { list: element } : collection === 'map' ? { map: element } : element;
  };
  return { fields: Object.fromEntries(Object.entries(fields).map(([key, field]) => [key, typeOfField(field)])) };
}

/** As in Kubernetes, only built-in kinds that a rule names without a wildcard. */
function matchedKinds({ matchConstraints }: ValidatingAdmissionPolicySpec): ResourceSchema[] {
  const isMatched = ({ group, version, name }: ResourceSchema) =>
    matchConstraints?.resourceRules?.some(
      (rule) =>
        rule.apiGroups?.includes(group) && rule.apiVersions?.includes(version) && rule.resources?.includes(name),
    );
  return schemaTable.resources.filter(isMatched).slice(0, maxKinds);
}

export async function expressionWarnings(spec: ValidatingAdmissionPolicySpec) {
  const cel = await loadCel();
  const kinds = matchedKinds(spec).map((kind) => ({ ...kind, object: typeNamed(kind.type ?? '') }));
  const faultsIn = (text: string) =>
    kinds.flatMap(({ group, version, kind, object }) => {
      try {
        cel.compile(text, { ...policyVariables(spec), object, oldObject: object });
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
    // Each expression is compiled once for each kind, so let other requests in between.
    await setImmediate();
  }
  return warnings;
}
