import { once } from 'node:events';
import { request as httpRequest, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import type { Socket } from 'node:net';
import { type LocalVolumeFolder, stringifyJson } from '@coracle/api';
import type { Client } from '@coracle/client';
import { answerTo, passOn, responseForUpgrade } from '@coracle/component/splice';
import { ClientLimit } from '../../network/dns/client-limit.ts';
import type { StatsSources } from '../stats/sources.ts';
import { Access, isApiServer } from './access.ts';
import type { Backend } from './backend.ts';
import { type ContainerRequest, HttpError } from './containers.ts';
import { serveLog } from './logs.ts';
import { createMetricsRoute } from './metrics.ts';
import { serveNodeLog } from './node-logs.ts';
import { listSockets } from './sockets.ts';
import { type OpenStream, openAttach, openExec, openPortForward } from './streams.ts';
import { createUsageMeter } from './usage.ts';

export interface ServerOptions extends Backend {
  volumes: { list(): LocalVolumeFolder[] };
  stats: StatsSources;
  /** To have callers reviewed. */
  client: Client;
  nodeName: string;
  host: string;
  port: number;
  tls: Record<'cert' | 'key' | 'ca', string | Buffer>;
  log: { warn(fields: object, message: string): void };
}

type Route = (target: ContainerRequest & { path: string }, response: ServerResponse) => Promise<unknown>;

/** For each address but the API server's. Any pod can connect, and each connection may hold a whole header. */
const MAX_CONNECTIONS_EACH = 32;
/** A command travels in the URL. */
const MAX_HEADER_SIZE = 1024 * 1024;

/** Serves logs, streams and usage to the API server, and to others whom it allows. Resolves once listening. */
export async function startServer(options: ServerOptions, signal: AbortSignal): Promise<void> {
  const routes = createRoutes(options);
  const access = new Access(options.client, options.nodeName);
  const handle = (request: IncomingMessage, response: ServerResponse) =>
    dispatch(routes, access, request, response).catch((error: Error) => {
      if (response.headersSent) return void response.destroy();
      // The query is left out of the log: a command line can hold a password.
      if (!(error instanceof HttpError))
        options.log.warn({ err: error, path: request.url?.split('?')[0] }, 'relay failed');
      response.writeHead(error instanceof HttpError ? error.code : 500, { 'content-type': 'text/plain' });
      response.end(error.message);
    });

  const server = createServer(
    { ...options.tls, requestCert: true, rejectUnauthorized: false, maxHeaderSize: MAX_HEADER_SIZE },
    handle,
  );
  server.on('upgrade', (request, _socket, head) => handle(request, responseForUpgrade(request, head)));
  const connections = new ClientLimit(MAX_CONNECTIONS_EACH);
  server.on('secureConnection', (socket) => {
    if (isApiServer(socket)) return;
    const address = socket.remoteAddress ?? '';
    if (connections.take(address)) socket.once('close', () => connections.giveBack(address));
    else socket.destroy();
  });
  // The server forgets a connection once it is upgraded, so it cannot close them all itself.
  const sockets = new Set<Socket>();
  server.on('connection', (socket: Socket) => {
    sockets.add(socket.once('close', () => sockets.delete(socket)));
  });
  signal.addEventListener('abort', () => {
    for (const socket of sockets) socket.destroy();
  });
  await once(server.listen({ host: options.host, port: options.port, signal }), 'listening');
}

function createRoutes(backend: ServerOptions): Map<string, Route> {
  const usage = createUsageMeter(backend);
  const metrics = createMetricsRoute(backend.stats);
  const stream =
    (open: OpenStream): Route =>
    async (target, response) => {
      const { method, headers } = response.req;
      if (!headers.upgrade) throw new HttpError(400, 'Upgrade request required');
      const outgoing = httpRequest(await open(backend, target), { method, headers, agent: false });
      await passOn(await answerTo(outgoing.end()), response);
    };
  return new Map<string, Route>([
    ['containerLogs', (target, response) => serveLog(backend, target, response)],
    ['exec', stream(openExec)],
    ['attach', stream(openAttach)],
    ['portForward', stream(openPortForward)],
    ['metrics', metrics],
    ['stats', metrics],
    ['usage', async (_, response) => sendJson(response, await usage())],
    [
      'pods',
      async (_, response) => sendJson(response, { apiVersion: 'v1', kind: 'PodList', items: backend.pods.list() }),
    ],
    ['logs', (_, response) => serveNodeLog(backend, response)],
    ['sockets', async (target, response) => sendJson(response, await listSockets(backend, target))],
    ['volumes', async (_, response) => sendJson(response, backend.volumes.list())],
    ['healthz', async (_, response) => response.end('ok')],
  ]);
}

async function dispatch(
  routes: Map<string, Route>,
  access: Access,
  request: IncomingMessage,
  response: ServerResponse,
) {
  if (!request.url?.startsWith('/')) throw new HttpError(400, 'the request must name a path');
  const url = new URL(`https://node${request.url}`);
  const [, name = '', namespace = '', pod = '', container = ''] = url.pathname.split('/');
  await access.check(request, name);
  const route = routes.get(name);
  if (!route) throw new HttpError(404, `the node agent serves only /${[...routes.keys()].join(', /')}`);
  await route({ namespace, pod, container, path: url.pathname, query: url.searchParams }, response);
}

function sendJson(response: ServerResponse, value: unknown): void {
  response.writeHead(200, { 'content-type': 'application/json' }).end(stringifyJson(value));
}
