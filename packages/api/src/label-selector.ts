import { badRequest } from './errors.ts';
import type { LabelSelector, LabelSelectorRequirement } from './generated/kinds.ts';
import { getOwn } from './json.ts';
import { isLabelValue, isQualifiedName } from './names.ts';

export type Labels = Readonly<Record<string, string>>;

/** A missing selector matches nothing, and an empty one everything. */
export function matchesSelector(selector: LabelSelector | undefined, labels: Labels | undefined): boolean {
  if (!selector || !matchesLabels(selector.matchLabels, labels)) return false;
  return selector.matchExpressions?.every((each) => matchesRequirement(each, labels)) ?? true;
}

/** Whether `labels` has every pair in `wanted`, as a Service's selector or a `nodeSelector` asks. */
export function matchesLabels(wanted: Labels | undefined, labels: Labels | undefined): boolean {
  for (const key in wanted) if (labels?.[key] !== wanted[key]) return false;
  return true;
}

/** Also takes `Gt` and `Lt`, which node selectors and selector strings have. */
export function matchesRequirement(
  { key, operator, values }: LabelSelectorRequirement,
  labels: Labels | undefined,
): boolean {
  const value = getOwn(labels, key);
  switch (operator) {
    case 'In':
      return value !== undefined && values?.includes(value) === true;
    case 'NotIn':
      return value === undefined || !values?.includes(value);
    case 'Exists':
      return value !== undefined;
    case 'DoesNotExist':
      return value === undefined;
    case 'Gt':
      return integer(value) > integer(values?.[0]);
    case 'Lt':
      return integer(value) < integer(values?.[0]);
    default:
      return false;
  }
}

const integer = (text = '') => (/^[+-]?\d+$/.test(text) ? Number(text) : Number.NaN);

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

const comparisons: Labels = { '=': 'In', '==': 'In', '!=': 'NotIn', '>': 'Gt', '<': 'Lt' };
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
    const operator = getOwn(comparisons, next);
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
