import { X509Certificate } from 'node:crypto';
import { statSync } from 'node:fs';
import { ApiError, CertificateSigningRequests } from '@coracle/api';
import { Client } from '@coracle/client';
import { createSigningRequest } from '../parts/credentials/certificates.ts';
import { type Identity, identities, type KeyPair } from '../parts/credentials/identities.ts';
import { renderKubeconfig } from '../parts/credentials/kubeconfig.ts';
import type { DataFolder } from '../parts/folder/data-folder.ts';
import type { JoinedNode } from '../parts/folder/joined-node.ts';
import { nodePaths } from '../parts/nodes/power.ts';
import { ClusterError } from '../system/cluster-error.ts';
import { readIfPresent, writeDurably } from '../system/files.ts';
import { becomesTrue } from '../system/wait.ts';

const SIGNERS = { client: 'kubernetes.io/kube-apiserver-client-kubelet', server: 'kubernetes.io/kubelet-serving' };
const APPROVAL_TIMEOUT_MS = 30_000;

/** The key is made here and never leaves the machine. */
async function requestCertificate(client: Client, usage: 'client' | 'server', identity: Identity): Promise<KeyPair> {
  const { request, key } = createSigningRequest(identity);
  let signing = await client.create(CertificateSigningRequests, {
    metadata: { generateName: `node-${usage}-` },
    spec: {
      signerName: SIGNERS[usage],
      usages: ['digital signature', `${usage} auth`],
      request: Buffer.from(request).toString('base64'),
    },
  });
  const { name } = signing.metadata;
  const isIssued = async () => {
    signing = await client.get(CertificateSigningRequests, { name });
    const refusal = signing.status?.conditions?.find(({ type }) => type === 'Denied' || type === 'Failed');
    if (refusal) throw new ClusterError(`The certificate request ${name} was refused: ${refusal.message}`);
    return !!signing.status?.certificate;
  };
  if (!(await becomesTrue(isIssued, APPROVAL_TIMEOUT_MS))) {
    throw new ClusterError(
      `The certificate request ${name} got no certificate. That happens when another node has this name or address ` +
        '(delete that Node, or use --name), or when the controller manager has no --cluster-signing-key-file.',
    );
  }
  return { cert: Buffer.from(signing.status?.certificate ?? '', 'base64').toString(), key };
}

async function using<T>(client: Client, work: (client: Client) => Promise<T>): Promise<T> {
  try {
    return await work(client);
  } catch (error) {
    if (!(error instanceof ApiError) || error.code !== 401) throw error;
    throw new ClusterError(
      "The token, or the node's certificate, is wrong or has expired. Get a new token with: coracle token create",
    );
  } finally {
    await client.close();
  }
}

/** Gets both of a node's certificates: with a token the first time, and from then on as the node itself. */
export async function obtainCertificates(folder: DataFolder, node: JoinedNode, token?: string): Promise<void> {
  const paths = nodePaths(folder, node.name);
  const servers = [node.server];
  const authorityCert = new X509Certificate(Buffer.from(node.authority, 'base64url')).toString();
  const identity = identities.node(node.name);
  const asNode = () => Client.fromKubeconfig({ kubeconfig: paths.kubeconfig, ignoreProxyVariables: true });

  const requester = token ? Client.fromConnection({ servers, ca: authorityCert, token: () => token }) : await asNode();
  const credentials = await using(requester, (client) => requestCertificate(client, 'client', identity));
  writeDurably(
    paths.kubeconfig,
    renderKubeconfig({ name: 'coracle', servers, authorityCert, user: identity.user, credentials }, 'json'),
  );
  writeDurably(paths.authority, authorityCert);

  const serving = identities.nodeServer(node.name, [node.address]);
  const { cert, key } = await using(await asNode(), (client) => requestCertificate(client, 'server', serving));
  // One file, so that the agent never reads a new certificate with the old key.
  writeDurably(paths.servingPair, `${cert}\n${key}`);
}

/** Certificates are renewed halfway through their life. Both have the same, and the serving one is written last. */
export function renewalTime(folder: DataFolder, node: JoinedNode): number {
  const { servingPair } = nodePaths(folder, node.name);
  const pair = readIfPresent(servingPair);
  return pair ? (statSync(servingPair).mtimeMs + Date.parse(new X509Certificate(pair).validTo)) / 2 : 0;
}
