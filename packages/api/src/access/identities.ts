// The names and groups that carry a meaning.

export interface User {
  readonly username: string;
  readonly uid?: string;
  readonly groups: readonly string[];
  readonly extra?: Readonly<Record<string, readonly string[]>>;
}

export const MASTERS = 'system:masters';
export const NODES = 'system:nodes';
export const BOOTSTRAPPERS = 'system:bootstrappers';
export const AUTHENTICATED = 'system:authenticated';
export const UNAUTHENTICATED = 'system:unauthenticated';
export const SERVICE_ACCOUNTS = 'system:serviceaccounts';
export const CONTROLLER_MANAGER = 'system:kube-controller-manager';
export const SCHEDULER = 'system:kube-scheduler';

export const ANONYMOUS: User = { username: 'system:anonymous', groups: [UNAUTHENTICATED] };

export function asAuthenticated(user: User): User {
  const isMarked = user.groups.includes(AUTHENTICATED) || user.groups.includes(UNAUTHENTICATED);
  if (isMarked) return user;
  return { ...user, groups: [...user.groups, user.username === ANONYMOUS.username ? UNAUTHENTICATED : AUTHENTICATED] };
}

export function serviceAccountUsername(namespace: string, name: string): string {
  return `system:serviceaccount:${namespace}:${name}`;
}

export function serviceAccountGroups(namespace: string): string[] {
  return [SERVICE_ACCOUNTS, `${SERVICE_ACCOUNTS}:${namespace}`];
}

export function serviceAccountOf(username: string): { namespace: string; name: string } | undefined {
  const [, namespace, name] = /^system:serviceaccount:([^:]+):([^:]+)$/.exec(username) ?? [];
  return namespace && name ? { namespace, name } : undefined;
}

const NODE_PREFIX = 'system:node:';

/** A node needs both its kind of name and the group. */
export function nodeNameOf(user: User): string | undefined {
  const isNode = user.username.startsWith(NODE_PREFIX) && user.groups.includes(NODES);
  return (isNode && user.username.slice(NODE_PREFIX.length)) || undefined;
}
