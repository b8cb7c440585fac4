// The connections to one server. Every request goes through undici, over HTTP/1.1 or HTTP/2.
import { Pool } from 'undici';
import { connectorFor } from './connector.ts';
import { exchange } from './exchange.ts';
import type { ConnectOptions, HttpRequest, HttpResponse } from './messages.ts';
import { MAX_IDLE_MS, mayShare, SharedConnection } from './shared-connection.ts';

export class Connections {
  readonly #origin: string;
  readonly #options: ConnectOptions;
  /** HTTP/1.1: a connection for each request in flight. */
  readonly #pool: Pool;
  /** HTTP/2: a component has dozens of watches, and is spared a TLS handshake for each. */
  readonly #shared = new Set<SharedConnection>();
  #usesHttp2: boolean;

  constructor(origin: string, options: ConnectOptions, http2: boolean) {
    this.#origin = origin;
    this.#options = options;
    this.#pool = new Pool(origin, { connect: connectorFor(options), keepAliveTimeout: MAX_IDLE_MS });
    this.#usesHttp2 = http2;
  }

  async request(request: HttpRequest): Promise<HttpResponse> {
    if (this.#usesHttp2 && mayShare(request) && !this.#pool.destroyed) {
      const response = await this.#sharedWithRoom().carry(request);
      if (response) return response;
      this.#usesHttp2 = false;
    }
    return exchange(this.#pool, request, false);
  }

  /** Fails every request that is under way. */
  destroy(reason: Error = new Error('the client is closed')): Promise<void> {
    for (const connection of this.#shared) connection.destroy(reason);
    return this.#pool.destroy(reason);
  }

  #sharedWithRoom(): SharedConnection {
    for (const connection of this.#shared) if (connection.hasRoom) return connection;
    const added: SharedConnection = new SharedConnection(this.#origin, this.#options, () => this.#shared.delete(added));
    this.#shared.add(added);
    return added;
  }
}
