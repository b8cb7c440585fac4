// `x-kubernetes-validations`: CEL rules over `self`, and for transition rules `oldSelf`. Projects' tests match on the
// text of a failure, so it is Kubernetes' own.
import { type FieldError, fieldError, type ValidationRule } from '@coracle/api';
import {
  Budget,
  type Cel,
  CelError,
  CostError,
  checkpoint,
  Failure,
  OutOfBudget,
  type Value,
  valuesOf,
} from '@coracle/cel';
import { simplePathKeys } from './json-path.ts';
import { hasRules, programOf, rulesOf } from './rule-programs.ts';
import { Changes } from './sameness.ts';
import { childPath, type Place, partsOf, propertyOf, type Schema } from './walk.ts';

const MAX_MESSAGE_BYTES = 5 * 1024;
const NO_FURTHER = 'no further validation rules will be run';

const entryPath = (path: string, key: string) => `${path}[${key}]`;

/**
 * Runs every rule on a value and its parts, within one budget. What an update leaves unchanged may go on breaking a
 * rule that came later: such a violation goes to `excuse`, if that is given.
 */
export function ruleViolations(cel: Cel, root: Place, excuse?: (violation: FieldError) => void): Iterable<FieldError> {
  const budget = new Budget();
  const changes = new Changes();
  let isStopped = false;

  function* visit(place: Place, isInUnchanged: boolean): Iterable<FieldError> {
    checkpoint();
    if (place.value === null || !hasRules(place.schema)) return;
    const isUnchanged = isInUnchanged || changes.isUnchanged(place.value, place.old);
    const run = runnerAt(cel, place, budget);
    for (const rule of rulesOf(place.schema)) {
      checkpoint();
      const breach = breachOf(cel, place, rule, run);
      if (breach?.isExcusable && isUnchanged && excuse) excuse(breach.error);
      else if (breach) yield breach.error;
      isStopped = Boolean(breach?.isFinal);
      if (isStopped) return;
    }
    for (const part of partsOf(place, entryPath)) if (!isStopped) yield* visit(part, isUnchanged);
  }
  return visit(root, false);
}

type Run = (rule: ValidationRule, part: 'rule' | 'messageExpression') => Value;

function runnerAt(cel: Cel, { schema, value, old }: Place, budget: Budget): Run {
  let self: Value | undefined;
  let oldSelf: Value | undefined;
  return (rule, part) =>
    programOf(cel, schema, rule, part).evaluate((name) => {
      if (name === 'self') self ??= cel.fromSchema(value, schema);
      else if (old != null) oldSelf ??= cel.fromSchema(old, schema);
      return name === 'self' ? self : rule.optionalOldSelf ? new cel.Optional(oldSelf) : oldSelf;
    }, budget);
}

interface Breach {
  readonly error: FieldError;
  readonly isExcusable?: boolean;
  /** Whether it is the last, because the rules have cost too much. */
  readonly isFinal?: boolean;
}

function breachOf(cel: Cel, place: Place, rule: ValidationRule, run: Run): Breach | undefined {
  const { schema, path, old } = place;
  let isTransition: boolean;
  try {
    isTransition = programOf(cel, schema, rule, 'rule').uses('oldSelf');
    if ((isTransition && old == null && !rule.optionalOldSelf) || run(rule, 'rule') === true) return undefined;
  } catch (error) {
    if (!(error instanceof CelError)) throw error;
    const isFinal = error instanceof CostError || error instanceof OutOfBudget;
    return { error: fieldError.invalid(path || '<nil>', schema.type ?? '', describeFailure(error, rule)), isFinal };
  }
  const field = fieldOf(place, rule);
  const isExcusable = !isTransition;
  try {
    return { error: violation(field, schema, rule, messageFor(rule, run)), isExcusable };
  } catch (error) {
    if (!(error instanceof CelError)) throw error;
    const detail =
      error instanceof OutOfBudget
        ? `messageExpression evaluation failed due to running out of cost budget, ${NO_FURTHER}`
        : `${NO_FURTHER} due to call cost exceeds limit for messageExpression: ${JSON.stringify(rule.messageExpression)}`;
    return { error: fieldError.invalid(field, schema.type ?? '', detail), isExcusable, isFinal: true };
  }
}

function describeFailure(error: CelError, { message, rule }: ValidationRule): string {
  const name = (message || rule).trim();
  if (error instanceof OutOfBudget) return error.message;
  if (error instanceof CostError)
    return `'${error.message}': ${NO_FURTHER} due to call cost exceeds limit for rule: ${name}`;
  if (!(error instanceof Failure)) return `rule compile error: ${error.message}`;
  if (!error.message.startsWith('no such overload')) return `${error.message} evaluating rule: ${name}`;
  return `'${error.message}': call arguments did not match a supported operator, function or macro signature for rule: ${name}`;
}

/** A message expression that fails, or yields something unfit to print, falls back to the fixed message. */
function messageFor(rule: ValidationRule, run: Run): string {
  const fixed = rule.message?.trim() || `failed rule: ${rule.rule.trim()}`;
  try {
    const computed = rule.messageExpression && run(rule, 'messageExpression');
    const text = typeof computed === 'string' ? computed.trim() : '';
    return text && !text.includes('\n') && Buffer.byteLength(text) <= MAX_MESSAGE_BYTES ? text : fixed;
  } catch (error) {
    if (error instanceof CostError || error instanceof OutOfBudget || !(error instanceof CelError)) throw error;
    return fixed;
  }
}

function fieldOf({ schema, path }: Place, { fieldPath = '' }: ValidationRule): string {
  let [below, owner]: [string, Schema | undefined] = ['', schema];
  for (const key of simplePathKeys(fieldPath) ?? []) {
    below = owner && valuesOf(owner) ? entryPath(below, key) : childPath(below, key);
    owner = owner && propertyOf(owner, key);
  }
  return (below ? childPath(path, below) : path) || '<nil>';
}

function violation(field: string, { type = '' }: Schema, { reason }: ValidationRule, message: string): FieldError {
  if (reason === 'FieldValueForbidden') return fieldError.forbidden(field, message);
  if (reason === 'FieldValueRequired') return fieldError.required(field, message);
  return reason === 'FieldValueDuplicate'
    ? fieldError.duplicate(field, type)
    : fieldError.invalid(field, type, message);
}
