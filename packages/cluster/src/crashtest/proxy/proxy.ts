// The proxy stands between the operator and the API server, which is why the operator's language does not matter. It
// speaks HTTP/1.1, to which every client falls back, and reads no request's body, which may be protobuf: what a write did
// is read from the answer, which it asks for in JSON.
import { once } from 'node:events';
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import { Agent, createServer, request as requestOver, type Server } from 'node:https';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { createSecureContext, type TLSSocket } from 'node:tls';
import { identities, type KeyPair } from '../../parts/credentials/identities.ts';
import { renderKubeconfig } from '../../parts/credentials/kubeconfig.ts';
import type { LocalCluster } from '../../parts/local-cluster.ts';
import { type Call, isRead, parseCall } from './call.ts';
import { Watch } from './watch.ts';

export interface Answer {
  code: number;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

/** Sends a write to the API server, or with `dryRun` only asks what it would do. */
export type Send = (options?: { dryRun: boolean }) => Promise<Answer>;

/** Sees all that passes, and decides what becomes of a write. */
export interface Interceptor {
  onRequest(call: Call): void;
  /** The request's connection is then cut. */
  onFailure(error: unknown): void;
  /** With no answer, the connection is cut. */
  onWrite(call: Call, send: Send): Promise<Answer | undefined>;
  /** Returns what to call for each of its events. */
  onWatch(call: Call, watch: Watch): () => void;
}

const USER = 'operator';

/** These concern one connection, or would make an answer unreadable here. */
const UNFORWARDED = ['host', 'connection', 'keep-alive', 'transfer-encoding', 'upgrade', 'expect', 'accept-encoding'];

const forwarded = (headers: IncomingHttpHeaders) =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !UNFORWARDED.includes(name)));

const PROTOBUF = 'application/vnd.kubernetes.protobuf';

/** Go reads whatever the answer's type names. Its own wishes follow, since by them the server knows a typed client. */
const jsonFirst = (accept = '*/*') =>
  accept.includes(PROTOBUF) ? `${accept.replaceAll(PROTOBUF, 'application/json')},${accept}` : accept;

export class ApiProxy {
  /** Without one, every connection is cut. */
  interceptor: Interceptor | undefined;

  readonly #server: Server;
  readonly #apiServer: string;
  readonly #authority: string;
  readonly #credentials: KeyPair;
  readonly #agents: { operator: Agent; other: Agent };
  readonly #unanswered = new Set<Promise<void>>();
  #held: Promise<unknown> = Promise.resolve();

  private constructor(apiServer: string, ca: string, serving: KeyPair, credentials: KeyPair) {
    const agentWith = (pair?: KeyPair) =>
      new Agent({ keepAlive: true, secureContext: createSecureContext({ ca, ...pair }) });
    this.#apiServer = apiServer;
    this.#authority = ca;
    this.#credentials = credentials;
    this.#agents = { operator: agentWith(credentials), other: agentWith() };
    // A connection that timed out here just as the operator used it would be a fault that nobody planned.
    const options = { ...serving, ca, requestCert: true, rejectUnauthorized: false, keepAliveTimeout: 0 };
    this.#server = createServer(options, (request, response) => {
      const serving = this.#serve(request, response)
        .catch((error) => {
          this.interceptor?.onFailure(error);
          response.destroy();
        })
        .finally(() => this.#unanswered.delete(serving));
      this.#unanswered.add(serving);
    });
  }

  static async start(cluster: LocalCluster): Promise<ApiProxy> {
    const [{ cert: ca }, serving, credentials] = await Promise.all([
      cluster.pki.authority('ca'),
      cluster.pki.issue(identities.apiServer([])),
      cluster.pki.issue(identities.user(USER, ['system:masters'])),
    ]);
    const proxy = new ApiProxy(cluster.urls('apiserver')[0] ?? '', ca, serving, credentials);
    await once(proxy.#server.listen(0, '127.0.0.1'), 'listening');
    return proxy;
  }

  get kubeconfig(): string {
    // A server that listens on TCP has this form of address.
    const { port } = this.#server.address() as AddressInfo;
    const servers = [`https://127.0.0.1:${port}`];
    const [authorityCert, credentials] = [this.#authority, this.#credentials];
    return renderKubeconfig({ name: 'crashtest', servers, authorityCert, user: USER, credentials });
  }

  /** Whether a request waits for its answer. An open watch has had one. */
  get isBusy(): boolean {
    return this.#unanswered.size > 0;
  }

  /** Passes nothing on until `work` has ended, well or not. */
  holdUntil(work: Promise<unknown>): void {
    this.#held = Promise.allSettled([work]);
  }

  /** Cuts every connection, and waits for the writes that were already on their way. */
  async drain(): Promise<void> {
    this.#server.closeAllConnections();
    await Promise.all(this.#unanswered);
  }

  async close(): Promise<void> {
    this.#server.close().closeAllConnections();
    for (const agent of Object.values(this.#agents)) agent.destroy();
    await Promise.all(this.#unanswered);
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { interceptor } = this;
    if (!interceptor) return void response.destroy();
    const call = parseCall(request.method ?? '', request.url ?? '');
    interceptor.onRequest(call);
    const body = await buffer(request);
    await this.#held;

    if (!isRead(call)) {
      const answer = await interceptor.onWrite(call, async (options) => {
        const query = new URLSearchParams([...call.query, ['dryRun', 'All']]);
        const reply = await this.#forward(request, body, options?.dryRun ? `${call.path}?${query}` : request.url);
        return { code: reply.statusCode ?? 500, headers: forwarded(reply.headers), body: await buffer(reply) };
      });
      if (answer) response.writeHead(answer.code, answer.headers).end(answer.body);
      else response.destroy();
      return;
    }

    const reply = await this.#forward(request, body, request.url);
    if (response.destroyed) return void reply.destroy();
    response.writeHead(reply.statusCode ?? 500, forwarded(reply.headers)).flushHeaders();
    if (call.verb === 'watch' && reply.statusCode === 200) {
      const watch = new Watch(call.resource, response);
      response.once('close', () => reply.destroy());
      watch.follow(reply, interceptor.onWatch(call, watch));
    } else {
      // A log may be followed for ever, so this is not waited for. If it fails, the operator sees the cut.
      pipeline(reply, response).catch(() => response.destroy());
    }
  }

  /** Only who holds the operator's key gets its rights. Anyone else brings a token, or is anonymous. */
  #forward(request: IncomingMessage, body: Buffer, path = '/'): Promise<IncomingMessage> {
    // Every socket of an HTTPS server is one.
    const socket = request.socket as TLSSocket;
    const isOperator = socket.authorized && socket.getPeerX509Certificate()?.subject.endsWith(`CN=${USER}`);
    const agent = this.#agents[isOperator ? 'operator' : 'other'];
    const headers = {
      ...forwarded(request.headers),
      accept: jsonFirst(request.headers.accept),
      'content-length': body.length,
    };
    return new Promise((resolve, reject) => {
      requestOver(this.#apiServer, { method: request.method, path, headers, agent }, resolve)
        .on('error', reject)
        .end(body);
    });
  }
}
