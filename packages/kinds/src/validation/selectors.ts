import type {
  LabelSelector,
  NodeSelector,
  NodeSelectorRequirement,
  NodeSelectorTerm,
  TopologySelectorTerm,
} from '@coracle/api';
import type { Field } from './field.ts';
import { dnsSubdomain, labelValue, qualifiedName } from './formats.ts';

export function checkLabels(labels: Field<Record<string, string>>): void {
  for (const [key, value] of Object.entries(labels.value ?? {})) {
    labels.holding(key).mustBe(qualifiedName);
    labels.holding(value).mustBe(labelValue);
  }
}

export function checkLabelSelector(selector: Field<LabelSelector>): void {
  checkLabels(selector.at('matchLabels'));
  for (const requirement of selector.at('matchExpressions').items()) {
    checkRequirement(requirement);
    checkValues(requirement);
  }
}

export function checkTopologyTerms(terms: Field<TopologySelectorTerm[]>): void {
  // Kubernetes refuses a term without requirements as a duplicate, even the first.
  const seen = new Set(['']);
  for (const term of terms.items()) {
    const keys = new Set<string>();
    for (const requirement of term.at('matchLabelExpressions').items()) {
      const values = new Set<string>();
      for (const value of requirement.at('values').required().items()) value.uniqueIn(values);
      requirement.at('key').mustBe(qualifiedName).uniqueIn(keys);
    }
    const meaning = term.value?.matchLabelExpressions?.map(({ key, values = [] }) =>
      JSON.stringify([key, [...new Set(values)].sort()]),
    );
    const text = String(meaning?.sort() ?? '');
    if (seen.has(text)) term.at('matchLabelExpressions').holding('').duplicate();
    seen.add(text);
  }
}

export function isEmptySelector(selector: LabelSelector): boolean {
  return Object.keys(selector.matchLabels ?? {}).length === 0 && !selector.matchExpressions?.length;
}

type Requirement = { key: string; operator: string; values?: string[] };

function checkRequirement(requirement: Field<Requirement>): void {
  const operator = requirement.at('operator');
  const values = requirement.at('values');
  if (operator.value === 'In' || operator.value === 'NotIn') {
    values.required("must be specified when `operator` is 'In' or 'NotIn'");
  } else if (operator.value === 'Exists' || operator.value === 'DoesNotExist') {
    values.absent("may not be specified when `operator` is 'Exists' or 'DoesNotExist'");
  } else {
    operator.invalid('not a valid selector operator');
  }
  requirement.at('key').mustBe(qualifiedName);
}

function checkValues(requirement: Field<Requirement>): void {
  for (const value of requirement.at('values').items()) value.is(labelValue);
}

export function checkNodeSelector(selector: Field<NodeSelector>): void {
  if (!selector.isSet) return;
  const terms = selector.at('nodeSelectorTerms').required('must have at least one node selector term');
  for (const term of terms.items()) checkNodeSelectorTerm(term);
}

/** A term that is only preferred may name values that no label can have. */
export function checkNodeSelectorTerm(term: Field<NodeSelectorTerm>, isPreferred = false): void {
  for (const requirement of term.at('matchExpressions').items()) {
    if (!isPreferred) checkValues(requirement);
    const { operator = '', values = [] } = requirement.value ?? {};
    if (operator !== 'Gt' && operator !== 'Lt') checkRequirement(requirement);
    else checkComparison(requirement, values);
  }
  term.at('matchFields').items().forEach(checkFieldRequirement);
}

function checkComparison(requirement: Field<NodeSelectorRequirement>, values: string[]): void {
  if (values.length !== 1)
    requirement.at('values').missing("must be specified single value when `operator` is 'Lt' or 'Gt'");
  requirement.at('key').mustBe(qualifiedName);
}

function checkFieldRequirement(requirement: Field<NodeSelectorRequirement>): void {
  const { key, operator = '', values = [] } = requirement.value ?? {};
  if (operator !== 'In' && operator !== 'NotIn') requirement.at('operator').invalid('not a valid selector operator');
  else if (values.length !== 1) {
    requirement
      .at('values')
      .missing("must be only one value when `operator` is 'In' or 'NotIn' for node field selector");
  }
  if (key !== 'metadata.name') requirement.at('key').invalid('not a valid field selector key');
  else for (const name of requirement.at('values').items()) name.mustBe(dnsSubdomain);
}
