// Many requests over one connection. A component has dozens of watches, and is spared a TLS handshake for each.
import { type ClientHttp2Session, connect as connectHttp2 } from 'node:http2';
import { isIP } from 'node:net';
import { connect as connectTls } from 'node:tls';
import { onAbort } from '../waiting.ts';
import { afterReading, exchange, failure, NOT_TAKEN } from './http2-exchange.ts';
import { followOutage, refuseDuringOutage } from './outages.ts';
import { type ConnectOptions, type HttpRequest, type HttpResponse, MAX_IDLE_MS, type Pool } from './pool.ts';

export const NO_HTTP2 = 'ERR_SSL_TLSV1_ALERT_NO_APPLICATION_PROTOCOL';

/** What HTTP/2 advises to assume until the server has stated its own limit. */
const USUAL_STREAM_LIMIT = 100;
const STREAM_WINDOW_BYTES = 2 ** 20;
const CONNECTION_WINDOW_BYTES = 2 ** 24;

interface PooledSession {
  readonly session: ClientHttp2Session;
  readonly connected: Promise<void>;
  streams: number;
  streamLimit: number;
  isInDoubt?: boolean;
  idle?: NodeJS.Timeout;
}

export class Http2Pool implements Pool {
  readonly #origin: URL;
  readonly #options: ConnectOptions;
  readonly #lines = new Set<PooledSession>();
  #destroyed: Error | undefined;

  constructor(origin: string, options: ConnectOptions) {
    this.#origin = new URL(origin);
    this.#options = options;
  }

  async request(request: HttpRequest): Promise<HttpResponse> {
    if (this.#destroyed) throw this.#destroyed;
    const line = this.#lineWithRoom() ?? this.#connect();
    const onEnd = occupy(line);
    try {
      if (line.session.connecting) await untilConnected(line, request.signal);
    } catch (error) {
      onEnd();
      throw error;
    }
    return exchange(line.session, request, { onEnd, onSilence: () => this.#doubt(line) });
  }

  async destroy(reason: Error = new Error('the client is closed')): Promise<void> {
    this.#destroyed = reason;
    for (const { session } of this.#lines) session.destroy(reason);
  }

  #lineWithRoom(): PooledSession | undefined {
    for (const line of this.#lines) {
      const { session, streams, streamLimit } = line;
      if (streams < streamLimit && !session.closed && !session.destroyed) return line;
    }
    return undefined;
  }

  #connect(): PooledSession {
    refuseDuringOutage(this.#origin.host);
    const { timeout, servername, ...security } = this.#options;
    const host = this.#origin.hostname.replace(/^\[|\]$/g, '');
    const socket = connectTls({
      host,
      port: Number(this.#origin.port || 443),
      servername: servername ?? (isIP(host) ? undefined : host),
      ALPNProtocols: ['h2'],
      ...security,
    }).setKeepAlive(true, 60_000);
    const session = connectHttp2(this.#origin, {
      createConnection: () => socket,
      settings: { enablePush: false, initialWindowSize: STREAM_WINDOW_BYTES },
      // In megabytes. Unsent bodies count, and the default is less than a few large objects.
      maxSessionMemory: 256,
    });
    const connected = new Promise<void>((resolve, reject) => {
      const giveUp = () => session.connecting && session.destroy(failure(NOT_TAKEN, 'timed out while connecting'));
      const timer = setTimeout(afterReading(giveUp), timeout);
      // Later errors reach the requests through their streams.
      session.on('error', reject).once('close', () => {
        clearTimeout(timer);
        clearTimeout(line.idle);
        socket.destroy();
        this.#lines.delete(line);
        reject(failure(NOT_TAKEN, 'the server closed the connection at once'));
      });
      session.once('connect', () => {
        clearTimeout(timer);
        if (session.destroyed) return;
        if (socket.alpnProtocol !== 'h2') return session.destroy(failure(NO_HTTP2, 'the server has no HTTP/2'));
        session.setLocalWindowSize(CONNECTION_WINDOW_BYTES);
        resolve();
      });
    });
    followOutage(this.#origin.host, connected);
    const line: PooledSession = { session, connected, streams: 0, streamLimit: USUAL_STREAM_LIMIT };
    session.on('remoteSettings', ({ maxConcurrentStreams = USUAL_STREAM_LIMIT }) => {
      line.streamLimit = maxConcurrentStreams;
    });
    this.#lines.add(line);
    return line;
  }

  /** After a timeout, a ping tells a slow request from a dead connection, on which watches would wait in vain. */
  #doubt(line: PooledSession): void {
    const { session } = line;
    if (line.isInDoubt || session.destroyed) return;
    line.isInDoubt = true;
    const giveUp = () => line.isInDoubt && session.destroy(failure('ETIMEDOUT', 'the connection answers no ping'));
    const timer = setTimeout(afterReading(giveUp), this.#options.timeout).unref();
    session.ping((error) => {
      if (error) return;
      clearTimeout(timer);
      line.isInDoubt = false;
    });
  }
}

function untilConnected({ connected }: PooledSession, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    connected.then(resolve, reject).finally(onAbort(signal, () => reject(signal?.reason)));
  });
}

/** Returns the function that gives the place back. An idle connection keeps no process alive. */
function occupy(line: PooledSession): () => void {
  const { session } = line;
  if (line.streams++ === 0) {
    clearTimeout(line.idle);
    session.ref();
  }
  return () => {
    if (--line.streams > 0 || session.destroyed) return;
    session.unref();
    line.idle = setTimeout(() => session.destroy(), MAX_IDLE_MS).unref();
  };
}
