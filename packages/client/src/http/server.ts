import type { Readable } from 'node:stream';
import { isPlainObject } from '@coracle/api';
import { Http2Pool, NO_HTTP2 } from './http2.ts';
import type { ConnectOptions, HttpRequest, HttpResponse, Pool } from './pool.ts';

/** One API server, over HTTP/2 if that is wanted and the server has it. */
export class Server {
  readonly url: string;
  readonly openStreams = new Set<Readable>();
  /** How many requests it has answered with a success. */
  successes = 0;
  readonly #origin: string;
  readonly #basePath: string;
  readonly #connect: ConnectOptions;
  #usesHttp2: boolean;
  #pool: Pool | undefined;
  #isClosed = false;

  constructor(url: string, connect: ConnectOptions, http2 = false) {
    const { origin, pathname, protocol } = new URL(url);
    this.url = url;
    this.#origin = origin;
    this.#basePath = pathname.replace(/\/$/, '');
    this.#connect = connect;
    this.#usesHttp2 = http2 && protocol === 'https:';
  }

  async request(request: HttpRequest): Promise<HttpResponse> {
    const pool = this.#pool ?? (await this.#openPool());
    try {
      const response = await pool.request(
        this.#basePath ? { ...request, path: this.#basePath + request.path } : request,
      );
      const { stream, statusCode } = response;
      if (statusCode < 300) this.successes++;
      if (stream) this.openStreams.add(stream.once('close', () => this.openStreams.delete(stream)));
      return response;
    } catch (error) {
      if (!isPlainObject(error) || error.code !== NO_HTTP2 || !(pool instanceof Http2Pool)) throw error;
      this.#usesHttp2 = false;
      if (this.#pool === pool) this.#pool = undefined;
      return this.request(request);
    }
  }

  /** Fails the requests that are under way. Later ones connect anew. */
  async disconnect(reason?: Error): Promise<void> {
    const pool = this.#pool;
    this.#pool = undefined;
    await pool?.destroy(reason);
  }

  close(): Promise<void> {
    this.#isClosed = true;
    return this.disconnect();
  }

  async #openPool(): Promise<Pool> {
    const http1 = this.#usesHttp2 ? undefined : await import('./http1.ts');
    if (this.#isClosed) throw new Error('the client is closed');
    this.#pool ??= http1?.openHttp1Pool(this.#origin, this.#connect) ?? new Http2Pool(this.#origin, this.#connect);
    return this.#pool;
  }
}
