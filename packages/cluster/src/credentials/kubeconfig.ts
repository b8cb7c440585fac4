import type { KeyPair } from './identities.ts';

export interface KubeconfigContent {
  /** The name of the cluster and of the context. */
  name: string;
  /** The first is the one that kubectl uses. Coracle's client fails over to the others. */
  servers: readonly string[];
  authorityCert: string;
  user: string;
  credentials: KeyPair;
}

const base64 = (text: string) => Buffer.from(text).toString('base64');
const quoted = JSON.stringify;

/** A kubeconfig that needs no other file. */
export function renderKubeconfig({ name, servers, authorityCert, user, credentials }: KubeconfigContent): string {
  return `apiVersion: v1
kind: Config
current-context: ${quoted(name)}
contexts:
- name: ${quoted(name)}
  context:
    cluster: ${quoted(name)}
    user: ${quoted(user)}
clusters:
- name: ${quoted(name)}
  cluster:
    server: ${servers[0]}
    certificate-authority-data: ${base64(authorityCert)}
users:
- name: ${quoted(user)}
  user:
    client-certificate-data: ${base64(credentials.cert)}
    client-key-data: ${base64(credentials.key)}
`;
}
