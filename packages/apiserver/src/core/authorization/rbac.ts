// In role-based access control, a Role lists verbs on resources, and a RoleBinding gives that role to users, groups or
// service accounts in one namespace. ClusterRoles and ClusterRoleBindings do so for the whole cluster. All four are
// ordinary objects, so rights are managed like everything else. Rules only ever allow, so their order does not matter.
// Upstream's counterpart is plugin/pkg/auth/authorizer/rbac.
import {
  type ClusterRoleBinding,
  ClusterRoleBindings,
  ClusterRoles,
  type PolicyRule,
  type RoleBinding,
  RoleBindings,
  Roles,
} from '@coracle/api';
import type { Attributes, Decision, User } from '@coracle/api/access';
import { serviceAccountUsername } from '@coracle/api/access';
import type { Change, Store } from '../storage/format/store.ts';
import { ruleAllows } from './roles/rules.ts';

type Binding = RoleBinding | ClusterRoleBinding;

/** A binding as it concerns one of its subjects. */
interface Grant {
  readonly binding: Binding;
  readonly decision: Decision;
}

/** By subject, then by namespace (empty for the whole cluster), then by the binding's name. */
type Grants = Map<string, Map<string, Map<string, Grant>>>;

/** Role-based access control, indexed so that a request looks only at the bindings that name its sender. */
export class Rbac {
  readonly #store: Store;
  readonly #users: Grants = new Map();
  readonly #groups: Grants = new Map();

  constructor(store: Store) {
    this.#store = store;
    store.follow(ClusterRoleBindings, (change) => this.#index(change));
    store.follow(RoleBindings, (change) => this.#index(change));
  }

  decide(user: User, attributes: Attributes): Decision {
    let reason: string | undefined;
    for (const { binding, decision } of this.#grantsOf(user, attributes.namespace)) {
      const rules = this.rulesOfRole(binding);
      if (rules?.some((rule) => ruleAllows(rule, attributes))) return decision;
      if (!rules) reason ??= `RBAC: ${describeMissingRole(binding)}`;
    }
    return { allowed: false, reason };
  }

  /** Everything that the user may do in a namespace, or in the whole cluster if it is empty. */
  rulesOf(user: User, namespace: string): PolicyRule[] {
    return this.#grantsOf(user, namespace).flatMap(({ binding }) => this.rulesOfRole(binding) ?? []);
  }

  /** Undefined if the binding's role does not exist. */
  rulesOfRole({ roleRef, metadata }: Binding): readonly PolicyRule[] | undefined {
    const role =
      roleRef.kind === 'Role'
        ? this.#store.get(Roles, metadata.namespace, roleRef.name)
        : this.#store.get(ClusterRoles, undefined, roleRef.name);
    return role && (role.object.rules ?? []);
  }

  #grantsOf(user: User, namespace: string): Grant[] {
    const found: Grant[] = [];
    const collect = (byNamespace: Map<string, Map<string, Grant>> | undefined) => {
      if (!byNamespace) return;
      for (const grant of byNamespace.get('')?.values() ?? []) found.push(grant);
      if (namespace) for (const grant of byNamespace.get(namespace)?.values() ?? []) found.push(grant);
    };
    collect(this.#users.get(user.username));
    for (const group of user.groups) collect(this.#groups.get(group));
    return found;
  }

  #index({ type, entry, previous }: Change<Binding>): void {
    const before = type === 'DELETED' ? entry : previous;
    for (const { grants, subject } of before ? this.#subjectsOf(before.object) : []) {
      const byNamespace = grants.get(subject);
      byNamespace?.get(entry.namespace)?.delete(entry.name);
      if (byNamespace?.get(entry.namespace)?.size === 0) byNamespace.delete(entry.namespace);
      if (byNamespace?.size === 0) grants.delete(subject);
    }
    if (type === 'DELETED') return;
    for (const { grants, subject, reason } of this.#subjectsOf(entry.object)) {
      const byNamespace = grants.get(subject) ?? new Map<string, Map<string, Grant>>();
      const byName = byNamespace.get(entry.namespace) ?? new Map<string, Grant>();
      byName.set(entry.name, { binding: entry.object, decision: { allowed: true, reason } });
      grants.set(subject, byNamespace.set(entry.namespace, byName));
    }
  }

  #subjectsOf({ metadata, roleRef, subjects = [] }: Binding) {
    const { name, namespace } = metadata;
    const binding = namespace ? `RoleBinding "${name}/${namespace}"` : `ClusterRoleBinding "${name}"`;
    return subjects.map((subject) => {
      const home = subject.kind === 'ServiceAccount' ? subject.namespace || namespace || '' : undefined;
      const shown = home === undefined ? subject.name : `${subject.name}/${home}`;
      return {
        grants: subject.kind === 'Group' ? this.#groups : this.#users,
        subject: home === undefined ? subject.name : serviceAccountUsername(home, subject.name),
        reason: `RBAC: allowed by ${binding} of ${roleRef.kind} "${roleRef.name}" to ${subject.kind} "${shown}"`,
      };
    });
  }
}

function describeMissingRole({ roleRef }: Binding): string {
  return `${roleRef.kind.toLowerCase()}.rbac.authorization.k8s.io "${roleRef.name}" not found`;
}
