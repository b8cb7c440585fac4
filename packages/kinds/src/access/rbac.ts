import {
  type ClusterRole,
  type ClusterRoleBinding,
  ClusterRoleBindings,
  ClusterRoles,
  type PolicyRule,
  type RoleBinding,
  RoleBindings,
  Roles,
  type ServiceAccount,
  ServiceAccounts,
  type Subject,
} from '@coracle/api';
import { column, table, wide } from '../kind/columns.ts';
import { builtIn, type Hooks } from '../kind/served.ts';
import { type Field, validating } from '../validation/field.ts';
import { dnsSubdomain, pathSegment } from '../validation/formats.ts';
import { checkLabelSelector } from '../validation/selectors.ts';

const RBAC_GROUP = 'rbac.authorization.k8s.io';

/** Names such as `system:node` are usual here. */
const shared = { validateName: pathSegment, createOnUpdate: true };

type Scope = 'namespace' | 'cluster';
type AnyBinding = RoleBinding | ClusterRoleBinding;

export const rbacKinds = [
  builtIn(Roles, { ...shared, validate: validating((role) => checkRules(role.at('rules'), 'namespace')) }),
  builtIn(ClusterRoles, { ...shared, validate: validating(checkClusterRole) }),
  builtIn(RoleBindings, bindingHooks<RoleBinding>('namespace')),
  builtIn(ClusterRoleBindings, bindingHooks<ClusterRoleBinding>('cluster')),
  builtIn(ServiceAccounts, {
    prepareCreate: keepSecretNames,
    prepareUpdate: keepSecretNames,
    warnings: accountWarnings,
    deletion: { returnsObject: true },
    columns: table<ServiceAccount>(column('Secrets', ({ secrets }) => secrets?.length ?? 0)),
  }),
];

/** An account's Secrets are in its own namespace, so the rest of a reference is dropped. */
function keepSecretNames(account: ServiceAccount): void {
  account.secrets = account.secrets?.map(({ name }) => ({ name }));
}

const MOUNTABLE_SECRETS = 'kubernetes.io/enforce-mountable-secrets';

function accountWarnings(account: ServiceAccount, old: ServiceAccount | undefined): string[] {
  const [now, before] = [account, old].map((each) => each?.metadata.annotations?.[MOUNTABLE_SECRETS]);
  const advice = 'deprecated in v1.32+; prefer separate namespaces to isolate access to mounted secrets';
  return now !== undefined && before === undefined ? [`metadata.annotations[${MOUNTABLE_SECRETS}]: ${advice}`] : [];
}

function checkClusterRole(role: Field<ClusterRole>): void {
  checkRules(role.at('rules'), 'cluster');
  role.at('aggregationRule').ifSet((rule) => {
    const selectors = rule
      .at('clusterRoleSelectors')
      .required('at least one clusterRoleSelector required if aggregationRule is non-nil');
    for (const selector of selectors.items())
      if (!selector.passes(checkLabelSelector)) selector.invalid('invalid label selector.');
  });
}

function checkRules(rules: Field<PolicyRule[]>, scope: Scope): void {
  for (const rule of rules.items()) {
    rule.at('verbs').required('verbs must contain at least one value');
    const urls = rule.at('nonResourceURLs');
    if (urls.isSet) {
      if (scope === 'namespace') urls.invalid('namespaced rules cannot apply to non-resource URLs');
      if (rule.keysSet(['apiGroups', 'resources', 'resourceNames']).length > 0) {
        urls.invalid('rules cannot apply to both regular resources and non-resource URLs');
      }
    } else {
      rule.at('apiGroups').required('resource rules must supply at least one api group');
      rule.at('resources').required('resource rules must supply at least one resource');
    }
  }
}

function bindingHooks<T extends AnyBinding>(scope: Scope): Hooks<T> {
  const named = (kind: string) => (binding: T) =>
    (binding.subjects ?? [])
      .filter((subject) => subject.kind === kind)
      .map(({ namespace = '', name }) => (kind === 'ServiceAccount' ? `${namespace}/${name}` : name))
      .join(', ');
  return {
    ...shared,
    defaults({ roleRef, subjects = [] }) {
      roleRef.apiGroup ||= RBAC_GROUP;
      for (const subject of subjects)
        if (subject.kind === 'User' || subject.kind === 'Group') subject.apiGroup ||= RBAC_GROUP;
    },
    validate: validating<AnyBinding>((binding, old) => {
      const reference = binding.at('roleRef');
      reference.at('apiGroup').oneOf([RBAC_GROUP]);
      reference.at('kind').mustBeOneOf(scope === 'namespace' ? ['Role', 'ClusterRole'] : ['ClusterRole']);
      reference.at('name').required().is(pathSegment);
      for (const subject of binding.at('subjects').items()) checkSubject(subject, scope);
      // Whoever may edit a binding's subjects could otherwise hand out any role.
      if (old) reference.unchanged(old.roleRef, 'cannot change roleRef');
    }),
    columns: table<T>(
      column('Role', ({ roleRef }) => `${roleRef.kind}/${roleRef.name}`),
      wide('Users', named('User')),
      wide('Groups', named('Group')),
      wide('ServiceAccounts', named('ServiceAccount')),
    ),
  };
}

function checkSubject(subject: Field<Subject>, scope: Scope): void {
  const name = subject.at('name').required();
  const kind = subject.at('kind').mustBeOneOf(['ServiceAccount', 'User', 'Group']).value;
  if (kind === 'User' || kind === 'Group') subject.at('apiGroup').oneOf([RBAC_GROUP]);
  if (kind !== 'ServiceAccount') return;
  name.is(dnsSubdomain);
  subject.at('apiGroup').oneOf(['']);
  if (scope === 'cluster') subject.at('namespace').required();
}
