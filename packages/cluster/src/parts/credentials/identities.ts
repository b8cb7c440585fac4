/** A certificate and its private key, as PEM. */
export interface KeyPair {
  cert: string;
  key: string;
}

/** Separate authorities, so that no credential for the API is ever one for etcd or for an aggregated server. */
export const AUTHORITY_NAMES = ['ca', 'etcd-ca', 'front-proxy-ca'] as const;
export type AuthorityName = (typeof AUTHORITY_NAMES)[number];

export interface Identity {
  authority: AuthorityName;
  user: string;
  groups?: readonly string[];
  usages: readonly ('server' | 'client')[];
  /** The names and addresses at which a server is reached. */
  hosts?: readonly string[];
  /** Ten years unless given. */
  validDays?: number;
}

const client = (user: string, ...groups: string[]): Identity => ({ authority: 'ca', user, groups, usages: ['client'] });

const IN_CLUSTER_NAMES = [
  'kubernetes',
  'kubernetes.default',
  'kubernetes.default.svc',
  'kubernetes.default.svc.cluster.local',
];

/** Who is who in a cluster. */
export const identities = {
  admin: client('coracle-admin', 'system:masters'),
  controllerManager: client('system:kube-controller-manager'),
  scheduler: client('system:kube-scheduler'),
  apiServerToNodes: client('system:kube-apiserver'),
  apiServerToEtcd: { authority: 'etcd-ca', user: 'apiserver', usages: ['client'] },
  frontProxy: { authority: 'front-proxy-ca', user: 'front-proxy-client', usages: ['client'] },

  user: (name: string, groups: readonly string[]): Identity => ({ ...client(name, ...groups), validDays: 365 }),
  node: (name: string): Identity => client(`system:node:${name}`, 'system:nodes'),
  nodeServer: (name: string, hosts: readonly string[]): Identity => ({
    ...identities.node(name),
    usages: ['server'],
    hosts: [name, ...hosts],
  }),
  apiServer: (hosts: readonly string[]): Identity => ({
    authority: 'ca',
    user: 'apiserver',
    usages: ['server'],
    hosts: ['localhost', '127.0.0.1', ...IN_CLUSTER_NAMES, ...hosts],
  }),
  /** A member is also a client of its peers. */
  etcd: (hosts: readonly string[]): Identity => ({
    authority: 'etcd-ca',
    user: 'etcd',
    usages: ['server', 'client'],
    hosts: ['localhost', '127.0.0.1', ...hosts],
  }),
} as const;
