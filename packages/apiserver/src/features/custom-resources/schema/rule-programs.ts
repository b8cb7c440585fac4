// Compiles a schema's CEL rules, with `self` typed by that schema.
import { getOwn, type ValidationRule } from '@coracle/api';
import type { Cel, CelType, Program } from '@coracle/cel';
import { anywhere, itemsOf, perSchema, type Schema, valuesOf } from './walk.ts';

export const rulesOf = (schema: Schema) => schema['x-kubernetes-validations'] ?? [];
export const hasRules = anywhere((schema) => rulesOf(schema).length > 0);

const SCALAR_TYPES: Record<string, CelType> = { boolean: 'bool', integer: 'int', number: 'double' };
const STRING_TYPES: Record<string, CelType> = {
  byte: 'bytes',
  date: 'timestamp',
  'date-time': 'timestamp',
  duration: 'duration',
};
const RESOURCE_FIELDS: Record<string, CelType> = {
  apiVersion: 'string',
  kind: 'string',
  metadata: { fields: { name: 'string', generateName: 'string' } },
};

export const celTypeOf: (schema: Schema) => CelType = perSchema((schema) => {
  const [items, values] = [itemsOf(schema), valuesOf(schema)];
  if (schema['x-kubernetes-int-or-string']) return 'dyn';
  if (items) return { list: celTypeOf(items), keys: listKeysOf(schema) };
  if (values) return { map: celTypeOf(values) };
  if (schema.type === 'string') return getOwn(STRING_TYPES, schema.format ?? '') ?? 'string';
  if (schema.type !== 'object') return SCALAR_TYPES[schema.type ?? ''] ?? 'dyn';
  const properties = Object.entries(schema.properties ?? {});
  const fields = Object.fromEntries(properties.map(([name, child]) => [name, celTypeOf(child)]));
  return { fields: schema['x-kubernetes-embedded-resource'] ? { ...fields, ...RESOURCE_FIELDS } : fields };
});

function listKeysOf({ 'x-kubernetes-list-type': listType, 'x-kubernetes-list-map-keys': keys = [] }: Schema) {
  return listType === 'set' || listType === 'map' ? keys : undefined;
}

const programsOf = perSchema(() => new Map<ValidationRule, { rule?: Program; messageExpression?: Program }>());

export function compile(cel: Cel, schema: Schema, rule: ValidationRule, part: 'rule' | 'messageExpression'): Program {
  const programs = programsOf(schema).get(rule) ?? {};
  if (programs[part]) return programs[part];
  const self = celTypeOf(schema);
  const variables = { self, oldSelf: rule.optionalOldSelf ? { optional: self } : self };
  const program = cel.compile(rule[part] ?? '', variables, part === 'rule' ? 'bool' : 'string');
  programsOf(schema).set(rule, { ...programs, [part]: program });
  return program;
}
