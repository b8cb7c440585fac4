// `x-kubernetes-validations`: CEL rules over `self`, and for transition rules `oldSelf`.
import { setImmediate } from 'node:timers/promises';
import { equalJson, type FieldError, fieldError, getOwn, type ValidationRule } from '@coracle/api';
import { Budget, type Cel, CelError, type CelType, loadCel, type Program } from '../../cel/index.ts';
import { simplePathKeys } from '../json-path.ts';
import { defaulted } from './defaults.ts';
import { maxErrors } from './values.ts';
import {
  anywhere,
  childPath,
  childSchemas,
  itemsOf,
  type Place,
  partsOf,
  perSchema,
  type Schema,
  schemaAt,
  valuesOf,
} from './walk.ts';

const reasons = ['FieldValueDuplicate', 'FieldValueForbidden', 'FieldValueInvalid', 'FieldValueRequired'];
const maxMessageLength = 5 * 1024;

const rulesOf = (schema: Schema) => schema['x-kubernetes-validations'] ?? [];
export const hasRules = anywhere((schema) => rulesOf(schema).length > 0);

const scalarTypes: Record<string, CelType> = { boolean: 'bool', integer: 'int', number: 'double' };
const stringTypes: Record<string, CelType> = {
  byte: 'bytes',
  date: 'timestamp',
  'date-time': 'timestamp',
  duration: 'duration',
};
const resourceFields: Record<string, CelType> = {
  apiVersion: 'string',
  kind: 'string',
  metadata: { fields: { name: 'string', generateName: 'string' } },
};

const celTypeOf: (schema: Schema) => CelType = perSchema((schema) => {
  const [items, values] = [itemsOf(schema), valuesOf(schema)];
  if (schema['x-kubernetes-int-or-string']) return 'dyn';
  if (items) return { list: celTypeOf(items) };
  if (values) return { map: celTypeOf(values) };
  if (schema.type === 'string') return getOwn(stringTypes, schema.format ?? '') ?? 'string';
  if (schema.type !== 'object') return scalarTypes[schema.type ?? ''] ?? 'dyn';
  const properties = Object.entries(schema.properties ?? {});
  const fields = Object.fromEntries(
    properties.map(([name, child]) => [name, child.nullable ? 'dyn' : celTypeOf(child)]),
  );
  return { fields: schema['x-kubernetes-embedded-resource'] ? { ...fields, ...resourceFields } : fields };
});

const programsOf = perSchema(() => new Map<string, Program>());

function compile(cel: Cel, schema: Schema, rule: ValidationRule, part: 'rule' | 'messageExpression'): Program {
  const key = `${part} ${rule.optionalOldSelf} ${rule[part]}`;
  const self = celTypeOf(schema);
  const variables = { self, oldSelf: rule.optionalOldSelf ? { optional: self } : self };
  const program =
    programsOf(schema).get(key) ?? cel.compile(rule[part] ?? '', variables, part === 'rule' ? 'bool' : 'string');
  programsOf(schema).set(key, program);
  return program;
}

/** What is wrong with the rules in a definition. `hasOldSelf` is false below a list whose items have no keys. */
export async function ruleDefinitionErrors(schema: Schema, path: string, hasOldSelf = true): Promise<FieldError[]> {
  if (!hasRules(schema)) return [];
  const errors: FieldError[] = [];
  for (const [index, rule] of rulesOf(schema).entries()) {
    errors.push(
      ...definitionErrors(await loadCel(), schema, rule, `${path}.x-kubernetes-validations[${index}]`, hasOldSelf),
    );
    // A large schema has thousands of rules.
    await setImmediate();
  }
  const childrenHaveOldSelf = hasOldSelf && (!schema.items || schema['x-kubernetes-list-type'] === 'map');
  for (const [child, at] of childSchemas(schema, path)) {
    errors.push(...(await ruleDefinitionErrors(child, at, childrenHaveOldSelf)));
  }
  if (errors.length > 0 || schema.default === undefined) return errors.slice(0, maxErrors);
  return ruleViolations({ schema, path: `${path}.default`, value: defaulted(undefined, schema) });
}

function* definitionErrors(cel: Cel, schema: Schema, rule: ValidationRule, path: string, hasOldSelf: boolean) {
  if (rule.reason && !reasons.includes(rule.reason))
    yield fieldError.notSupported(`${path}.reason`, rule.reason, reasons);
  if (rule.message?.trim().includes('\n'))
    yield fieldError.invalid(`${path}.message`, rule.message, 'must not contain line breaks');
  const keys = simplePathKeys(rule.fieldPath ?? '');
  if (!keys || !schemaAt(schema, keys))
    yield fieldError.invalid(`${path}.fieldPath`, rule.fieldPath, 'must be a valid path');
  for (const part of rule.messageExpression ? (['rule', 'messageExpression'] as const) : (['rule'] as const)) {
    try {
      const isTransition = compile(cel, schema, rule, part).uses('oldSelf');
      if (isTransition && !hasOldSelf)
        throw new CelError('oldSelf cannot be used on the uncorrelatable portion of the schema');
      if (part === 'rule' && !isTransition && rule.optionalOldSelf !== undefined) {
        yield fieldError.invalid(
          `${path}.optionalOldSelf`,
          rule.optionalOldSelf,
          'may not be set if oldSelf is not used in rule',
        );
      }
    } catch (error) {
      if (!(error instanceof CelError)) throw error;
      yield fieldError.invalid(`${path}.${part}`, rule[part], error.message);
    }
  }
}

/** Runs every rule on a value and its parts, within one budget. */
export async function ruleViolations(root: Place): Promise<FieldError[]> {
  if (!hasRules(root.schema)) return [];
  const cel = await loadCel();
  const budget = new Budget();
  const errors: FieldError[] = [];
  const visit = (place: Place, isInUnchanged: boolean) => {
    if (place.value === null || !hasRules(place.schema) || budget.exhausted || errors.length >= maxErrors) return;
    const isUnchanged = isInUnchanged || equalJson(place.value, place.old);
    errors.push(...violationsAt(cel, place, isUnchanged, budget));
    for (const part of partsOf(place)) visit(part, isUnchanged);
  };
  visit(root, false);
  return errors;
}

function* violationsAt(cel: Cel, place: Place, isUnchanged: boolean, budget: Budget): Iterable<FieldError> {
  const { schema, value, old } = place;
  let values: { self: unknown; before: unknown } | undefined;
  for (const rule of rulesOf(schema)) {
    try {
      const program = compile(cel, schema, rule, 'rule');
      const isTransition = program.uses('oldSelf');
      // As with the other keywords, what an update leaves unchanged may go on breaking a rule that came later.
      if (isTransition ? old == null && !rule.optionalOldSelf : isUnchanged) continue;
      const type = celTypeOf(schema);
      values ??= { self: cel.toCel(value, type), before: old == null ? undefined : cel.toCel(old, type) };
      const variables = {
        self: values.self,
        oldSelf: rule.optionalOldSelf ? cel.optional(values.before) : values.before,
      };
      if (program.evaluate(variables, budget)) continue;
      const explain = () => compile(cel, schema, rule, 'messageExpression').evaluate(variables, budget);
      yield violation(place, rule, messageFor(rule, explain));
    } catch (error) {
      if (!(error instanceof CelError)) throw error;
      yield fieldError.invalid(
        place.path || '<nil>',
        schema.type,
        `${error.message} evaluating rule: ${rule.message ?? rule.rule}`,
      );
      if (budget.exhausted) return;
    }
  }
}

/** A message expression that fails, or yields something unfit to print, falls back to the fixed message. */
function messageFor(rule: ValidationRule, explain: () => unknown): string {
  const fixed = rule.message?.trim() || `failed rule: ${rule.rule.trim()}`;
  try {
    const text = rule.messageExpression ? String(explain()).trim() : '';
    return text && !text.includes('\n') && text.length <= maxMessageLength ? text : fixed;
  } catch (error) {
    if (error instanceof CelError) return fixed;
    throw error;
  }
}

function violation({ schema, path, value }: Place, rule: ValidationRule, message: string): FieldError {
  const field = (simplePathKeys(rule.fieldPath ?? '') ?? []).reduce(childPath, path) || '<nil>';
  const shown = typeof value === 'object' ? schema.type : value;
  if (rule.reason === 'FieldValueForbidden') return fieldError.forbidden(field, message);
  if (rule.reason === 'FieldValueRequired') return fieldError.required(field, message);
  if (rule.reason === 'FieldValueDuplicate') return fieldError.duplicate(field, shown);
  return fieldError.invalid(field, shown, message);
}
