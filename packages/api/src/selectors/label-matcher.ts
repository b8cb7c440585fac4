import { getOwn } from '../json/json.ts';
import type { LabelSelectorRequirement } from '../objects/kinds.generated.ts';

export type Labels = Readonly<Record<string, string>>;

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

export const integer = (text = '') => (/^[+-]?\d+$/.test(text) ? Number(text) : Number.NaN);

/** All that a selector says about one key. */
interface KeyConstraint {
  isRequired: boolean;
  isForbidden: boolean;
  allowed?: Set<string>;
  refused?: Set<string>;
  /** The strictest `Gt` and `Lt`. */
  bounds?: Map<string, LabelSelectorRequirement>;
}

/**
 * A selector can have tens of thousands of requirements, which a list or a controller would put to every object. Folded
 * by key, they take no longer than a look at each of the object's labels.
 */
export function labelMatcher(requirements: readonly LabelSelectorRequirement[]): (labels: Labels) => boolean {
  const constraints = new Map<string, KeyConstraint>();
  for (const requirement of requirements) {
    const constraint = constraints.get(requirement.key) ?? noDemand();
    constraints.set(requirement.key, constraint);
    tighten(constraint, requirement);
  }
  const named = [...constraints.keys()];
  const required = named.filter((key) => constraints.get(key)?.isRequired);
  return (labels) => {
    if (!required.every((key) => Object.hasOwn(labels, key))) return false;
    const keys = named.length <= FEW_KEYS ? named : Object.keys(labels);
    return keys.every((key) => admits(constraints.get(key), getOwn(labels, key), labels));
  };
}

const FEW_KEYS = 16;

const noDemand = (): KeyConstraint => ({ isRequired: false, isForbidden: false });

function tighten(constraint: KeyConstraint, requirement: LabelSelectorRequirement): void {
  const { operator, values = [] } = requirement;
  constraint.isRequired ||= operator !== 'NotIn' && operator !== 'DoesNotExist';
  constraint.isForbidden ||= operator === 'DoesNotExist';
  if (operator === 'In') constraint.allowed = new Set(values.filter((value) => constraint.allowed?.has(value) ?? true));
  if (operator === 'NotIn')
    for (const value of values) constraint.refused = (constraint.refused ?? new Set()).add(value);
  if (operator !== 'Gt' && operator !== 'Lt') return;
  constraint.bounds ??= new Map();
  const earlier = constraint.bounds.get(operator);
  const isStricter = !earlier || matchesRequirement(earlier, { [earlier.key]: values[0] ?? '' });
  if (isStricter) constraint.bounds.set(operator, requirement);
}

function admits(constraint: KeyConstraint | undefined, value: string | undefined, labels: Labels): boolean {
  if (!constraint || value === undefined) return true;
  if (constraint.isForbidden || constraint.refused?.has(value) || constraint.allowed?.has(value) === false)
    return false;
  for (const bound of constraint.bounds?.values() ?? []) if (!matchesRequirement(bound, labels)) return false;
  return true;
}
