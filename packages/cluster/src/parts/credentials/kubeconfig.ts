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

/** A kubeconfig that needs no other file. */
export function buildKubeconfig({ name, servers, authorityCert, user, credentials }: KubeconfigContent) {
  const replicas = servers.length > 1 && { extensions: [{ name: 'coracle.dev/replicas', extension: { servers } }] };
  const cluster = { server: servers[0], 'certificate-authority-data': base64(authorityCert), ...replicas };
  const keys = { 'client-certificate-data': base64(credentials.cert), 'client-key-data': base64(credentials.key) };
  return {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': name,
    contexts: [{ name, context: { cluster: name, user } }],
    clusters: [{ name, cluster }],
    users: [{ name: user, user: keys }],
  };
}

/** Enough YAML for a kubeconfig. Loading a library for it would take a twentieth of the time that `up` has. */
function yamlLines(value: unknown): string[] {
  if (Array.isArray(value))
    return value.flatMap((item) => yamlLines(item).map((line, index) => (index ? '  ' : '- ') + line));
  if (typeof value !== 'object' || value === null) {
    const isPlain = /^(https:\/\/[\w.-]+:\d+|[A-Za-z][\w+/=.-]{5,})$/.test(String(value));
    return [isPlain ? String(value) : JSON.stringify(value)];
  }
  return Object.entries(value).flatMap(([key, item]) =>
    typeof item === 'string'
      ? [`${key}: ${yamlLines(item)}`]
      : [`${key}:`, ...yamlLines(item).map((line) => `  ${line}`)],
  );
}

/** People get YAML. Components get JSON, which spares them loading a parser. */
export function renderKubeconfig(content: KubeconfigContent, format: 'yaml' | 'json' = 'yaml'): string {
  const kubeconfig = buildKubeconfig(content);
  return `${format === 'json' ? JSON.stringify(kubeconfig) : yamlLines(kubeconfig).join('\n')}\n`;
}
