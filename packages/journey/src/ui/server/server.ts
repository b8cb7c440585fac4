import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf } from '@coracle/api';
import type { Client } from '@coracle/client';
import { loadDocument } from './document.ts';
import { type Aim, EventStream } from './event-stream.ts';
import { feed } from './feed.ts';
import { refusalOf } from './guard.ts';
import { Observer } from './observer.ts';

export interface UiOptions {
  /** 0 for any free one. */
  port: number;
  /** Left out, all namespaces if the user may see them. */
  namespace?: string;
  aim?: Aim;
  signal: AbortSignal;
}

const MAX_CONNECTIONS = 64;

/** Serves the page on loopback until `signal` aborts, with the client's rights. Resolves to its secret URL. */
export async function serveUi(client: Client, options: UiOptions): Promise<string> {
  const { port, namespace, aim = (found) => found, signal } = options;
  const observer = new Observer(client, namespace, signal);
  // A wrong address or bad credentials are better told in the terminal.
  const [{ html, contentSecurityPolicy }] = await Promise.all([loadDocument(), observer.maySeeAll()]);
  const token = randomBytes(24).toString('base64url');
  const headers = new Map([
    ['content-security-policy', contentSecurityPolicy],
    ['cache-control', 'no-store'],
    ['referrer-policy', 'no-referrer'],
    ['x-content-type-options', 'nosniff'],
    ['cross-origin-resource-policy', 'same-origin'],
  ]);

  function answer(request: IncomingMessage, response: ServerResponse): unknown {
    const send = (code: number, type: string, body: string) =>
      response.writeHead(code, { 'content-type': `text/${type}; charset=utf-8` }).end(body);
    response.setHeaders(headers);
    const url = URL.parse(request.url ?? '', 'http://127.0.0.1');
    const refusal = refusalOf(request, url?.searchParams.get('token') ?? '', token);
    if (refusal) return send(refusal.code, 'plain', refusal.text);
    if (url?.pathname === '/') return send(200, 'html', html);
    if (url?.pathname !== '/events') return send(404, 'plain', 'There is only one page.');
    if (request.method === 'HEAD') return send(200, 'event-stream', '');
    return feed(new EventStream(response, aim), Object.fromEntries(url.searchParams), observer);
  }

  const server = createServer(answer);
  server.maxConnections = MAX_CONNECTIONS;
  await once(server.listen({ host: '127.0.0.1', port, signal }), 'listening').catch((cause) => {
    throw new Error(`cannot listen on port ${port} (${messageOf(cause)}); choose another with --port`, { cause });
  });
  signal.addEventListener('abort', () => server.closeAllConnections());
  // It listens on TCP, so the address is no path.
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/?token=${token}`;
}
