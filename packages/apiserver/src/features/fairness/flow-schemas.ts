import type { FlowSchemaSpec, FlowSubject, NonResourcePolicyRule, ResourcePolicyRule } from '@coracle/api';
import type { Attributes, User } from '@coracle/api/access';
import { serviceAccountOf } from '@coracle/api/access';
import { pathMatches } from '../../core/authorization/roles/rules.ts';

const lists = (values: readonly string[] = [], wanted: string) => values.includes('*') || values.includes(wanted);

export function schemaMatches({ rules = [] }: FlowSchemaSpec, user: User, attributes: Attributes): boolean {
  return rules.some(
    ({ subjects, resourceRules = [], nonResourceRules = [] }) =>
      subjects.some((subject) => isSubject(subject, user)) &&
      (attributes.isResource
        ? resourceRules.some((rule) => coversResource(rule, attributes))
        : nonResourceRules.some((rule) => coversPath(rule, attributes))),
  );
}

/** Requests of one flow share their queues, and so wait for each other. */
export function distinguish({ distinguisherMethod }: FlowSchemaSpec, user: User, attributes: Attributes): string {
  if (distinguisherMethod?.type === 'ByUser') return user.username;
  return distinguisherMethod?.type === 'ByNamespace' ? attributes.namespace : '';
}

function isSubject(subject: FlowSubject, { username, groups }: User): boolean {
  if (subject.user) return subject.user.name === '*' || subject.user.name === username;
  if (subject.group) return subject.group.name === '*' || groups.includes(subject.group.name);
  const [wanted, account] = [subject.serviceAccount, serviceAccountOf(username)];
  return !!wanted && wanted.namespace === account?.namespace && lists([wanted.name], account.name);
}

function coversResource(
  rule: ResourcePolicyRule,
  { verb, group, resource, subresource, namespace }: Attributes,
): boolean {
  return (
    lists(rule.verbs, verb) &&
    lists(rule.apiGroups, group) &&
    lists(rule.resources, subresource ? `${resource}/${subresource}` : resource) &&
    (namespace ? lists(rule.namespaces, namespace) : rule.clusterScope === true)
  );
}

function coversPath(rule: NonResourcePolicyRule, { verb, path }: Attributes): boolean {
  return lists(rule.verbs, verb) && rule.nonResourceURLs.some((pattern) => pathMatches(pattern, path));
}
