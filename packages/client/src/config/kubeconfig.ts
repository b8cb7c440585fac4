import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { decodeText, messageOf } from '@coracle/api';
import type { Connection } from './connection.ts';
import { tokenFromFile } from './credentials.ts';
import { CLUSTER, clusterInfo, readCluster, readUser, USER } from './entries.ts';
import { parseMapping, readAs } from './parse.ts';
import { proxyFromEnvironment } from './proxy.ts';

export interface KubeconfigOptions {
  /** By default `$KUBECONFIG`, then `~/.kube/config`, then the service account of the pod that this runs in. */
  kubeconfig?: string;
  context?: string;
  /** Heeds only the kubeconfig's `proxy-url`, and not `HTTPS_PROXY` or `HTTP_PROXY`. */
  ignoreProxyVariables?: boolean;
}

const CONTEXT = { cluster: 'string', user: 'string', namespace: 'string' } as const;

interface KubeconfigFile {
  path: string;
  content: Record<string, unknown>;
}

const ACCOUNT_FOLDER = '/var/run/secrets/kubernetes.io/serviceaccount';

/** Nothing chooses a cluster: there is no kubeconfig, or it has no current context. */
export class NoClusterError extends Error {}

export async function loadKubeconfig(options: KubeconfigOptions = {}): Promise<Connection> {
  const connection = await findConnection(options);
  return options.ignoreProxyVariables ? connection : { proxy: proxyFromEnvironment, ...connection };
}

async function findConnection(options: KubeconfigOptions): Promise<Connection> {
  const searched = (process.env.KUBECONFIG || join(homedir(), '.kube', 'config')).split(delimiter).filter(Boolean);
  const paths = options.kubeconfig ? [options.kubeconfig] : searched.filter(existsSync);
  const files = await Promise.all(paths.map(readKubeconfig));
  const current = options.context ?? files.map((file) => file.content['current-context']).find(Boolean);
  if (files.length > 0 && current) return connectionOf(files, String(current));
  const isInPod = process.env.KUBERNETES_SERVICE_HOST && existsSync(ACCOUNT_FOLDER);
  if (isInPod && !options.kubeconfig) return inClusterConnection();
  throw new NoClusterError(
    files.length > 0
      ? `${describe(files)} sets no current-context`
      : `there is no kubeconfig at ${searched.join(' or ')}; set KUBECONFIG or pass --kubeconfig`,
  );
}

async function readKubeconfig(path: string): Promise<KubeconfigFile> {
  try {
    return { path, content: await parseMapping(decodeText(await readFile(path))) };
  } catch (cause) {
    throw new Error(`cannot read the kubeconfig ${path}: ${messageOf(cause)}`, { cause });
  }
}

/** As with kubectl, the first file to define a name wins. `read` is given the entry and that file's path. */
async function readEntry<T>(
  files: KubeconfigFile[],
  section: 'context' | 'cluster' | 'user',
  name: string,
  read: (entry: unknown, file: string) => T | Promise<T>,
): Promise<T> {
  for (const { path, content } of files) {
    const entries = content[`${section}s`];
    const [entry, twin] = Array.isArray(entries) ? entries.filter((each) => String(each?.name) === name) : [];
    if (!entry) continue;
    try {
      if (twin) throw new Error('it is defined twice');
      return await read(entry[section] ?? {}, path);
    } catch (cause) {
      throw new Error(`the ${section} ${JSON.stringify(name)} of the kubeconfig ${path}: ${messageOf(cause)}`, {
        cause,
      });
    }
  }
  throw new Error(`${describe(files)} has no ${section} named ${JSON.stringify(name)}`);
}

const describe = (files: KubeconfigFile[]) => `the kubeconfig ${files.map((file) => file.path).join(delimiter)}`;

async function connectionOf(files: KubeconfigFile[], name: string): Promise<Connection> {
  const context = await readEntry(files, 'context', name, (entry, file) => ({
    ...readAs(CONTEXT, entry, 'context'),
    file,
  }));
  const { connection, info } = await readEntry(files, 'cluster', context.cluster ?? '', async (entry, file) => {
    const cluster = readAs(CLUSTER, entry, 'cluster');
    const connection = await readCluster(cluster, dirname(file));
    return { connection, info: clusterInfo(cluster, connection) };
  });
  const user = context.user
    ? await readEntry(files, 'user', context.user, (entry, file) =>
        readUser(readAs(USER, entry, 'user'), dirname(file), info),
      )
    : undefined;
  return { ...connection, ...user, origin: { context: name, file: context.file }, namespace: context.namespace };
}

async function inClusterConnection(): Promise<Connection> {
  const { KUBERNETES_SERVICE_HOST: host = '', KUBERNETES_SERVICE_PORT: port = '443' } = process.env;
  return {
    servers: [`https://${host.includes(':') ? `[${host}]` : host}:${port}`],
    ca: await readFile(join(ACCOUNT_FOLDER, 'ca.crt')),
    token: tokenFromFile(join(ACCOUNT_FOLDER, 'token')),
    namespace: await readFile(join(ACCOUNT_FOLDER, 'namespace'), 'utf8'),
  };
}
