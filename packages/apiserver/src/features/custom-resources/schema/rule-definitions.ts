// Checks a definition's CEL rules when it is written.
import { type FieldError, fieldError, type ValidationRule } from '@coracle/api';
import { type Cel, checkpoint } from '@coracle/cel';
import { defaultOf } from './defaults.ts';
import { simplePathKeys } from './json-path.ts';
import { CostLedger, repeatsOfParts } from './rule-costs.ts';
import { hasRules, rulesOf, variablesOf } from './rule-programs.ts';
import { ruleViolations } from './rules.ts';
import { firstErrors } from './values.ts';
import { childSchemas, type Schema, schemaAt } from './walk.ts';

const REASONS = ['FieldValueDuplicate', 'FieldValueForbidden', 'FieldValueInvalid', 'FieldValueRequired'];
const LINE_BREAK = /[\r\n]/;

/** What holds for all of one schema's rules. */
interface Review {
  readonly cel: Cel;
  readonly costs: CostLedger;
  /** The expressions that the definition had before this write. */
  readonly stored: ReadonlySet<string>;
}

/** A schema, and what the lists and maps around it mean for its rules. */
interface Site {
  readonly schema: Schema;
  readonly path: string;
  /** The path of the outermost list whose items have no keys. Within it, no value has a former self. */
  readonly unkeyedList?: string | undefined;
  readonly repeats: number;
}

export function ruleDefinitionErrors(
  cel: Cel,
  schema: Schema,
  path: string,
  stored: ReadonlySet<string> = new Set(),
): FieldError[] {
  const costs = new CostLedger();
  const errors = errorsAtAndBelow({ cel, costs, stored }, { schema, path, repeats: 1 });
  return [...errors, ...costs.errorsOfTotal(path)];
}

function errorsAtAndBelow(review: Review, site: Site): FieldError[] {
  const { schema, path } = site;
  if (!hasRules(schema)) return [];
  const errors = firstErrors(errorsOfRules(review, site));
  if (errors.length > 0 || schema.default === undefined) return errors;
  const place = { schema, path: `${path}.default`, value: defaultOf(schema) };
  const asKept = firstErrors(ruleViolations(review.cel, { ...place, old: place.value }));
  return asKept.length > 0 ? asKept : firstErrors(ruleViolations(review.cel, place));
}

function* errorsOfRules(review: Review, site: Site): Iterable<FieldError> {
  const { schema, path } = site;
  const isUnkeyed = schema.items && schema['x-kubernetes-list-type'] !== 'map';
  const unkeyedList = site.unkeyedList ?? (isUnkeyed ? path : undefined);
  // No items at all, within a list of any length, are still not counted on.
  const repeats = Number.isFinite(site.repeats) ? site.repeats * repeatsOfParts(schema) : site.repeats;
  for (const [child, at] of childSchemas(schema, path))
    yield* errorsAtAndBelow(review, { schema: child, path: at, unkeyedList, repeats });

  const rules = rulesOf(schema).map((rule, index) => ({ rule, at: `${path}.x-kubernetes-validations[${index}]` }));
  const malformed = rules.flatMap(({ rule, at }) => [...formErrors(schema, rule, at)]);
  if (malformed.length > 0) return yield* malformed;
  if (rules.length > 0 && !review.cel.isVisible(schema)) {
    const why =
      'failed to construct type information for x-kubernetes-validations rules: unable to convert structural schema to CEL declarations';
    return yield fieldError.internal(`${path}.x-kubernetes-validations`, `internal error: ${why}`);
  }
  for (const { rule, at } of rules) yield* expressionErrors(review, site, rule, at);
}

/** What is wrong with a rule, apart from its expressions. */
function* formErrors(schema: Schema, rule: ValidationRule, path: string): Iterable<FieldError> {
  checkpoint();
  const { reason, message = '', messageExpression, fieldPath } = rule;
  const text = rule.rule?.trim();
  if (!text) yield fieldError.required(`${path}.rule`, 'rule is not specified');
  else if (message && !message.trim())
    yield fieldError.invalid(`${path}.message`, message, 'must be non-empty if specified');
  else if (LINE_BREAK.test(message.trim()))
    yield fieldError.invalid(`${path}.message`, message, 'must not contain line breaks');
  else if (!message && LINE_BREAK.test(text)) {
    yield fieldError.required(`${path}.message`, 'message must be specified if rule contains line breaks');
  }
  if (messageExpression && !messageExpression.trim()) {
    yield fieldError.required(`${path}.messageExpression`, 'messageExpression must be non-empty if specified');
  }
  if (reason !== undefined && !REASONS.includes(reason))
    yield fieldError.notSupported(`${path}.reason`, reason, REASONS);
  const keys = simplePathKeys(fieldPath ?? '');
  if (!keys || !schemaAt(schema, keys))
    yield fieldError.invalid(`${path}.fieldPath`, fieldPath, 'must be a valid path');
}

function* expressionErrors(review: Review, site: Site, rule: ValidationRule, path: string): Iterable<FieldError> {
  const { schema, unkeyedList, repeats } = site;
  const condition = judge(review, schema, rule, 'rule');
  if (typeof condition === 'string') yield fieldError.invalid(`${path}.rule`, asKubernetesShows(rule), condition);
  else {
    const runs = Number.isFinite(repeats) ? repeats : review.cel.mostInRequest(schema);
    yield* review.costs.add(`${path}.rule`, 'rule', condition.cost * runs);
    const message = rule.messageExpression ? judge(review, schema, rule, 'messageExpression') : undefined;
    if (typeof message === 'string')
      yield fieldError.invalid(`${path}.messageExpression`, asKubernetesShows(rule), message);
    else if (message) yield* review.costs.add(`${path}.messageExpression`, 'messageExpression', message.cost);
  }
  const isTransition = typeof condition !== 'string' && condition.isTransition;
  if (isTransition && unkeyedList) {
    const detail = `oldSelf cannot be used on the uncorrelatable portion of the schema within ${unkeyedList}`;
    yield fieldError.invalid(`${path}.rule`, rule.rule, detail);
  }
  if (!isTransition && rule.optionalOldSelf !== undefined) {
    yield fieldError.invalid(
      `${path}.optionalOldSelf`,
      rule.optionalOldSelf,
      'may not be set if oldSelf is not used in rule',
    );
  }
}

/** What an expression costs for one value, or what is wrong with it. */
function judge({ cel, stored }: Review, schema: Schema, rule: ValidationRule, part: 'rule' | 'messageExpression') {
  checkpoint();
  const text = rule[part] ?? '';
  try {
    const { type, uses, estimate } = cel.analyze(text, variablesOf(cel, schema, rule), stored.has(text));
    if (part === 'rule' && type !== cel.types.BOOL) return 'cel expression must evaluate to a bool';
    if (part !== 'rule' && type !== cel.types.STRING) return 'messageExpression must evaluate to a string';
    return { isTransition: uses('oldSelf'), cost: estimate(cel.sizeLimitsOf(schema)) };
  } catch (error) {
    if (!(error instanceof cel.CompileError)) throw error;
    return part === 'rule' ? error.message : `${part} ${error.message.replace(/^program /, '')}`;
  }
}

function asKubernetesShows({
  rule,
  message = '',
  messageExpression = '',
  reason,
  fieldPath = '',
  optionalOldSelf,
}: ValidationRule) {
  return {
    Rule: rule,
    Message: message,
    MessageExpression: messageExpression,
    Reason: reason ?? null,
    FieldPath: fieldPath,
    OptionalOldSelf: optionalOldSelf ?? null,
  };
}
