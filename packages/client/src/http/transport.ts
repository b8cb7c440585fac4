// HTTP to a set of API servers: credentials, failover, and the retries that are always safe.

import { setTimeout as sleep } from 'node:timers/promises';
import { createSecureContext, type SecureContext } from 'node:tls';
import { ApiError, isPlainObject, messageOf } from '@coracle/api';
import { busyWith } from '../activity.ts';
import type { Connection, Credential } from '../config/connection.ts';
import { pause } from '../waiting.ts';
import { fixedIdentity } from './identity.ts';
import { type HttpRequest, type HttpResponse, isOfLease, NO_TUNNEL, NOT_TAKEN } from './messages.ts';
import { Semaphore } from './semaphore.ts';
import { Server } from './server.ts';

const NEVER_SENT = /^(ECONNREFUSED|E(HOST|NET)UNREACH|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$|CERT|VERIFY/;

/** No API server answered. Unless `sent` is false, a write may have been carried out all the same. */
export class ConnectionError extends Error {
  override readonly name = 'ConnectionError';
  readonly sent: boolean;
  readonly code: string;

  constructor(server: string, cause: unknown) {
    const code = isPlainObject(cause) ? String(cause.code) : '';
    super(`no answer from the API server at ${server}: ${messageOf(cause) || code}`, { cause });
    this.code = code;
    this.sent = !NEVER_SENT.test(code) && code !== NOT_TAKEN && code !== NO_TUNNEL;
  }
}

const MAX_THROTTLED_RETRIES = 10;
/** With replicas, a request that waits this long makes the client ask them all whether they are ready. */
const SUSPICION_MS = 1000;
const READINESS_TIMEOUT_MS = 2000;
const PATROL_INTERVAL_MS = 1500;

export class Transport {
  readonly #connection: Connection;
  readonly #servers: Server[];
  #current: Server;
  #isReconsidering = false;
  #isPatrolling = false;
  readonly #semaphore: Semaphore;
  readonly #identity: HttpRequest['headers'] | undefined;
  #cert: Connection['cert'];

  constructor(connection: Connection) {
    const { serverName: servername, insecure, servers, proxy } = connection;
    const connect = {
      secureContext: secureContextOf(connection),
      servername,
      rejectUnauthorized: !insecure,
      timeout: servers.length > 1 ? 2000 : 10_000,
    };
    this.#connection = connection;
    this.#identity = fixedIdentity(connection);
    this.#cert = connection.cert;
    this.#semaphore = new Semaphore(connection.requestsAtOnce ?? 32);
    const manner = { http2: connection.http2, batchWrites: connection.batchWrites && !connection.impersonate };
    this.#servers = servers.map((url) => new Server(url, { ...connect, proxy: proxy?.(url) }, manner));
    const [first] = this.#servers;
    if (!first) throw new Error('a connection needs at least one server');
    this.#current = first;
  }

  /** The response, if it is a success. A write is repeated only when it certainly was not carried out. */
  send(request: HttpRequest): Promise<HttpResponse> {
    const response = this.#sendSigned(request);
    return needsSeat(request) ? busyWith(`${request.method} ${request.path} is unanswered`, response) : response;
  }

  async #sendSigned(request: HttpRequest): Promise<HttpResponse> {
    const { credential, token } = this.#connection;
    if (!credential) return this.#deliver(this.#signed(request, await token?.()));
    const sendWith = (given: Credential) => {
      this.#present(given);
      return this.#deliver(this.#signed(request, given.token));
    };
    const first = await credential();
    return sendWith(first).catch(async (error) => {
      if (!(error instanceof ApiError && error.code === 401)) throw error;
      return sendWith(await credential(first));
    });
  }

  async #deliver(request: HttpRequest): Promise<HttpResponse> {
    for (let unanswered = 0, throttled = 0; ; ) {
      const release = needsSeat(request) ? await this.#semaphore.take() : undefined;
      const server = this.#current;
      const suspicion =
        this.#servers.length > 1 ? setInterval(() => this.#reconsider(server), SUSPICION_MS) : undefined;
      let response: HttpResponse;
      try {
        response = await server.request(request);
      } catch (cause) {
        request.signal?.throwIfAborted();
        this.#leave(server);
        const error = cause instanceof ConnectionError ? cause : new ConnectionError(server.url, cause);
        // One more try than there are servers, since a kept-alive connection may just have gone stale.
        if ((error.sent && request.method !== 'GET') || ++unanswered > this.#servers.length) throw error;
        continue;
      } finally {
        release?.();
        clearInterval(suspicion);
      }
      if (response.stream) void this.#patrol();
      if (response.statusCode < 300) return response;
      if (response.statusCode > 502) void this.#reconsider(server);

      const refusal = refusalOf(response);
      const retryAfter = Number(response.headers['retry-after']);
      const isThrottled = refusal.code === 429 && retryAfter > 0 && !request.path.includes('/eviction');
      if (!isThrottled || ++throttled > MAX_THROTTLED_RETRIES) throw refusal;
      await pause(retryAfter * 1000, request.signal);
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.#servers.map((server) => server.close()));
  }

  /** The watches of a server that hangs or has lost etcd only fall silent, and a client may send nothing else. */
  async #patrol(): Promise<void> {
    if (this.#isPatrolling || this.#servers.length === 1) return;
    this.#isPatrolling = true;
    for (;;) {
      await sleep(PATROL_INTERVAL_MS, undefined, { ref: false });
      const server = this.#current;
      if (server.openStreams.size === 0) break;
      const answer = await Promise.race([readinessOf(server), sleep(SUSPICION_MS, 'silent', { ref: false })]);
      if (answer !== 'ready') await this.#reconsider(server);
    }
    this.#isPatrolling = false;
  }

  /** Leaves a server that hangs or has lost etcd, but only for one that is ready: without a quorum, none is better. */
  async #reconsider(server: Server): Promise<void> {
    if (this.#isReconsidering || this.#current !== server || this.#servers.length === 1) return;
    this.#isReconsidering = true;
    const answers = this.#servers.map(readinessOf);
    const own = await answers[this.#servers.indexOf(server)];
    const better = own === 'ready' ? undefined : this.#servers[(await Promise.all(answers)).indexOf('ready')];
    this.#isReconsidering = false;
    if (!better) return;
    this.#leave(server, better);
    // What still waits there would otherwise do so until its own timeout.
    if (own === 'silent') await server.disconnect(new ConnectionError(server.url, 'it hangs, and another is ready'));
  }

  /** A frozen server keeps its watches open and silent, so they are cut to make them move too. */
  #leave(server: Server, better?: Server): void {
    if (this.#current !== server || this.#servers.length === 1) return;
    this.#current = better ?? this.#servers[(this.#servers.indexOf(server) + 1) % this.#servers.length] ?? server;
    for (const stream of server.openStreams) stream.destroy();
  }

  #signed(request: HttpRequest, token: string | undefined): HttpRequest {
    if (!token && !this.#identity) return request;
    const headers = { ...request.headers, ...this.#identity, ...(token && { authorization: `Bearer ${token}` }) };
    return { ...request, headers };
  }

  #present({ cert, key }: Credential): void {
    if (cert === this.#cert) return;
    const secureContext = secureContextOf({ ca: this.#connection.ca, cert, key });
    this.#cert = cert;
    for (const server of this.#servers) server.useCertificate(secureContext);
  }
}

/** Left to itself, Node.js would parse the keys again for every connection, and trust only a chain's root. */
function secureContextOf({ ca, cert, key }: Pick<Connection, 'ca' | 'cert' | 'key'>): SecureContext {
  return createSecureContext({ ca, cert, key, allowPartialTrustChain: ca !== undefined });
}

/** A Lease must be renewed in time, however many other writes are waiting. */
const needsSeat = (request: HttpRequest) => !request.streaming && !isOfLease(request);

async function readinessOf(server: Server): Promise<'ready' | 'unready' | 'silent'> {
  const signal = AbortSignal.timeout(READINESS_TIMEOUT_MS);
  const { successes } = server;
  try {
    const request = { method: 'GET', path: '/readyz', headers: {}, signal, timeoutMs: READINESS_TIMEOUT_MS };
    const { statusCode } = await server.request(request);
    // A server that wants credentials for this has at least answered.
    return statusCode < 500 ? 'ready' : 'unready';
  } catch (error) {
    // It is only busy, perhaps with this client's own handshakes, which would then swamp the next server too.
    if (signal.aborted && server.successes > successes) return 'ready';
    // One that is shutting down takes no new connection, but finishes what it has begun.
    return isPlainObject(error) && error.code === 'ECONNREFUSED' ? 'unready' : 'silent';
  }
}

function refusalOf({ statusCode, text }: HttpResponse): ApiError {
  const plain = new ApiError(statusCode, '', text.trim().slice(0, 1000) || `the server answered ${statusCode}`);
  try {
    const status = JSON.parse(text);
    return status.kind === 'Status' ? ApiError.fromStatus({ code: statusCode, ...status }) : plain;
  } catch {
    return plain;
  }
}
