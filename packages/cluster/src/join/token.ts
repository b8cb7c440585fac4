import { randomInt, X509Certificate } from 'node:crypto';
import { Secrets } from '@coracle/api';
import type { Client } from '@coracle/client';
import { type ClusterFacts, encodeInvitation } from '../parts/folder/joined-node.ts';
import { ClusterError } from '../system/cluster-error.ts';

const ALPHABET = 'abcdefghijklmnopqrstuvwxyz0123456789';
const randomWord = (length: number) => Array.from({ length }, () => ALPHABET[randomInt(ALPHABET.length)]).join('');

/** Stores one of Kubernetes' bootstrap tokens, and returns it packed with what `join` must know of the cluster. */
export async function createJoinToken(
  client: Client,
  facts: Omit<ClusterFacts, 'authority'>,
  lifetimeMs: number,
): Promise<string> {
  if (/^(localhost$|127\.\d+\.\d+\.\d+$)/.test(new URL(facts.server).hostname)) {
    throw new ClusterError(
      `Other machines cannot reach ${facts.server}. Give the cluster's \`up\` the options --nodes 0 --listen ADDRESS, or give --server.`,
    );
  }
  if (!client.connection.ca)
    throw new ClusterError('The kubeconfig names no certificate authority, which a joining machine needs.');
  const authority = new X509Certificate(client.connection.ca).raw.toString('base64url');
  const [id, secret] = [randomWord(6), randomWord(16)];
  await client.create(Secrets, {
    metadata: { namespace: 'kube-system', name: `bootstrap-token-${id}` },
    type: 'bootstrap.kubernetes.io/token',
    stringData: {
      'token-id': id,
      'token-secret': secret,
      expiration: new Date(Date.now() + lifetimeMs).toISOString().replace(/\.\d+/, ''),
      'usage-bootstrap-authentication': 'true',
    },
  });
  return encodeInvitation({ ...facts, authority, token: `${id}.${secret}` });
}
