import type { Readable } from 'node:stream';
import type { SecureContext } from 'node:tls';
import type { Connection } from '../config/connection.ts';
import { Batcher } from './batcher.ts';
import type { Connections } from './connections.ts';
import type { ConnectOptions, HttpRequest, HttpResponse } from './messages.ts';

/** One API server, over HTTP/2 if that is wanted and the server has it. */
export class Server {
  readonly url: string;
  readonly openStreams = new Set<Readable>();
  /** How many requests it has answered with a success. */
  successes = 0;
  readonly #origin: string;
  readonly #basePath: string;
  #connect: ConnectOptions;
  readonly #usesHttp2: boolean;
  readonly #batcher: Batcher | undefined;
  #connections: Connections | undefined;
  #isClosed = false;

  constructor(
    url: string,
    connect: ConnectOptions,
    { http2 = false, batchWrites }: Pick<Connection, 'http2' | 'batchWrites'>,
  ) {
    const { origin, pathname, protocol } = new URL(url);
    this.url = url;
    this.#origin = origin;
    this.#basePath = pathname.replace(/\/$/, '');
    this.#connect = connect;
    this.#usesHttp2 = http2 && protocol === 'https:';
    this.#batcher = batchWrites ? new Batcher((request) => this.#send(request)) : undefined;
  }

  async request(request: HttpRequest): Promise<HttpResponse> {
    const response = await (this.#batcher ? this.#batcher.request(request) : this.#send(request));
    const { stream, statusCode } = response;
    if (statusCode < 300) this.successes++;
    if (stream) this.openStreams.add(stream.once('close', () => this.openStreams.delete(stream)));
    return response;
  }

  /** Fails the requests that are under way. Later ones connect anew. */
  async disconnect(reason?: Error): Promise<void> {
    const connections = this.#connections;
    this.#connections = undefined;
    await connections?.destroy(reason);
  }

  /** A connection keeps the certificate that it began with, so all of them end. */
  useCertificate(secureContext: SecureContext): void {
    this.#connect = { ...this.#connect, secureContext };
    void this.disconnect(new Error('the client has a new certificate'));
  }

  close(): Promise<void> {
    this.#isClosed = true;
    return this.disconnect();
  }

  async #send(request: HttpRequest): Promise<HttpResponse> {
    const connections = this.#connections ?? (await this.#open());
    return connections.request(this.#basePath ? { ...request, path: this.#basePath + request.path } : request);
  }

  /** A command that sends no request is spared loading undici. */
  async #open(): Promise<Connections> {
    const { Connections } = await import('./connections.ts');
    if (this.#isClosed) throw new Error('the client is closed');
    this.#connections ??= new Connections(this.#origin, this.#connect, this.#usesHttp2);
    return this.#connections;
  }
}
