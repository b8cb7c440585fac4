import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { decodeText, isPlainObject, messageOf } from '@coracle/api';
import type { Connection } from './connection.ts';
import { credentialFromPlugin, type ExecPlugin, tokenFromFile } from './credentials.ts';

/** A cluster's extension of this name lists the URLs of all its API servers, as `{ servers: [...] }`. */
const REPLICAS_EXTENSION = 'coracle.dev/replicas';

export interface KubeconfigOptions {
  /** By default `$KUBECONFIG`, then `~/.kube/config`, then the service account of the pod that this runs in. */
  kubeconfig?: string;
  context?: string;
}

interface Sections {
  context: { cluster?: string; user?: string; namespace?: string };
  cluster: {
    server?: string;
    'certificate-authority'?: string;
    'certificate-authority-data'?: string;
    'insecure-skip-tls-verify'?: boolean;
    'tls-server-name'?: string;
    'proxy-url'?: string;
    extensions?: { name: string; extension?: { servers?: string[] } }[];
  };
  user: {
    'client-certificate'?: string;
    'client-certificate-data'?: string;
    'client-key'?: string;
    'client-key-data'?: string;
    token?: string;
    tokenFile?: string;
    exec?: ExecPlugin;
    as?: string;
    'as-groups'?: string[];
  };
}

interface KubeconfigFile {
  path: string;
  content: Record<string, unknown>;
}

/** Where an entry of a kubeconfig stands. */
interface EntryOrigin {
  file: string;
  folder: string;
}

const ACCOUNT_FOLDER = '/var/run/secrets/kubernetes.io/serviceaccount';

/** Nothing chooses a cluster: there is no kubeconfig, or it has no current context. */
export class NoClusterError extends Error {}

export async function loadKubeconfig(options: KubeconfigOptions = {}): Promise<Connection> {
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
    const content = (await parseYaml(decodeText(await readFile(path)))) ?? {};
    if (!isPlainObject(content)) throw new Error('it is not a mapping');
    return { path, content };
  } catch (cause) {
    throw new Error(`cannot read the kubeconfig ${path}: ${messageOf(cause)}`, { cause });
  }
}

/** The components' kubeconfigs are JSON, which spares them loading a YAML parser. */
async function parseYaml(text: string): Promise<unknown> {
  try {
    return JSON.parse(text);
  } catch {
    const { readYaml } = await import('@coracle/api/yaml');
    const [document] = readYaml(text);
    return document?.value;
  }
}

/** As with kubectl, the first file to define a name wins, and a path is relative to the file it stands in. */
function lookUp<S extends keyof Sections>(
  files: KubeconfigFile[],
  section: S,
  name: string,
): Sections[S] & EntryOrigin {
  for (const { path, content } of files) {
    const entries = content[`${section}s`];
    const entry = Array.isArray(entries) ? entries.find((each) => String(each?.name) === name) : undefined;
    if (entry) return { ...entry[section], file: path, folder: dirname(path) };
  }
  throw new Error(`${describe(files)} has no ${section} named ${JSON.stringify(name)}`);
}

const describe = (files: KubeconfigFile[]) => `the kubeconfig ${files.map((file) => file.path).join(delimiter)}`;

async function connectionOf(files: KubeconfigFile[], contextName: string): Promise<Connection> {
  const context = lookUp(files, 'context', contextName);
  const cluster = lookUp(files, 'cluster', String(context.cluster));
  const user: Sections['user'] & { folder: string } = context.user
    ? lookUp(files, 'user', String(context.user))
    : { folder: '' };

  const { server = '' } = cluster;
  if (!/^https?:\/\//.test(server) || !URL.canParse(server)) {
    throw new Error(`${describe(files)} gives the server as ${JSON.stringify(server)}, which is not an https:// URL`);
  }
  if (cluster['proxy-url']) throw new Error(`${describe(files)} sets proxy-url, which this client does not support`);
  const replicas = cluster.extensions?.find((each) => each.name === REPLICAS_EXTENSION)?.extension?.servers ?? [];

  const connection: Connection = {
    servers: [...new Set([server, ...replicas])],
    ca: await material(cluster['certificate-authority-data'], cluster['certificate-authority'], cluster.folder),
    cert: await material(user['client-certificate-data'], user['client-certificate'], user.folder),
    key: await material(user['client-key-data'], user['client-key'], user.folder),
    serverName: cluster['tls-server-name'],
    insecure: cluster['insecure-skip-tls-verify'] === true,
    impersonate: user.as ? { user: user.as, groups: user['as-groups'] } : undefined,
    origin: { context: contextName, file: context.file },
    namespace: context.namespace,
  };
  if (user.tokenFile) return { ...connection, token: tokenFromFile(resolve(user.folder, user.tokenFile)) };
  if (user.token) return { ...connection, token: () => String(user.token) };
  if (!user.exec) return connection;

  const command = user.exec.command.includes('/') ? resolve(user.folder, user.exec.command) : user.exec.command;
  const credential = credentialFromPlugin({ ...user.exec, command });
  const { token, clientCertificateData: cert, clientKeyData: key } = await credential();
  return token ? { ...connection, token: async () => (await credential()).token ?? '' } : { ...connection, cert, key };
}

async function material(data: string | undefined, path: string | undefined, folder: string) {
  if (data) return Buffer.from(data, 'base64');
  if (!path) return undefined;
  return readFile(resolve(folder, path)).catch((cause) => {
    throw new Error(`cannot read ${path}, which the kubeconfig names: ${messageOf(cause)}`, { cause });
  });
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
