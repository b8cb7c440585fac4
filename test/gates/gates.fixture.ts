import { readFileSync } from 'node:fs';
import {
  type ApiError,
  type Draft,
  Namespaces,
  type Pod,
  type PodSpec,
  type PolicyRule,
  RoleBindings,
  Roles,
  ServiceAccounts,
  type TokenRequest,
} from '@coracle/api';
import { Client, type Connection } from '@coracle/client';
import { onTestFinished } from 'vitest';
import type { TestCluster } from '../support/index.ts';

export function pod(
  namespace: string,
  name: string,
  spec: Draft<PodSpec> = {},
  labels?: Record<string, string>,
): Draft<Pod> {
  return {
    metadata: { namespace, name, labels },
    spec: { containers: [{ name: 'main', image: 'busybox:1.36' }], ...spec },
  };
}

/** The error of a request that must be refused. */
export function refusal(request: Promise<unknown>): Promise<ApiError> {
  return request.then(
    () => Promise.reject(new Error('the request was allowed')),
    (error) => error,
  );
}

export function label(client: Client, name: string, labels: Record<string, string>) {
  return client.patch(Namespaces, { name }, { metadata: { labels } });
}

export async function grant(client: Client, namespace: string, user: string, rules: PolicyRule[]): Promise<void> {
  const { metadata } = await client.create(Roles, { metadata: { namespace, generateName: 'role-' }, rules });
  await client.create(RoleBindings, {
    metadata: { namespace, name: metadata.name },
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name: metadata.name },
    subjects: [{ kind: 'User', name: user }],
  });
}

export function connect(
  cluster: TestCluster,
  credentials: Partial<Connection>,
  onWarning?: (text: string) => void,
): Client {
  const ca = readFileSync(cluster.local.pki.files('ca').certFile);
  const client = Client.fromConnection({ servers: cluster.local.urls('apiserver'), ca, ...credentials }, { onWarning });
  onTestFinished(() => client.close());
  return client;
}

export async function requestToken(
  client: Client,
  namespace: string,
  spec: Draft<TokenRequest['spec']> = {},
): Promise<string> {
  const body = { apiVersion: 'authentication.k8s.io/v1', kind: 'TokenRequest', spec };
  return (
    await client.subresource<TokenRequest>('POST', ServiceAccounts, { namespace, name: 'default' }, 'token', { body })
  ).status.token;
}
