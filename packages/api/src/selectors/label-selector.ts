import { getOwn } from '../json/json.ts';
import { badRequest } from '../objects/errors.ts';
import type { LabelSelector, LabelSelectorRequirement } from '../objects/kinds.generated.ts';
import { isLabelValue, isQualifiedName } from '../values/names.ts';
import { integer, type Labels, labelMatcher, matchesRequirement } from './label-matcher.ts';

export { type Labels, matchesRequirement };

type Matcher = (labels: Labels) => boolean;

/** Longer selectors are folded once and remembered, so they must not be changed after their first use. */
const MAX_UNFOLDED = 32;
const folded = new WeakMap<object, Matcher>();

function fold(source: object, requirements: readonly LabelSelectorRequirement[]): Matcher {
  const matcher = labelMatcher(requirements);
  folded.set(source, matcher);
  return matcher;
}

/** A missing selector matches nothing, and an empty one everything. */
export function matchesSelector(selector: LabelSelector | undefined, labels: Labels | undefined): boolean {
  if (!selector || !matchesLabels(selector.matchLabels, labels)) return false;
  return matchesRequirements(selector.matchExpressions, labels);
}

/** Whether `labels` has every pair in `wanted`, as a Service's selector or a `nodeSelector` asks. */
export function matchesLabels(wanted: Labels | undefined, labels: Labels = {}): boolean {
  if (!wanted) return true;
  const known = folded.get(wanted);
  if (known) return known(labels);
  const keys = Object.keys(wanted);
  if (keys.length <= MAX_UNFOLDED) return keys.every((key) => labels[key] === wanted[key]);
  const pairs = Object.entries(wanted).map(([key, value]) => ({ key, operator: 'In', values: [value] }));
  return fold(wanted, pairs)(labels);
}

export function matchesRequirements(
  all: readonly LabelSelectorRequirement[] | undefined,
  labels: Labels = {},
): boolean {
  if (!all) return true;
  const isShort = all.length <= MAX_UNFOLDED && all.every(({ values = [] }) => values.length <= MAX_UNFOLDED);
  if (isShort) return all.every((each) => matchesRequirement(each, labels));
  return (folded.get(all) ?? fold(all, all))(labels);
}

/** The selector as a string, sorted by key: `app=web,tier in (back,front)`. */
export function formatSelector({ matchLabels = {}, matchExpressions = [] }: LabelSelector): string {
  const terms = [
    ...Object.entries(matchLabels).map(([key, value]) => ({ key, text: `${key}=${value}` })),
    ...matchExpressions.map((requirement) => ({ key: requirement.key, text: formatRequirement(requirement) })),
  ];
  terms.sort((a, b) => (a.key < b.key ? -1 : Number(a.key > b.key)));
  return terms.map((term) => term.text).join(',');
}

function formatRequirement({ key, operator, values = [] }: LabelSelectorRequirement): string {
  if (operator === 'Exists') return key;
  if (operator === 'DoesNotExist') return `!${key}`;
  if (operator === 'Gt' || operator === 'Lt') return `${key}${operator === 'Gt' ? '>' : '<'}${values[0]}`;
  return `${key} ${operator.toLowerCase()} (${values.toSorted().join(',')})`;
}

const COMPARISONS: Labels = { '=': 'In', '==': 'In', '!=': 'NotIn', '>': 'Gt', '<': 'Lt' };
const isWord = (token: string | undefined): token is string => token !== undefined && !/^[!=<>(),]/.test(token);

/** Reads a `labelSelector` parameter. Throws a 400 that names what is wrong with it. */
export function parseSelector(text: string): LabelSelector {
  const tokens: string[] = text.match(/==|!=|[!=<>(),]|[^\s!=<>(),]+/g) ?? [];
  let at = 0;
  const refuse = (why: string) => badRequest(`unable to parse requirement: ${why}`);
  const unexpected = (wanted: string) => refuse(`found '${tokens[at] ?? ''}', expected: ${wanted}`);
  const accept = (token: string) => tokens[at] === token && ++at > 0;

  function value(): string {
    const word = isWord(tokens[at]) ? (tokens[at++] ?? '') : '';
    if (!isLabelValue(word)) throw refuse(`${JSON.stringify(word)} is not a valid label value`);
    return word;
  }

  function valueList(): string[] {
    if (!accept('(')) throw unexpected("'('");
    const values = [value()];
    while (accept(',')) values.push(value());
    if (!accept(')')) throw unexpected("',' or ')'");
    return values;
  }

  function requirement(): LabelSelectorRequirement {
    const negated = accept('!');
    const key = tokens[at];
    if (!isWord(key)) throw unexpected('identifier');
    if (!isQualifiedName(key)) throw refuse(`${JSON.stringify(key)} is not a valid label key`);
    const next = tokens[++at];
    if (negated || next === undefined || next === ',') return { key, operator: negated ? 'DoesNotExist' : 'Exists' };
    if (accept('in')) return { key, operator: 'In', values: valueList() };
    if (accept('notin')) return { key, operator: 'NotIn', values: valueList() };
    const operator = getOwn(COMPARISONS, next);
    if (!operator) throw unexpected('in, notin, =, ==, !=, gt, lt');
    at++;
    const operand = value();
    if (/^(Gt|Lt)$/.test(operator) && Number.isNaN(integer(operand))) throw refuse(`${next} needs an integer`);
    return { key, operator, values: [operand] };
  }

  if (tokens.length === 0) return {};
  const matchExpressions = [requirement()];
  while (accept(',')) matchExpressions.push(requirement());
  if (at < tokens.length) throw unexpected("',' or 'end of string'");
  return { matchExpressions };
}
