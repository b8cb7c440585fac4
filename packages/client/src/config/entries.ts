// What a kubeconfig's cluster and user mean. Upstream's counterparts are client_config.go and validation.go in
// client-go's tools/clientcmd.
import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { messageOf } from '@coracle/api';
import type { Connection } from './connection.ts';
import { tokenFromFile, tokenFromOidc } from './credentials.ts';
import { credentialFromPlugin, EXEC } from './exec-plugin.ts';
import { type Read, readAs } from './parse.ts';
import { checkProxyUrl } from './proxy.ts';

/** A cluster's extension of this name lists the URLs of all its API servers, as `{ servers: [...] }`. */
const REPLICAS_EXTENSION = 'coracle.dev/replicas';
/** This one is handed to a credential program that asks for the cluster. */
const EXEC_EXTENSION = 'client.authentication.k8s.io/exec';

export const CLUSTER = {
  server: 'string',
  'certificate-authority': 'string',
  'certificate-authority-data': 'string',
  'insecure-skip-tls-verify': 'boolean',
  'tls-server-name': 'string',
  'proxy-url': 'string',
  'disable-compression': 'boolean',
  extensions: [{ name: 'string', extension: 'anything' }],
} as const;

export const USER = {
  'client-certificate': 'string',
  'client-certificate-data': 'string',
  'client-key': 'string',
  'client-key-data': 'string',
  token: 'string',
  tokenFile: 'string',
  username: 'string',
  password: 'string',
  'auth-provider': { name: 'string', config: { '*': 'string' } },
  exec: EXEC,
  as: 'string',
  'as-uid': 'string',
  'as-groups': ['string'],
  'as-user-extra': { '*': ['string'] },
} as const;

type Cluster = Read<typeof CLUSTER>;
type User = Read<typeof USER>;

const extensionOf = ({ extensions }: Cluster, name: string) =>
  extensions?.find((each) => each.name === name)?.extension;

/** A path is relative to `folder`, where the entry's file is. */
export async function readCluster(cluster: Cluster, folder: string): Promise<Connection> {
  const { server = '', 'proxy-url': proxyUrl, 'insecure-skip-tls-verify': insecure = false } = cluster;
  const replicas = readAs({ servers: ['string'] }, extensionOf(cluster, REPLICAS_EXTENSION) ?? {}, REPLICAS_EXTENSION);
  const servers = [...new Set([server, ...(replicas.servers ?? [])])];
  const wrong = servers.find((url) => !/^https?:\/\//.test(url) || !URL.canParse(url));
  if (wrong !== undefined) throw new Error(`the server is ${JSON.stringify(wrong)}, which is not an https:// URL`);
  const ca = await material(cluster, 'certificate-authority', folder);
  if (ca && insecure) throw new Error('insecure-skip-tls-verify cannot go with a certificate-authority');
  if (proxyUrl) checkProxyUrl(proxyUrl, 'proxy-url');
  return { servers, ca, insecure, serverName: cluster['tls-server-name'], ...(proxyUrl && { proxy: () => proxyUrl }) };
}

/** What a credential program is told about the cluster. */
export function clusterInfo(cluster: Cluster, { ca }: Connection): object {
  const { extensions: _, 'certificate-authority': _path, ...told } = cluster;
  const config = extensionOf(cluster, EXEC_EXTENSION) ?? null;
  return { ...told, 'certificate-authority-data': ca?.toString('base64'), config };
}

export async function readUser(user: User, folder: string, cluster: object): Promise<Partial<Connection>> {
  const cert = await material(user, 'client-certificate', folder);
  const key = cert && (await material(user, 'client-key', folder));
  if (cert && !key) throw new Error('client-certificate needs a client-key');
  if (user.exec && user['auth-provider']) throw new Error('exec and auth-provider cannot both be set');
  const impersonate = impersonationOf(user);
  const authorization = await authorizationOf(user, folder);
  const credential = user.exec && credentialFromPlugin(user.exec, folder, cluster);
  // Whatever is written down outranks a program.
  if (authorization || cert || !credential) return { cert, key, impersonate, ...authorization };

  const first = await credential();
  const token = first.token ? async () => (await credential()).token ?? '' : undefined;
  return { ...first, token, credential, impersonate };
}

async function authorizationOf(user: User, folder: string): Promise<Partial<Connection> | undefined> {
  const { token, tokenFile, username = '', password = '', 'auth-provider': provider } = user;
  if (provider && provider.name !== 'oidc')
    throw new Error(`the auth-provider "${provider.name ?? ''}" is not supported; use an exec plugin instead`);
  if ((token || tokenFile) && (username || password)) throw new Error('a token and a username cannot both be set');
  if (username) return { basicAuth: { username, password } };
  if (token && !tokenFile) return { token: () => token };
  const source = tokenFile
    ? tokenFromFile(resolve(folder, tokenFile), token)
    : provider && tokenFromOidc(provider.config?.['id-token']);
  await source?.();
  return source && { token: source };
}

function impersonationOf(user: User): Connection['impersonate'] {
  const { as, 'as-uid': uid, 'as-groups': groups, 'as-user-extra': extra } = user;
  if (as) return { user: as, uid, groups, extra };
  if (uid || groups?.length || Object.keys(extra ?? {}).length > 0)
    throw new Error('as-uid, as-groups and as-user-extra need a user to impersonate, in "as"');
  return undefined;
}

async function material<F extends string>(
  entry: Partial<Record<NoInfer<F | `${F}-data`>, string>>,
  field: F,
  folder: string,
) {
  const [path, data] = [entry[field], entry[`${field}-data`]];
  if (path && data) throw new Error(`${field} and ${field}-data cannot both be set`);
  if (data && !/^[A-Za-z\d+/=\s]+$/.test(data)) throw new Error(`${field}-data is not base64`);
  if (data) return Buffer.from(data, 'base64');
  if (!path) return undefined;
  return readFile(resolve(folder, path)).catch((cause) => {
    throw new Error(`cannot read ${path}: ${messageOf(cause)}`, { cause });
  });
}
