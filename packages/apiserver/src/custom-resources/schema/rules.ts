// `x-kubernetes-validations`: CEL rules over `self`, and for transition rules `oldSelf`.
import { equalJson, type FieldError, fieldError, type ValidationRule } from '@coracle/api';
import { Budget, type Cel, CelError, loadCel } from '../../cel/index.ts';
import { simplePathKeys } from '../json-path.ts';
import { celTypeOf, compile, hasRules, rulesOf } from './rule-programs.ts';
import { maxErrors } from './values.ts';
import { childPath, type Place, partsOf } from './walk.ts';

const maxMessageLength = 5 * 1024;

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
