import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { isForbidden, messageOf, Pods } from '@coracle/api';
import type { Client } from '@coracle/client';
import { LiveSource } from '../observe/source.ts';
import { trace } from '../trace/trace.ts';
import { why } from '../why.ts';
import type { Markup } from './html.ts';
import { overview } from './overview.ts';
import { contentSecurityPolicy, page } from './page.ts';
import { type SelectedSubject, view } from './view.ts';

export interface UiOptions {
  /** 0 for any free one. */
  port: number;
  /** Left out, all namespaces if the user may see them. */
  namespace?: string;
  signal: AbortSignal;
}

const headers = {
  'content-security-policy': contentSecurityPolicy,
  'cache-control': 'no-store',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
  'cross-origin-resource-policy': 'same-origin',
};

/** Serves the page on loopback until `signal` aborts, with the client's rights. Resolves to its secret URL. */
export async function serveUi(client: Client, { port, namespace, signal }: UiOptions): Promise<string> {
  const scope = namespace ?? (await widestScope(client));
  const source = new LiveSource(client, signal, { spansNamespaces: scope === '' });
  const token = randomBytes(24).toString('base64url');
  const link = ({ subject, namespace }: SelectedSubject) => `/?${new URLSearchParams({ token, namespace, subject })}`;

  async function content(query: URLSearchParams): Promise<Markup> {
    const all = await overview(source, scope);
    const fallback = all.workloads.find(({ stuck }) => stuck) ?? all.workloads[0];
    const subject = query.get('subject') ?? fallback?.subject;
    const namespace = query.get('namespace') ?? fallback?.namespace;
    if (!subject || !namespace) return view(all, undefined, link);
    const [diagnosis, traced] = await Promise.all([
      why(client, subject, namespace, source).catch(messageOf),
      trace(client, subject, namespace).catch(messageOf),
    ]);
    return view(all, { subject, namespace, diagnosis, trace: traced }, link);
  }

  async function answer(request: IncomingMessage): Promise<[number, string]> {
    const { pathname, searchParams } = new URL(request.url ?? '', 'http://127.0.0.1');
    const refusal = refusalOf(request, searchParams.get('token') ?? '', token);
    if (refusal) return refusal;
    if (pathname === '/content') return [200, (await content(searchParams)).text];
    if (pathname === '/') return [200, page(client.connection.servers[0] ?? '', await content(searchParams))];
    return [404, 'There is only one page.'];
  }

  const server = createServer(async (request, response) => {
    const [status, body] = await answer(request).catch((error): [number, string] => [502, messageOf(error)]);
    response
      .writeHead(status, { ...headers, 'content-type': `text/${status === 200 ? 'html' : 'plain'}; charset=utf-8` })
      .end(body);
  });
  server.maxConnections = 64;
  await once(server.listen({ host: '127.0.0.1', port, signal }), 'listening').catch((cause) => {
    throw new Error(`cannot listen on port ${port} (${messageOf(cause)}); choose another with --port`, { cause });
  });
  signal.addEventListener('abort', () => server.closeAllConnections());
  // It listens on TCP, so the address is no path.
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/?token=${token}`;
}

async function widestScope(client: Client): Promise<string> {
  try {
    await client.list(Pods, { limit: 1 });
    return '';
  } catch (error) {
    if (isForbidden(error)) return client.connection.namespace ?? 'default';
    throw error;
  }
}

/** The host keeps out a name rebound to loopback, the origin another site's script, and the token other local users. */
function refusalOf(
  { method, headers, socket }: IncomingMessage,
  given: string,
  token: string,
): [number, string] | undefined {
  const hosts = ['127.0.0.1', 'localhost'].map((name) => `${name}:${socket.localPort}`);
  if (!hosts.includes(headers.host ?? '')) return [403, `This page is served only as ${hosts.join(' or ')}.`];
  if (headers.origin !== undefined && headers.origin !== `http://${headers.host}`)
    return [403, 'Other origins are refused.'];
  const [a, b] = [Buffer.from(given), Buffer.from(token)];
  if (a.length !== b.length || !timingSafeEqual(a, b))
    return [401, 'Open the whole URL that coracle ui printed, with its token.'];
  return method === 'GET' || method === 'HEAD' ? undefined : [405, 'This page is read-only.'];
}
