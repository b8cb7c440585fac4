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
  checkResourceNames(rule.at('resources'));
  rule.at('scope').oneOf(['*', 'Cluster', 'Namespaced']);
}

/** Nothing may be listed that a wildcard covers. As in Kubernetes, only some orders of the two are noticed. */
function checkResourceNames(resources: Field<string[]>): void {
  const earlier = new Set<string>();
  for (const item of resources.required().items()) {
    const name = item.required().value ?? '';
    const [, resource, subresource] = /^([^/]*)\/(.*)$/s.exec(name) ?? [];
    for (const wildcard of resource === undefined ? [] : [`${resource}/*`, `*/${subresource}`])
      if (earlier.has(wildcard)) item.invalid(`if '${wildcard}' is present, must not specify ${name}`);
    earlier.add(name);
  }
  if (earlier.has('*/*') && resources.length > 1)
    resources.invalid("if '*/*' is present, must not specify other resources");
  if (earlier.has('*') && resources.value?.findLast((name) => name && !name.includes('/')) !== '*')
    resources.invalid("if '*' is present, must not specify other resources without subresources");
}

/** Whether an expression compiles is for admission to say, since it holds the CEL environment. */
export function checkMatchConditions(conditions: Field<MatchCondition[]>): void {
  const names = new Set<string>();
  for (const condition of conditions.atMostItems(64).items()) {
    condition.at('expression').required();
    condition.at('name').required().is(qualifiedName).uniqueIn(names);
  }
}
