import type { PolicyRule } from '@coracle/api';
import type { Attributes } from '@coracle/api/access';

/** The part of a request that a rule is judged on. */
export type Access = Pick<Attributes, 'verb' | 'isResource' | 'path' | 'group' | 'resource' | 'subresource' | 'name'>;

function lists(values: readonly string[] | undefined, wanted: string): boolean {
  return values !== undefined && (values.includes(wanted) || values.includes('*'));
}

export function ruleAllows(rule: PolicyRule, access: Access): boolean {
  if (!lists(rule.verbs, access.verb)) return false;
  if (!access.isResource) return rule.nonResourceURLs?.some((pattern) => pathMatches(pattern, access.path)) ?? false;
  return (
    lists(rule.apiGroups, access.group) &&
    listsResource(rule.resources, access) &&
    (!rule.resourceNames?.length || rule.resourceNames.includes(access.name))
  );
}

function listsResource(resources: readonly string[] | undefined, { resource, subresource }: Access): boolean {
  if (!subresource) return lists(resources, resource);
  return lists(resources, `${resource}/${subresource}`) || (resources?.includes(`*/${subresource}`) ?? false);
}

/** A pattern is a path, or a prefix followed by `*`. */
export function pathMatches(pattern: string, path: string): boolean {
  return pattern.endsWith('*') ? path.startsWith(pattern.slice(0, -1)) : pattern === path;
}

/** Each single permission in `wanted` that no rule in `held` gives. A wildcard is covered only by a wildcard. */
export function* uncovered(held: readonly PolicyRule[], wanted: readonly PolicyRule[]): Generator<PolicyRule> {
  for (const single of singlePermissions(wanted)) if (!isCovered(held, single)) yield single;
}

export function isCovered(held: readonly PolicyRule[], single: PolicyRule): boolean {
  const access = accessOf(single);
  return held.some((rule) => ruleAllows(rule, access) && (single.resourceNames || !rule.resourceNames?.length));
}

/** How many single permissions the rules spell out, which is the work that `uncovered` does. */
export function countPermissions(rules: readonly PolicyRule[]): number {
  let count = 0;
  for (const { verbs, apiGroups = [], resources = [], resourceNames = [], nonResourceURLs = [] } of rules) {
    count +=
      verbs.length * (apiGroups.length * resources.length * (resourceNames.length || 1) + nonResourceURLs.length);
  }
  return count;
}

export function* singlePermissions(rules: readonly PolicyRule[]): Generator<PolicyRule> {
  for (const rule of rules) yield* permissionsOf(rule);
}

function* permissionsOf(rule: PolicyRule): Generator<PolicyRule> {
  const names = rule.resourceNames?.length ? rule.resourceNames.map((name) => [name]) : [undefined];
  for (const verb of rule.verbs) {
    for (const url of rule.nonResourceURLs ?? []) yield { nonResourceURLs: [url], verbs: [verb] };
    for (const group of rule.apiGroups ?? []) {
      for (const resource of rule.resources ?? []) {
        for (const resourceNames of names)
          yield { apiGroups: [group], resources: [resource], resourceNames, verbs: [verb] };
      }
    }
  }
}

function accessOf(single: PolicyRule): Access {
  const [resource = '', ...subresource] = single.resources?.[0]?.split('/') ?? [];
  return {
    verb: single.verbs[0] ?? '',
    isResource: !single.nonResourceURLs,
    path: single.nonResourceURLs?.[0] ?? '',
    group: single.apiGroups?.[0] ?? '',
    resource,
    subresource: subresource.join('/'),
    name: single.resourceNames?.[0] ?? '',
  };
}

export const EVERYTHING: readonly PolicyRule[] = [
  { verbs: ['*'], apiGroups: ['*'], resources: ['*'] },
  { verbs: ['*'], nonResourceURLs: ['*'] },
];
