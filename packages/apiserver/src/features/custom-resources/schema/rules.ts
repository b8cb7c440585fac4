// `x-kubernetes-validations`: CEL rules over `self`, and for transition rules `oldSelf`.
import { type FieldError, fieldError, type ValidationRule } from '@coracle/api';
import { Budget, type Cel, CelError, type Converted, CostError, checkpoint } from '@coracle/cel';
import { simplePathKeys } from './json-path.ts';
import { celTypeOf, compile, hasRules, rulesOf } from './rule-programs.ts';
import { Changes } from './sameness.ts';
import { childPath, type Place, partsOf } from './walk.ts';

const MAX_MESSAGE_LENGTH = 5 * 1024;

/** What all the rules for one object share. */
interface Evaluation {
  readonly cel: Cel;
  readonly budget: Budget;
  readonly converted: Converted;
}

/** Runs every rule on a value and its parts, within one budget. */
export function ruleViolations(cel: Cel, root: Place): Iterable<FieldError> {
  const evaluation: Evaluation = { cel, budget: new Budget(), converted: new Map() };
  const changes = new Changes();
  function* visit(place: Place, isInUnchanged: boolean): Iterable<FieldError> {
    checkpoint();
    if (place.value === null || !hasRules(place.schema) || evaluation.budget.exhausted) return;
    const isUnchanged = isInUnchanged || changes.isUnchanged(place.value, place.old);
    yield* violationsAt(evaluation, place, isUnchanged);
    for (const part of partsOf(place)) yield* visit(part, isUnchanged);
  }
  return visit(root, false);
}

function* violationsAt(
  { cel, budget, converted }: Evaluation,
  place: Place,
  isUnchanged: boolean,
): Iterable<FieldError> {
  const { schema, value, old } = place;
  for (const rule of rulesOf(schema)) {
    checkpoint();
    try {
      const program = compile(cel, schema, rule, 'rule');
      const isTransition = program.uses('oldSelf');
      // As with the other keywords, what an update leaves unchanged may go on breaking a rule that came later.
      if (isTransition ? old == null && !rule.optionalOldSelf : isUnchanged) continue;
      const type = celTypeOf(schema);
      const mayUseOld = old != null && (isTransition || rule.messageExpression);
      const before = mayUseOld ? cel.toCel(old, type, converted) : undefined;
      const variables = {
        self: cel.toCel(value, type, converted),
        oldSelf: rule.optionalOldSelf ? cel.optional(before) : before,
      };
      if (program.evaluate(variables, budget)) continue;
      const explain = () => compile(cel, schema, rule, 'messageExpression').evaluate(variables, budget);
      yield violation(place, rule, messageFor(rule, explain));
    } catch (error) {
      if (!(error instanceof CelError)) throw error;
      yield fieldError.invalid(place.path || '<nil>', schema.type, failureOf(rule, error, budget));
      if (!(error instanceof CostError)) continue;
      budget.exhaust();
      return;
    }
  }
}

/** In Kubernetes' words, which projects' tests match on. */
function failureOf({ message, rule }: ValidationRule, error: CelError, budget: Budget): string {
  if (!(error instanceof CostError)) return `${error.message} evaluating rule: ${message ?? rule}`;
  const noFurther = 'no further validation rules will be run';
  if (budget.exhausted) return `validation failed due to running out of cost budget, ${noFurther}`;
  return `'${error.message}': ${noFurther} due to call cost exceeds limit for rule: ${message ?? rule}`;
}

/** A message expression that fails, or yields something unfit to print, falls back to the fixed message. */
function messageFor(rule: ValidationRule, explain: () => unknown): string {
  const fixed = rule.message?.trim() || `failed rule: ${rule.rule.trim()}`;
  try {
    const text = rule.messageExpression ? String(explain()).trim() : '';
    return text && !text.includes('\n') && text.length <= MAX_MESSAGE_LENGTH ? text : fixed;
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
