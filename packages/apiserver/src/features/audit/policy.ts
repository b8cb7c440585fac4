import type { Attributes, User } from '@coracle/api/access';
import { pathMatches } from '../../core/authorization/roles/rules.ts';
import {
  boolean,
  groupFault,
  list,
  oneOf,
  type Reader,
  record,
  refuse,
  resourceFault,
  text,
} from '../../core/settings/settings.ts';

const LEVELS = ['None', 'Metadata', 'Request', 'RequestResponse'] as const;
const STAGES = ['RequestReceived', 'ResponseStarted', 'ResponseComplete', 'Panic'] as const;
/** Those of resources, then the HTTP methods that stand in for them on other paths. */
const verbs = 'get list watch create update patch delete deletecollection proxy post put head options'.split(' ');
export type Level = (typeof LEVELS)[number];
export type AuditStage = (typeof STAGES)[number];

interface GroupResources {
  readonly group: string;
  readonly resources: string[];
  readonly resourceNames: string[];
}

/** An empty list matches everything. The policy's own `omit` settings are folded in. */
export interface AuditRule {
  readonly level: Level;
  readonly users: string[];
  readonly userGroups: string[];
  readonly verbs: string[];
  readonly namespaces: string[];
  readonly nonResourceURLs: string[];
  readonly resources: GroupResources[];
  readonly omitStages: AuditStage[];
  readonly omitManagedFields: boolean;
}

/** The first rule that matches decides. */
export function findRule(rules: readonly AuditRule[], user: User, attributes: Attributes): AuditRule | undefined {
  return rules.find(
    (rule) =>
      admits(rule.users, (name) => name === user.username) &&
      admits(rule.userGroups, (group) => user.groups.includes(group)) &&
      admits(rule.verbs, (verb) => verb === attributes.verb) &&
      admits(rule.namespaces, (namespace) => attributes.isResource && namespace === attributes.namespace) &&
      admits(rule.resources, (resources) => attributes.isResource && coversResource(resources, attributes)) &&
      admits(rule.nonResourceURLs, (pattern) => !attributes.isResource && pathMatches(pattern, attributes.path)),
  );
}

const admits = <T>(list: readonly T[], matches: (item: T) => boolean) => list.length === 0 || list.some(matches);

function coversResource(covered: GroupResources, { group, resource, subresource, name }: Attributes): boolean {
  const spellings = [
    '*',
    `${resource}/*`,
    ...(subresource ? [`${resource}/${subresource}`, `*/${subresource}`] : [resource]),
  ];
  return (
    (covered.group === group || covered.group === '*') &&
    admits(covered.resources, (pattern) => spellings.includes(pattern)) &&
    admits(covered.resourceNames, (each) => each === name)
  );
}

/** Checks a parsed `audit.k8s.io/v1` Policy. A misspelt field would widen its rule, and a misspelt value disable it. */
export function readPolicy(document: unknown): AuditRule[] {
  const policy = record(document, 'the policy', 'apiVersion kind metadata rules omitStages omitManagedFields');
  if (policy.apiVersion !== 'audit.k8s.io/v1' || policy.kind !== 'Policy') {
    throw new Error('expected apiVersion audit.k8s.io/v1 and kind Policy');
  }
  const omitStages = list(policy.omitStages, 'omitStages', oneOf(STAGES));
  const omitManagedFields = boolean(policy.omitManagedFields ?? false, 'omitManagedFields');
  const rules = list(policy.rules, 'rules', (rule, path) => readRule(rule, path, { omitStages, omitManagedFields }));
  if (rules.length === 0) throw new Error('rules: at least one rule is required');
  return rules;
}

function readRule(
  value: unknown,
  path: string,
  shared: Pick<AuditRule, 'omitStages' | 'omitManagedFields'>,
): AuditRule {
  const fields = record(
    value,
    path,
    'level users userGroups verbs namespaces nonResourceURLs resources omitStages omitManagedFields',
  );
  const texts = (field: string, read: Reader<string>) => list(fields[field], `${path}.${field}`, read);
  const rule = {
    level: oneOf(LEVELS)(fields.level, `${path}.level`),
    users: texts('users', exactName),
    userGroups: texts('userGroups', exactName),
    verbs: texts('verbs', oneOf(verbs)),
    namespaces: texts('namespaces', namespace),
    nonResourceURLs: texts('nonResourceURLs', urlPattern),
    resources: list(fields.resources, `${path}.resources`, readResources),
    omitStages: [...shared.omitStages, ...list(fields.omitStages, `${path}.omitStages`, oneOf(STAGES))],
    omitManagedFields: boolean(fields.omitManagedFields ?? shared.omitManagedFields, `${path}.omitManagedFields`),
  };
  if (rule.nonResourceURLs.length > 0 && rule.resources.length + rule.namespaces.length > 0) {
    throw new Error(`${path}: a rule cannot apply to both resources and nonResourceURLs`);
  }
  return rule;
}

function readResources(value: unknown, path: string): GroupResources {
  const fields = record(value, path, 'group resources resourceNames');
  const group = text(fields.group ?? '', `${path}.group`);
  // The policies in Kubernetes' own documentation still name `extensions`.
  const groupSlip = group === '*' || group === 'extensions' ? undefined : groupFault(group);
  if (groupSlip) refuse(`${path}.group`, groupSlip);
  const resources = list(fields.resources, `${path}.resources`, resourceOf(group));
  const resourceNames = list(fields.resourceNames, `${path}.resourceNames`, exactName);
  if (resourceNames.length > 0 && resources.length === 0) refuse(path, 'resourceNames needs resources');
  return { group, resources, resourceNames };
}

/** `*`, `pods`, `pods/log`, or a star on one side of the slash. */
function resourceOf(group: string): Reader<string> {
  return (value, path) => {
    const pattern = text(value, path);
    if (/^\*(\/[a-z]+)?$/.test(pattern)) return pattern;
    const fault = resourceFault(group, pattern.replace(/\/\*$/, ''));
    return fault ? refuse(path, fault) : pattern;
  };
}

function matching(form: RegExp, expected: string): Reader<string> {
  return (value, path) => {
    const given = text(value, path);
    return form.test(given) ? given : refuse(path, `expected ${expected}, but found ${JSON.stringify(given)}`);
  };
}

const exactName = matching(/^[^*]+$/, 'a whole name (leave the list out to match all)');
const namespace = matching(/^[a-z\d-]*$/, 'one namespace (leave the list out to match all)');
const urlPattern = matching(/^(\*|\/[^*?\s]*\*?)$/, 'a path that starts with / and has * only at its end');
