// Checks a definition's CEL rules when it is written.
import { type FieldError, fieldError, type ValidationRule } from '@coracle/api';
import { type Cel, CelError, checkpoint } from '@coracle/cel';
import { defaultOf } from './defaults.ts';
import { extentOf, mostRuns, repeatsOfParts } from './extent.ts';
import { simplePathKeys } from './json-path.ts';
import { compile, hasRules, rulesOf } from './rule-programs.ts';
import { ruleViolations } from './rules.ts';
import { firstErrors } from './values.ts';
import { childSchemas, type Schema, schemaAt } from './walk.ts';

const REASONS = ['FieldValueDuplicate', 'FieldValueForbidden', 'FieldValueInvalid', 'FieldValueRequired'];
const MAX_ESTIMATED_COST = 10_000_000;

/** What the lists and maps around a schema mean for its rules. */
interface Nesting {
  /** False below a list whose items have no keys. */
  readonly hasOldSelf: boolean;
  readonly repeats: number;
}

export function ruleDefinitionErrors(
  cel: Cel,
  schema: Schema,
  path: string,
  nesting: Nesting = { hasOldSelf: true, repeats: 1 },
): FieldError[] {
  if (!hasRules(schema)) return [];
  const errors = firstErrors(errorsAtAndBelow(cel, schema, path, nesting));
  if (errors.length > 0 || schema.default === undefined) return errors;
  return firstErrors(ruleViolations(cel, { schema, path: `${path}.default`, value: defaultOf(schema) }));
}

function* errorsAtAndBelow(cel: Cel, schema: Schema, path: string, nesting: Nesting): Iterable<FieldError> {
  for (const [index, rule] of rulesOf(schema).entries()) {
    checkpoint();
    const at = `${path}.x-kubernetes-validations[${index}]`;
    yield* reportErrors(schema, rule, at);
    yield* expressionErrors(cel, schema, rule, at, nesting);
  }
  const inner = {
    hasOldSelf: nesting.hasOldSelf && (!schema.items || schema['x-kubernetes-list-type'] === 'map'),
    repeats: nesting.repeats * repeatsOfParts(schema),
  };
  for (const [child, at] of childSchemas(schema, path)) yield* ruleDefinitionErrors(cel, child, at, inner);
}

/** What is wrong with how a rule reports its failure. */
function* reportErrors(schema: Schema, rule: ValidationRule, path: string): Iterable<FieldError> {
  const { reason, message, messageExpression, fieldPath } = rule;
  if (reason && !REASONS.includes(reason)) yield fieldError.notSupported(`${path}.reason`, reason, REASONS);
  if (message?.trim() === '') yield fieldError.invalid(`${path}.message`, message, 'must be non-empty if specified');
  if (message?.trim().includes('\n'))
    yield fieldError.invalid(`${path}.message`, message, 'must not contain line breaks');
  if (!message && !messageExpression && rule.rule?.trim().includes('\n')) {
    yield fieldError.required(`${path}.message`, 'message must be specified if rule contains line breaks');
  }
  const keys = simplePathKeys(fieldPath ?? '');
  if (!keys || !schemaAt(schema, keys))
    yield fieldError.invalid(`${path}.fieldPath`, fieldPath, 'must be a valid path');
}

function* expressionErrors(cel: Cel, schema: Schema, rule: ValidationRule, path: string, nesting: Nesting) {
  if (!rule.rule?.trim()) {
    yield fieldError.required(`${path}.rule`, 'rule is not specified');
    return;
  }
  for (const part of rule.messageExpression ? (['rule', 'messageExpression'] as const) : (['rule'] as const)) {
    try {
      const program = compile(cel, schema, rule, part);
      const isTransition = program.uses('oldSelf');
      if (isTransition && !nesting.hasOldSelf) {
        throw new CelError('oldSelf cannot be used on the uncorrelatable portion of the schema');
      }
      if (part !== 'rule') continue;
      if (!isTransition && rule.optionalOldSelf !== undefined) {
        const detail = 'may not be set if oldSelf is not used in rule';
        yield fieldError.invalid(`${path}.optionalOldSelf`, rule.optionalOldSelf, detail);
      }
      const self = extentOf(schema);
      const cost = program.estimate({ self, oldSelf: self }) * mostRuns(schema, nesting.repeats);
      if (cost > MAX_ESTIMATED_COST) yield fieldError.forbidden(`${path}.rule`, overBudget(cost / MAX_ESTIMATED_COST));
    } catch (error) {
      if (!(error instanceof CelError)) throw error;
      yield fieldError.invalid(`${path}.${part}`, rule[part], error.message);
    }
  }
}

function overBudget(factor: number): string {
  const advice =
    'try simplifying the rule, or adding maxItems, maxProperties, and maxLength where arrays, maps, and strings are declared';
  return `estimated rule cost exceeds budget by factor of ${factor > 100 ? 'more than 100' : factor.toFixed(1)}x (${advice})`;
}
