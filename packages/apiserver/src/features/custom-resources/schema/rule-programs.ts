// A schema's CEL rules, with `self` typed by that schema.
import type { ValidationRule } from '@coracle/api';
import type { Cel, Program, Variables } from '@coracle/cel';
import { anywhere, childSchemas, perSchema, type Schema } from './walk.ts';

export const rulesOf = (schema: Schema) => schema['x-kubernetes-validations'] ?? [];
export const hasRules = anywhere((schema) => rulesOf(schema).length > 0);

/** The texts of all the expressions at and below a schema. */
export function expressionsIn(schema: Schema): string[] {
  if (!hasRules(schema)) return [];
  const own = rulesOf(schema).flatMap(({ rule, messageExpression = '' }) => [rule, messageExpression]);
  return own.concat(childSchemas(schema).flatMap(([child]) => expressionsIn(child)));
}

export function variablesOf(cel: Cel, schema: Schema, { optionalOldSelf }: ValidationRule): Variables {
  const self = cel.typeOfSchema(schema);
  return { self, oldSelf: optionalOldSelf ? cel.types.OPTIONAL.of(self) : self };
}

const programsOf = perSchema(() => new Map<ValidationRule, { rule?: Program; messageExpression?: Program }>());

export function programOf(cel: Cel, schema: Schema, rule: ValidationRule, part: 'rule' | 'messageExpression'): Program {
  const programs = programsOf(schema).get(rule) ?? {};
  if (programs[part]) return programs[part];
  const program = cel.compile(rule[part] ?? '', variablesOf(cel, schema, rule));
  programsOf(schema).set(rule, { ...programs, [part]: program });
  return program;
}
