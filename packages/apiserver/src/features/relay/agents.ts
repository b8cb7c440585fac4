import type { IncomingMessage } from 'node:http';
import { Agent } from 'node:https';
import { checkServerIdentity, createSecureContext, type PeerCertificate } from 'node:tls';
import { ApiError, badRequest, type Node, Nodes, notFound, type Pod, serviceUnavailable } from '@coracle/api';
import { type FlagValues, optionalFlag } from '@coracle/component';
import { certificateFile, privateKeyFile } from '../../core/settings/pem-files.ts';
import type { Store } from '../../core/storage/format/store.ts';
import { type Destination, readText } from './exchange.ts';

export const relayFlags = {
  kubeletClientCertificate: optionalFlag(
    certificateFile,
    'the certificate shown to node agents, for CN=system:kube-apiserver',
  ),
  kubeletClientKey: optionalFlag(privateKeyFile, 'its private key'),
  kubeletCertificateAuthority: optionalFlag(certificateFile, "the authority that signed the node agents' certificates"),
};

export type RelayFlags = FlagValues<typeof relayFlags>;

/** How to reach each node's agent, over mutual TLS. */
export class Agents {
  readonly #store: Store;
  readonly #pool: Agent | undefined;

  constructor(flags: RelayFlags, store: Store) {
    const { kubeletClientCertificate: cert, kubeletClientKey: key, kubeletCertificateAuthority: ca } = flags;
    this.#store = store;
    // An idle connection is dropped before the agent's own five seconds run out, so none is reused as it closes.
    this.#pool =
      cert &&
      key &&
      ca &&
      new Agent({
        secureContext: createSecureContext({ cert, key, ca, allowPartialTrustChain: true }),
        keepAlive: true,
        timeout: 4000,
      });
  }

  ofPod({ metadata, spec }: Pod): Destination {
    if (!spec.nodeName) throw badRequest(`pod ${metadata.name} does not have a host assigned`);
    const node = this.#store.get(Nodes, undefined, spec.nodeName)?.object;
    if (!node) throw notFound({ group: '', resource: 'nodes' }, spec.nodeName);
    return this.ofNode(node);
  }

  ofNode(node: Node): Destination {
    const { name } = node.metadata;
    const address = agentAddress(node);
    if (!address)
      throw serviceUnavailable(`node ${name} has no agent to ask: it is simulated, or reports no address and port`);
    if (!this.#pool) {
      throw serviceUnavailable(
        'to reach nodes, the API server needs --kubelet-client-certificate, --kubelet-client-key and --kubelet-certificate-authority',
      );
    }
    // A node writes its own address. Demanding its name keeps it from turning these credentials on another server.
    const identify = (_host: string, certificate: PeerCertificate) =>
      certificate.subject.CN === `system:node:${name}` ? undefined : checkServerIdentity(name, certificate);
    // The server name is only there to keep each node's connections apart in the pool.
    return {
      description: `the agent of node ${name}`,
      options: {
        ...address,
        protocol: 'https:',
        agent: this.#pool,
        servername: `${name}.node`,
        checkServerIdentity: identify,
      },
    };
  }
}

export function agentAddress({ status }: Node): { host: string; port: number } | undefined {
  const host = status.addresses?.find(({ type }) => type === 'InternalIP')?.address;
  const port = status.daemonEndpoints?.kubeletEndpoint?.Port;
  return host && port ? { host, port } : undefined;
}

const REASONS: Record<number, string> = { 400: 'BadRequest', 403: 'Forbidden', 404: 'NotFound' };

/** An agent refuses in plain text, and clients expect a Status. */
export async function accepted(answer: IncomingMessage): Promise<IncomingMessage> {
  const code = answer.statusCode ?? 500;
  if (code === 101 || code === 200) return answer;
  const message = (await readText(answer, 4096)).trim() || `the node answered ${code}`;
  throw new ApiError(REASONS[code] ? code : 500, REASONS[code] ?? 'InternalError', message);
}
