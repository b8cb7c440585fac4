// One HTTP/2 connection, from its handshake to its end.
import type { TLSSocket } from 'node:tls';
import { messageOf } from '@coracle/api';
import { type buildConnector, Client, errors } from 'undici';
import { onAbort } from '../waiting.ts';
import { connectorFor } from './connector.ts';
import { exchange, SilenceError } from './exchange.ts';
import { type ConnectOptions, type HttpRequest, type HttpResponse, NOT_TAKEN } from './messages.ts';
import { followOutage, refuseDuringOutage } from './outages.ts';

/** Shorter than a server keeps an idle connection, so that none is reused as it closes. */
export const MAX_IDLE_MS = 50_000;
/** What HTTP/2 advises every server to allow. One past the server's limit would wait for a watch to end. */
const MAX_STREAMS = 100;
const WINDOWS = { initialWindowSize: 2 ** 20, connectionWindowSize: 2 ** 24 };

const MAX_BODY_BYTES = 64 * 1024;

/**
 * Node.js resets every stream of a connection that holds 10 MB unsent, and never stops counting a body that the server
 * refused halfway. And undici joins the values of a repeated header, which would make one of the groups to impersonate.
 */
export function mayShare({ body = '', headers }: HttpRequest): boolean {
  return Buffer.byteLength(body) <= MAX_BODY_BYTES && !Object.values(headers).some(Array.isArray);
}

export class SharedConnection {
  readonly #life = new AbortController();
  readonly #options: ConnectOptions;
  /** Gives nothing if the server has no HTTP/2. */
  readonly #connected: Promise<Client | undefined>;
  #client: Client | undefined;
  #streams = 0;
  #isInDoubt = false;
  #idle: NodeJS.Timeout | undefined;

  constructor(origin: string, options: ConnectOptions, onEnd: () => void) {
    refuseDuringOutage(origin);
    this.#options = options;
    this.#life.signal.addEventListener('abort', onEnd);
    const handshake = shakeHands(new URL(origin), options, this.#life.signal);
    followOutage(origin, handshake);
    this.#connected = handshake.then((socket) => this.#speakOver(socket, origin));
    this.#connected.catch((error) => this.destroy(error));
  }

  get hasRoom(): boolean {
    return this.#streams < MAX_STREAMS;
  }

  /** Gives nothing, and has sent nothing, if the server has no HTTP/2. */
  async carry(request: HttpRequest): Promise<HttpResponse | undefined> {
    this.#streams++;
    clearTimeout(this.#idle);
    let response: HttpResponse | undefined;
    try {
      const client = this.#client ?? (await this.#untilConnected(request.signal));
      response = client && (await exchange(client, request, true));
      return response;
    } catch (error) {
      if (error instanceof SilenceError) void this.#doubt();
      if (messageOf(error).includes('NGHTTP2_ENHANCE_YOUR_CALM')) this.destroy(new errors.SocketError('it is clogged'));
      if (messageOf(error).includes('NGHTTP2_REFUSED_STREAM')) throw notTaken('it refused the request');
      throw error;
    } finally {
      if (response?.stream) response.stream.once('close', () => this.#endStream());
      else this.#endStream();
    }
  }

  destroy(reason: Error): void {
    clearTimeout(this.#idle);
    void this.#client?.destroy(reason);
    this.#life.abort(reason);
  }

  #speakOver(socket: TLSSocket, origin: string): Client | undefined {
    this.#life.signal.throwIfAborted();
    if (socket.alpnProtocol !== 'h2') return void this.destroy(new Error('the server has no HTTP/2'));
    const connect: buildConnector.connector = (_, callback) => queueMicrotask(() => callback(null, socket));
    this.#client = new Client(origin, { connect, pipelining: MAX_STREAMS + 1, pingInterval: 0, ...WINDOWS });
    this.#client.on('disconnect', (_origin, _targets, error) => {
      // Left alone, undici would connect again and repeat what was under way.
      this.destroy(error);
      // After a server's goodbye, undici 7 throws where nothing can catch it, unless the socket has had an error.
      socket.emit('error', error);
    });
    socket.unref().once('close', () => this.destroy(new errors.SocketError('it hung up')));
    return this.#client;
  }

  #untilConnected(signal: AbortSignal | undefined): Promise<Client | undefined> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      this.#connected.then(resolve, reject).finally(onAbort(signal, () => reject(signal?.reason)));
    });
  }

  #endStream(): void {
    if (--this.#streams > 0 || this.#life.signal.aborted) return;
    this.#idle = setTimeout(() => this.destroy(new Error('the connection was idle')), MAX_IDLE_MS).unref();
  }

  /** After a timeout, any answer tells a slow request from a dead connection, on which watches would wait in vain. */
  async #doubt(): Promise<void> {
    if (this.#isInDoubt || !this.#client) return;
    this.#isInDoubt = true;
    const question = { method: 'GET', path: '/livez', headers: {}, timeoutMs: this.#options.timeout };
    await exchange(this.#client, question, true).catch((error) => {
      if (error instanceof SilenceError) this.destroy(new errors.SocketError('the connection answers no request'));
    });
    this.#isInDoubt = false;
  }
}

const notTaken = (message: string) => Object.assign(new Error(message), { code: NOT_TAKEN });

function shakeHands(url: URL, options: ConnectOptions, signal: AbortSignal): Promise<TLSSocket> {
  const { host, protocol, port } = url;
  const hostname = url.hostname.replace(/^\[|\]$/g, '');
  const connect = connectorFor(options, { signal, allowH2: true, maxCachedSessions: 0 });
  return new Promise((resolve, reject) => {
    connect({ host, hostname, protocol, port }, (error, socket) => {
      if (error) reject(signal.aborted ? signal.reason : error);
      // The protocol is https.
      else resolve(socket as TLSSocket);
    });
  });
}
