import {
  type ClusterRole,
  type ClusterRoleBinding,
  ClusterRoleBindings,
  ClusterRoles,
  type Draft,
  type PolicyRule,
  RoleBindings,
  Roles,
} from '@coracle/api';
import {
  AUTHENTICATED,
  BOOTSTRAPPERS,
  CONTROLLER_MANAGER,
  MASTERS,
  NODES,
  SCHEDULER,
  SERVICE_ACCOUNTS,
  UNAUTHENTICATED,
} from '@coracle/api/access';
import type { ServerContext } from '../../request/context.ts';
import { allow, allowPaths, READ } from './allow.ts';
import * as components from './components.ts';
import { adminRules, editRules, viewRules } from './people.ts';
import { uncovered } from './rules.ts';

type Subject = NonNullable<ClusterRoleBinding['subjects']>[number];

interface DefaultRole {
  readonly name: string;
  readonly rules: PolicyRule[];
  /** They get a binding of the role's name. */
  readonly subjects?: Subject[];
  /** Makes it a Role, and not a ClusterRole. */
  readonly namespace?: string;
  /** The aggregated role that takes in its rules. */
  readonly partOf?: string;
  readonly isAggregated?: boolean;
}

const API_GROUP = 'rbac.authorization.k8s.io';
const AUTO_UPDATE = 'rbac.authorization.kubernetes.io/autoupdate';
const group = (name: string): Subject => ({ kind: 'Group', apiGroup: API_GROUP, name });
const user = (name: string): Subject => ({ kind: 'User', apiGroup: API_GROUP, name });
const signingRequest = (name: string) => allow('create', 'certificates.k8s.io', `certificatesigningrequests/${name}`);

export const defaultRoles: readonly DefaultRole[] = [
  {
    name: 'cluster-admin',
    rules: [allow('*', '*', '*'), { verbs: ['*'], nonResourceURLs: ['*'] }],
    subjects: [group(MASTERS)],
  },
  // These three start out filled in, so that they work before the controller manager runs.
  { name: 'admin', rules: [...editRules, ...viewRules, ...adminRules], isAggregated: true },
  { name: 'edit', rules: [...editRules, ...viewRules], isAggregated: true, partOf: 'admin' },
  { name: 'view', rules: viewRules, isAggregated: true, partOf: 'edit' },
  { name: 'system:aggregate-to-admin', rules: adminRules, partOf: 'admin' },
  { name: 'system:aggregate-to-edit', rules: editRules, partOf: 'edit' },
  { name: 'system:aggregate-to-view', rules: viewRules, partOf: 'view' },
  {
    name: 'system:public-info-viewer',
    rules: [allowPaths('/healthz /healthz/* /livez /livez/* /readyz /readyz/* /version /version/')],
    subjects: [group(AUTHENTICATED), group(UNAUTHENTICATED)],
  },
  {
    name: 'system:discovery',
    rules: [allowPaths('/api /api/* /apis /apis/* /openapi /openapi/*')],
    subjects: [group(AUTHENTICATED)],
  },
  {
    name: 'system:basic-user',
    rules: [
      allow('create', 'authorization.k8s.io', 'selfsubjectaccessreviews selfsubjectrulesreviews'),
      allow('create', 'authentication.k8s.io', 'selfsubjectreviews'),
    ],
    subjects: [group(AUTHENTICATED)],
  },
  {
    // The journal itself leaves out whatever the reader may not see.
    name: 'system:journal-reader',
    rules: [
      allow('get', 'coracle.dev', 'histories placements sockets traces'),
      allow('list', 'coracle.dev', 'refusals'),
    ],
    subjects: [group(AUTHENTICATED)],
  },
  {
    name: 'system:service-account-issuer-discovery',
    rules: [allowPaths('/.well-known/openid-configuration /openid/v1/jwks')],
    subjects: [group(SERVICE_ACCOUNTS)],
  },
  {
    name: 'system:monitoring',
    rules: [allowPaths('/metrics'), allow('get', '', 'nodes/metrics')],
    subjects: [group('system:monitoring')],
  },
  { name: 'system:auth-delegator', rules: components.reviewCallers },
  {
    name: 'system:kubelet-api-admin',
    rules: [
      allow(READ, '', 'nodes'),
      allow('*', '', 'nodes/healthz nodes/log nodes/metrics nodes/pods nodes/proxy nodes/stats'),
    ],
  },
  { name: CONTROLLER_MANAGER, rules: components.controllerManagerRules, subjects: [user(CONTROLLER_MANAGER)] },
  { name: SCHEDULER, rules: components.schedulerRules, subjects: [user(SCHEDULER)] },
  { name: 'system:volume-scheduler', rules: components.volumeSchedulerRules, subjects: [user(SCHEDULER)] },
  { name: 'system:node-bootstrapper', rules: [components.requestCertificates], subjects: [group(BOOTSTRAPPERS)] },
  {
    name: 'system:certificates.k8s.io:certificatesigningrequests:nodeclient',
    rules: [signingRequest('nodeclient')],
    subjects: [group(BOOTSTRAPPERS)],
  },
  {
    name: 'system:certificates.k8s.io:certificatesigningrequests:selfnodeclient',
    rules: [signingRequest('selfnodeclient')],
    subjects: [group(NODES)],
  },
  ...['kube-apiserver-client', 'kube-apiserver-client-kubelet', 'kubelet-serving'].map((signer) => ({
    name: `system:certificates.k8s.io:${signer}-approver`,
    rules: [allow('approve', 'certificates.k8s.io', 'signers', `kubernetes.io/${signer}`)],
  })),
  {
    name: 'extension-apiserver-authentication-reader',
    namespace: 'kube-system',
    rules: [allow(READ, '', 'configmaps', 'extension-apiserver-authentication')],
    subjects: [user(SCHEDULER)],
  },
  ...[CONTROLLER_MANAGER, SCHEDULER].map((component) => {
    const lease = component.replace('system:', '');
    const rules = components.holdLease(lease);
    return { name: `system::leader-locking-${lease}`, namespace: 'kube-system', rules, subjects: [user(component)] };
  }),
];

/** Creates the default roles and bindings, and gives back to them whatever they lack. What was added stays. */
export async function ensureDefaultRoles(context: ServerContext): Promise<void> {
  await Promise.all(defaultRoles.flatMap((role) => [ensureRole(context, role), ensureBinding(context, role)]));
}

function metadataOf({ name, namespace }: DefaultRole, labels?: Record<string, string>) {
  return {
    name,
    namespace,
    labels: { 'kubernetes.io/bootstrapping': 'rbac-defaults', ...labels },
    annotations: { [AUTO_UPDATE]: 'true' },
  };
}

const aggregateTo = (role: string) => ({ [`${API_GROUP}/aggregate-to-${role}`]: 'true' });

async function ensureRole({ store, objects }: ServerContext, role: DefaultRole): Promise<void> {
  const { name, namespace, rules, partOf, isAggregated } = role;
  const resource = namespace ? Roles : ClusterRoles;
  const present = store.get(resource, namespace, name)?.object;
  if (!present) {
    const draft: Draft<ClusterRole> = { metadata: metadataOf(role, partOf ? aggregateTo(partOf) : {}), rules };
    if (isAggregated) draft.aggregationRule = { clusterRoleSelectors: [{ matchLabels: aggregateTo(name) }] };
    return objects.ensure(resource, structuredClone(draft));
  }
  const lacking = (held: PolicyRule[] = []) => rules.filter((rule) => !uncovered(held, [rule]).next().done);
  if (isAggregated || present.metadata.annotations?.[AUTO_UPDATE] === 'false' || !lacking(present.rules).length) return;
  await objects.update(resource, role, (object) => {
    object.rules = [...(object.rules ?? []), ...lacking(object.rules)];
  });
}

async function ensureBinding({ store, objects }: ServerContext, role: DefaultRole): Promise<void> {
  const { name, namespace, subjects } = role;
  if (!subjects) return;
  const resource = namespace ? RoleBindings : ClusterRoleBindings;
  const present = store.get(resource, namespace, name)?.object;
  const roleRef = { apiGroup: API_GROUP, kind: namespace ? 'Role' : 'ClusterRole', name };
  if (!present) return objects.ensure(resource, { metadata: metadataOf(role), roleRef, subjects });
  const lacking = (held: Subject[] = []) =>
    subjects.filter((wanted) => !held.some((subject) => subject.kind === wanted.kind && subject.name === wanted.name));
  if (present.metadata.annotations?.[AUTO_UPDATE] === 'false' || !lacking(present.subjects).length) return;
  await objects.update(resource, role, (object) => {
    object.subjects = [...(object.subjects ?? []), ...lacking(object.subjects)];
  });
}
