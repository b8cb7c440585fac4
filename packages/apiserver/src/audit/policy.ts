import { isPlainObject } from '@coracle/api';
import { pathMatches } from '../authorization/rules.ts';
import type { Attributes, User } from '../pipeline/request.ts';

const levels = ['None', 'Metadata', 'Request', 'RequestResponse'] as const;
const stages = ['RequestReceived', 'ResponseStarted', 'ResponseComplete', 'Panic'] as const;
export type Level = (typeof levels)[number];
export type AuditStage = (typeof stages)[number];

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

/** Checks a parsed `audit.k8s.io/v1` Policy. A misspelt field is an error, because it would widen its rule. */
export function readPolicy(document: unknown): AuditRule[] {
  const policy = record(document, 'the policy', 'apiVersion kind metadata rules omitStages omitManagedFields');
  if (policy.apiVersion !== 'audit.k8s.io/v1' || policy.kind !== 'Policy') {
    throw new Error('expected apiVersion audit.k8s.io/v1 and kind Policy');
  }
  const omitStages = list(policy.omitStages, 'omitStages', oneOf(stages));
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
  const texts = (field: string) => list(fields[field], `${path}.${field}`, text);
  const rule = {
    level: oneOf(levels)(fields.level, `${path}.level`),
    users: texts('users'),
    userGroups: texts('userGroups'),
    verbs: texts('verbs'),
    namespaces: texts('namespaces'),
    nonResourceURLs: texts('nonResourceURLs'),
    resources: list(fields.resources, `${path}.resources`, readResources),
    omitStages: [...shared.omitStages, ...list(fields.omitStages, `${path}.omitStages`, oneOf(stages))],
    omitManagedFields: boolean(fields.omitManagedFields ?? shared.omitManagedFields, `${path}.omitManagedFields`),
  };
  if (rule.nonResourceURLs.length > 0 && rule.resources.length + rule.namespaces.length > 0) {
    throw new Error(`${path}: a rule cannot apply to both resources and nonResourceURLs`);
  }
  return rule;
}

function readResources(value: unknown, path: string): GroupResources {
  const { group, resources, resourceNames } = record(value, path, 'group resources resourceNames');
  return {
    group: text(group ?? '', `${path}.group`),
    resources: list(resources, `${path}.resources`, text),
    resourceNames: list(resourceNames, `${path}.resourceNames`, text),
  };
}

function refuse(path: string, wanted: string, value: unknown): never {
  throw new Error(`${path}: expected ${wanted}, but found ${JSON.stringify(value)?.slice(0, 60) ?? 'nothing'}`);
}

const text = (value: unknown, path: string) => (typeof value === 'string' ? value : refuse(path, 'a string', value));
const boolean = (value: unknown, path: string) =>
  typeof value === 'boolean' ? value : refuse(path, 'true or false', value);

function oneOf<T extends string>(choices: readonly T[]) {
  return (value: unknown, path: string) =>
    choices.find((choice) => choice === value) ?? refuse(path, `one of ${choices.join(', ')}`, value);
}

function list<T>(value: unknown, path: string, read: (item: unknown, path: string) => T): T[] {
  if (value === undefined || value === null) return [];
  return Array.isArray(value)
    ? value.map((item, index) => read(item, `${path}[${index}]`))
    : refuse(path, 'a list', value);
}

function record(value: unknown, path: string, known: string): Record<string, unknown> {
  if (!isPlainObject(value)) return refuse(path, 'a mapping', value);
  const unknown = Object.keys(value).find((field) => !known.split(' ').includes(field));
  if (unknown !== undefined) throw new Error(`${path}: unknown field ${JSON.stringify(unknown)}`);
  return value;
}
