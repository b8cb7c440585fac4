import type {
  FlowSchemaSpec,
  FlowSubject,
  PolicyRulesWithSubjects,
  PriorityLevelConfigurationSpec,
} from '@coracle/api';
import {
  AUTHENTICATED,
  CONTROLLER_MANAGER,
  MASTERS,
  NODES,
  SCHEDULER,
  SERVICE_ACCOUNTS,
  UNAUTHENTICATED,
} from '@coracle/api/access';

/** These two levels, and the schemas of the same names, hold whatever is stored, so every request has a place. */
export const MANDATORY = ['exempt', 'catch-all'];

function queued(nominalConcurrencyShares: number, queues: number, handSize: number): PriorityLevelConfigurationSpec {
  const queuing = { queues, handSize, queueLengthLimit: 50 };
  return { type: 'Limited', limited: { nominalConcurrencyShares, limitResponse: { type: 'Queue', queuing } } };
}

export const defaultLevels: Record<string, PriorityLevelConfigurationSpec> = {
  exempt: { type: 'Exempt' },
  'leader-election': queued(10, 16, 4),
  'node-high': queued(40, 64, 6),
  system: queued(30, 64, 6),
  'workload-high': queued(40, 128, 6),
  'workload-low': queued(100, 128, 6),
  'global-default': queued(20, 128, 6),
  'catch-all': { type: 'Limited', limited: { nominalConcurrencyShares: 5, limitResponse: { type: 'Reject' } } },
};

const group = (name: string): FlowSubject => ({ kind: 'Group', group: { name } });
const user = (name: string): FlowSubject => ({ kind: 'User', user: { name } });
const everyone = [group(AUTHENTICATED), group(UNAUTHENTICATED)];
const SYSTEM_ACCOUNTS: FlowSubject = {
  kind: 'ServiceAccount',
  serviceAccount: { namespace: 'kube-system', name: '*' },
};

const on = (apiGroup: string, ...resources: string[]) => {
  return { verbs: ['*'], apiGroups: [apiGroup], resources, namespaces: ['*'], clusterScope: true };
};
const leases = on('coordination.k8s.io', 'leases');
const anything = { resourceRules: [on('*', '*')], nonResourceRules: [{ verbs: ['*'], nonResourceURLs: ['*'] }] };
const PROBES = { nonResourceRules: [{ verbs: ['get'], nonResourceURLs: ['/healthz', '/livez', '/readyz'] }] };

function schema(
  matchingPrecedence: number,
  level: string,
  type: string,
  rule: PolicyRulesWithSubjects,
): FlowSchemaSpec {
  const distinguisherMethod = type ? { type } : undefined;
  return { priorityLevelConfiguration: { name: level }, matchingPrecedence, distinguisherMethod, rules: [rule] };
}

export const defaultSchemas: Record<string, FlowSchemaSpec> = {
  exempt: schema(1, 'exempt', '', { subjects: [group(MASTERS)], ...anything }),
  probes: schema(2, 'exempt', '', { subjects: everyone, ...PROBES }),
  'system-leader-election': schema(100, 'leader-election', 'ByUser', {
    subjects: [user(CONTROLLER_MANAGER), user(SCHEDULER), SYSTEM_ACCOUNTS],
    resourceRules: [leases],
  }),
  'system-node-high': schema(400, 'node-high', 'ByUser', {
    subjects: [group(NODES)],
    resourceRules: [on('', 'nodes', 'nodes/status'), leases],
  }),
  'system-nodes': schema(500, 'system', 'ByUser', { subjects: [group(NODES)], ...anything }),
  'kube-controller-manager': schema(800, 'workload-high', 'ByNamespace', {
    subjects: [user(CONTROLLER_MANAGER)],
    ...anything,
  }),
  'kube-scheduler': schema(800, 'workload-high', 'ByNamespace', { subjects: [user(SCHEDULER)], ...anything }),
  'kube-system-service-accounts': schema(900, 'workload-high', 'ByNamespace', {
    subjects: [SYSTEM_ACCOUNTS],
    ...anything,
  }),
  'service-accounts': schema(9000, 'workload-low', 'ByUser', { subjects: [group(SERVICE_ACCOUNTS)], ...anything }),
  'global-default': schema(9900, 'global-default', 'ByUser', { subjects: everyone, ...anything }),
  'catch-all': schema(10_000, 'catch-all', 'ByUser', { subjects: everyone, ...anything }),
};
