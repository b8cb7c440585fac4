// Credentials for components that are started one at a time. Each gets a folder that holds what it
// needs and nothing else, with a settings.env that names those files relative to the folder.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Cidr, cidrAddress, formatCidr } from '@coracle/api';
import { writePrivate } from '../../system/files.ts';
import { AUTHORITY_NAMES, type AuthorityName, type Identity, identities } from './identities.ts';
import { renderKubeconfig } from './kubeconfig.ts';
import { Pki } from './pki.ts';

export interface ComponentPlan {
  /** Every name and address of the API servers. Components use the first. */
  apiServerHosts: readonly [string, ...string[]];
  apiServerPort: number;
  /** Where the administrator reaches the API server, if not where components do. */
  adminServer?: string;
  etcdHosts: readonly string[];
  nodes: readonly { name: string; address: string }[];
  clusterCidr: Cidr;
  serviceRange: Cidr;
}

/** By path, relative to the output folder. */
type Files = Record<string, string>;

/** Returns the folders written. Authorities that are already there are kept, and everything else is issued anew. */
export async function writeComponentFolders(out: string, plan: ComponentPlan): Promise<string[]> {
  const pki = new Pki(join(out, 'authorities'));
  for (const name of AUTHORITY_NAMES) await pki.authority(name);
  pki.ensureServiceAccountKey();

  const folders = await planFolders(pki, plan);
  for (const [folder, files] of Object.entries(folders)) {
    for (const [name, content] of Object.entries(files)) writePrivate(join(out, folder, name), content);
  }
  return ['authorities', ...Object.keys(folders)];
}

async function planFolders(pki: Pki, plan: ComponentPlan): Promise<Record<string, Files>> {
  const server = `https://${plan.apiServerHosts[0]}:${plan.apiServerPort}`;
  const services = { CORACLE_SERVICE_CLUSTER_IP_RANGE: formatCidr(plan.serviceRange) };
  const ranges = { ...services, CORACLE_CLUSTER_CIDR: formatCidr(plan.clusterCidr) };
  const asClient = { CORACLE_KUBECONFIG: 'kubeconfig' };
  const serving = {
    CORACLE_TLS_CERT_FILE: 'server.crt',
    CORACLE_TLS_PRIVATE_KEY_FILE: 'server.key',
    CORACLE_CLIENT_CA_FILE: 'ca.crt',
  };

  const trust = async (name: AuthorityName): Promise<Files> => ({ [`${name}.crt`]: (await pki.authority(name)).cert });
  async function pair(name: string, identity: Identity): Promise<Files> {
    const { cert, key } = await pki.issue(identity);
    return { [`${name}.crt`]: cert, [`${name}.key`]: key };
  }
  async function kubeconfig(identity: Identity, url = server): Promise<Files> {
    const [{ cert: authorityCert }, credentials] = await Promise.all([pki.authority('ca'), pki.issue(identity)]);
    return {
      kubeconfig: renderKubeconfig({
        name: 'coracle',
        servers: [url],
        authorityCert,
        user: identity.user,
        credentials,
      }),
    };
  }

  const folders: Record<string, Files> = {
    admin: await kubeconfig(identities.admin, plan.adminServer),
    etcd: {
      ...(await trust('etcd-ca')),
      ...(await pair('server', identities.etcd(plan.etcdHosts))),
      ...settings({ ...etcdMutualTls('ETCD'), ...etcdMutualTls('ETCD_PEER'), ETCD_ENABLE_GRPC_GATEWAY: 'false' }),
    },
    apiserver: {
      ...(await trust('ca')),
      ...(await trust('etcd-ca')),
      ...(await trust('front-proxy-ca')),
      ...(await pair('server', identities.apiServer([...plan.apiServerHosts, cidrAddress(plan.serviceRange, 1)]))),
      ...(await pair('to-etcd', identities.apiServerToEtcd)),
      ...(await pair('to-nodes', identities.apiServerToNodes)),
      ...(await pair('front-proxy', identities.frontProxy)),
      'service-account.key': readFileSync(pki.serviceAccountKeyFile, 'utf8'),
      ...settings({
        ...serving,
        ...services,
        CORACLE_SECURE_PORT: String(plan.apiServerPort),
        CORACLE_ETCD_SERVERS: plan.etcdHosts.map((host) => `https://${host}:2379`).join(),
        CORACLE_ETCD_CAFILE: 'etcd-ca.crt',
        CORACLE_ETCD_CERTFILE: 'to-etcd.crt',
        CORACLE_ETCD_KEYFILE: 'to-etcd.key',
        CORACLE_KUBELET_CERTIFICATE_AUTHORITY: 'ca.crt',
        CORACLE_KUBELET_CLIENT_CERTIFICATE: 'to-nodes.crt',
        CORACLE_KUBELET_CLIENT_KEY: 'to-nodes.key',
        CORACLE_REQUESTHEADER_CLIENT_CA_FILE: 'front-proxy-ca.crt',
        CORACLE_PROXY_CLIENT_CERT_FILE: 'front-proxy.crt',
        CORACLE_PROXY_CLIENT_KEY_FILE: 'front-proxy.key',
        CORACLE_SERVICE_ACCOUNT_SIGNING_KEY_FILE: 'service-account.key',
      }),
    },
    'controller-manager': {
      ...(await trust('ca')),
      ...(await kubeconfig(identities.controllerManager)),
      ...settings({ ...asClient, ...ranges, CORACLE_ROOT_CA_FILE: 'ca.crt' }),
    },
    scheduler: { ...(await kubeconfig(identities.scheduler)), ...settings(asClient) },
  };
  for (const { name, address } of plan.nodes) {
    folders[`nodes/${name}`] = {
      ...(await trust('ca')),
      ...(await pair('server', identities.nodeServer(name, [address]))),
      ...(await kubeconfig(identities.node(name))),
      ...settings({ ...asClient, ...serving, ...ranges, CORACLE_HOSTNAME_OVERRIDE: name, CORACLE_NODE_IP: address }),
    };
  }
  return folders;
}

/** Both a shell and systemd read this form. No value needs quoting: names and addresses have been checked. */
function settings(variables: Record<string, string>): Files {
  const lines = Object.entries(variables).map(([name, value]) => `${name}=${value}\n`);
  return { 'settings.env': lines.join('') };
}

function etcdMutualTls(prefix: string): Record<string, string> {
  return {
    [`${prefix}_CERT_FILE`]: 'server.crt',
    [`${prefix}_KEY_FILE`]: 'server.key',
    [`${prefix}_TRUSTED_CA_FILE`]: 'etcd-ca.crt',
    [`${prefix}_CLIENT_CERT_AUTH`]: 'true',
  };
}
