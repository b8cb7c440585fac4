// How webhooks and admission policies say which requests they want.
import type { Draft, MatchCondition, MatchResources, RuleWithOperations } from '@coracle/api';
import type { Field } from '../validation/field.ts';
import { qualifiedName } from '../validation/formats.ts';
import { checkLabelSelector } from '../validation/selectors.ts';

type Matching = Pick<MatchResources, 'matchPolicy' | 'namespaceSelector' | 'objectSelector'>;

export function defaultMatching(matching: Draft<Matching>, rules: RuleWithOperations[]): void {
  matching.matchPolicy ??= 'Equivalent';
  matching.namespaceSelector ??= {};
  matching.objectSelector ??= {};
  for (const rule of rules) rule.scope ??= '*';
}

export function checkMatching(matching: Field<Matching>): void {
  matching.at('matchPolicy').oneOf(['Equivalent', 'Exact']);
  checkLabelSelector(matching.at('namespaceSelector'));
  checkLabelSelector(matching.at('objectSelector'));
}

export function checkRule(rule: Field<RuleWithOperations>): void {
  const names = { operations: 'operations', apiGroups: 'API groups', apiVersions: 'API versions' } as const;
  for (const key of ['operations', 'apiGroups', 'apiVersions'] as const) {
    const list = rule.at(key).required();
    if (list.length > 1 && list.value?.includes('*'))
      list.invalid(`if '*' is present, must not specify other ${names[key]}`);
  }
  for (const operation of rule.at('operations').items())
    operation.mustBeOneOf(['*', 'CONNECT', 'CREATE', 'DELETE', 'UPDATE']);
  for (const version of rule.at('apiVersions').items()) version.required();
  for (const resource of rule.at('resources').required().items()) resource.required();
  rule.at('scope').oneOf(['*', 'Cluster', 'Namespaced']);
}

/** Whether an expression compiles is for admission to say, since it holds the CEL environment. */
export function checkMatchConditions(conditions: Field<MatchCondition[]>): void {
  const names = new Set<string>();
  for (const condition of conditions.atMostItems(64).items()) {
    condition.at('expression').required();
    condition.at('name').required().is(qualifiedName).uniqueIn(names);
  }
}
