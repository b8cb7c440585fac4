import {
  type ClusterRole,
  ClusterRoles,
  equalJson,
  type KubeObject,
  matchesSelector,
  notFound,
  type PolicyRule,
  type RoleBinding,
} from '@coracle/api';
import { attributesOf } from '@coracle/api/access';
import { paced, type Steps } from '@coracle/schema';
import type { Authorization } from '../../../core/authorization/index.ts';
import { countPermissions, EVERYTHING, isCovered, singlePermissions } from '../../../core/authorization/roles/rules.ts';
import type { Store } from '../../../core/storage/format/store.ts';
import { type Plugin, refuse, type Write, writesTo } from '../chain/plugin.ts';

const GROUP = 'rbac.authorization.k8s.io';
const MAX_PERMISSIONS = 50_000;
const MAX_REPORTED = 20;

/** Nobody grants a permission that they do not hold, unless they have the verb `escalate` or `bind`. */
export function noEscalation(store: Store, { decide, rbac }: Authorization): Plugin[] {
  function may({ request, namespace }: Write<KubeObject>, verb: string, resource: string, name: string): boolean {
    return decide(request.user, attributesOf({ verb, group: GROUP, resource, namespace, name })).allowed;
  }

  async function requireHeld(
    admission: Write<KubeObject>,
    wanted: readonly PolicyRule[],
    given: PolicyRule[] = [],
  ): Promise<void> {
    const { request } = admission;
    const { user } = request;
    if (countPermissions(wanted) > MAX_PERMISSIONS) {
      throw refuse(
        admission,
        `granting more than ${MAX_PERMISSIONS} permissions at once needs the verb escalate or bind`,
      );
    }
    const missing = await paced(findMissing([...given, ...rbac.rulesOf(user, admission.namespace)], wanted), request);
    if (missing.length === 0) return;
    const who = `user ${JSON.stringify(user.username)} (groups=${quoteAll(user.groups)})`;
    throw refuse(
      admission,
      `${who} is attempting to grant RBAC permissions not currently held:\n${missing.join('\n')}`,
    );
  }

  /** Copying in what the aggregation rule already selects grants nothing new, so the controller needs no `escalate`. */
  function aggregatedRules({ aggregationRule, metadata }: ClusterRole): PolicyRule[] {
    const isSelected = (role: ClusterRole) =>
      role.metadata.name !== metadata.name &&
      aggregationRule?.clusterRoleSelectors?.some((selector) => matchesSelector(selector, role.metadata.labels));
    return store.list(ClusterRoles).flatMap(({ object: role }) => (isSelected(role) && role.rules) || []);
  }

  const roles: Plugin<Write<ClusterRole>> = {
    name: 'RBAC',
    targets: writesTo(`roles.${GROUP}`, `clusterroles.${GROUP}`),
    validate(admission) {
      const { object: role, oldObject: old, request } = admission;
      if (may(admission, 'escalate', request.attributes.resource, request.attributes.name)) return;
      if (old && equalJson(withoutOwnership(role), withoutOwnership(old))) return;
      if (!role.aggregationRule && !old?.aggregationRule) return requireHeld(admission, role.rules ?? []);
      const onlyRulesChange = old && equalJson(withoutOwnership({ ...role, rules: old.rules }), withoutOwnership(old));
      if (onlyRulesChange) return requireHeld(admission, role.rules ?? [], aggregatedRules(old));
      return requireHeld(admission, EVERYTHING);
    },
  };

  const bindings: Plugin<Write<RoleBinding>> = {
    name: 'RBAC',
    targets: writesTo(`rolebindings.${GROUP}`, `clusterrolebindings.${GROUP}`),
    validate(admission) {
      const { object: binding, oldObject: old } = admission;
      const resource = binding.roleRef.kind === 'Role' ? 'roles' : 'clusterroles';
      if (may(admission, 'bind', resource, binding.roleRef.name)) return;
      if (old && equalJson(withoutOwnership(binding), withoutOwnership(old))) return;
      const rules = rbac.rulesOfRole(binding);
      if (!rules) throw notFound({ group: GROUP, resource }, binding.roleRef.name);
      return requireHeld(admission, rules);
    },
  };

  return [roles, bindings];
}

/** Each permission is looked for in all that the user holds, which may be as much again. */
function* findMissing(held: readonly PolicyRule[], wanted: readonly PolicyRule[]): Steps<string[]> {
  const missing: string[] = [];
  for (const permission of singlePermissions(wanted)) {
    if (!isCovered(held, permission) && missing.push(describe(permission)) === MAX_REPORTED) break;
    yield;
  }
  return missing;
}

/** The garbage collector may change these on any role or binding. */
function withoutOwnership<T extends KubeObject>(object: T): object {
  const { ownerReferences, finalizers, managedFields, resourceVersion, ...metadata } = object.metadata;
  return { ...object, metadata };
}

const quoteAll = (words: readonly string[]) => `[${words.map((word) => JSON.stringify(word.slice(0, 256))).join(' ')}]`;

function describe({ apiGroups, resources, resourceNames, nonResourceURLs, verbs }: PolicyRule): string {
  const parts = {
    APIGroups: apiGroups,
    Resources: resources,
    ResourceNames: resourceNames,
    NonResourceURLs: nonResourceURLs,
    Verbs: verbs,
  };
  return `{${Object.entries(parts)
    .flatMap(([name, words]) => (words ? `${name}:${quoteAll(words)}` : []))
    .join(', ')}}`;
}
