// The connections to one server. Every request goes through undici, over HTTP/1.1 or HTTP/2.
import { type Dispatcher, Pool } from 'undici';
import type { ConnectOptions, HttpRequest, HttpResponse } from './messages.ts';
import { MAX_IDLE_MS, SharedConnection } from './shared-connection.ts';

/** Even a stream's headers come at once. */
const MAX_WAIT_FOR_HEADERS_MS = 70_000;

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
    this.#pool = new Pool(origin, { connect: options, keepAliveTimeout: MAX_IDLE_MS });
    this.#usesHttp2 = http2;
  }

  async request(request: HttpRequest): Promise<HttpResponse> {
    // Over HTTP/2, undici joins the values of a repeated header, which would make one group of those to impersonate.
    const repeatsHeader = Object.values(request.headers).some(Array.isArray);
    if (this.#usesHttp2 && !repeatsHeader && !this.#pool.destroyed) {
      const connection = this.#sharedWithRoomFor(request);
      const response = await connection.carry(request, (client) => exchange(client, request, true));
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

  #sharedWithRoomFor(request: HttpRequest): SharedConnection {
    for (const connection of this.#shared) if (connection.hasRoomFor(request)) return connection;
    const added: SharedConnection = new SharedConnection(this.#origin, this.#options, () => this.#shared.delete(added));
    this.#shared.add(added);
    return added;
  }
}

async function exchange(dispatcher: Dispatcher, request: HttpRequest, isShared: boolean): Promise<HttpResponse> {
  const { method, path, signal, timeoutMs } = request;
  const { statusCode, headers, body } = await dispatcher.request({
    method,
    path,
    signal,
    headers: request.headers,
    body: bodyOf(request, isShared),
    headersTimeout: Math.min(timeoutMs, MAX_WAIT_FOR_HEADERS_MS),
    bodyTimeout: timeoutMs,
    // undici lets only such requests share a connection, as it may repeat them on the next. A shared one has no next.
    idempotent: isShared,
  });
  if (request.streaming && statusCode < 300) return { statusCode, headers, text: '', stream: body };
  return { statusCode, headers, text: await body.text() };
}

/** Over HTTP/2, undici 7 sends the body of a DELETE only in a form whose length it does not know. */
function bodyOf({ method, body }: HttpRequest, isShared: boolean): Dispatcher.RequestOptions['body'] {
  // Its types leave out the iterables that its documentation lists.
  return body && isShared && method === 'DELETE' ? ([Buffer.from(body)] as never) : body;
}
