import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer, type Server } from 'node:https';
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '@coracle/api';
import { responseForUpgrade } from '@coracle/component/splice';
import { Exchange } from './exchange.ts';
import { Http2Front } from './http2.ts';

export interface ListenOptions {
  readonly addresses: readonly string[];
  readonly port: number;
  readonly cert: Buffer;
  readonly key: Buffer;
  readonly clientCa: Buffer | undefined;
}

export interface Listener {
  /** Takes no more connections, and gives the requests under way a moment to finish. */
  close(): Promise<void>;
}

const DRAIN_MS = 2000;

let turn: Promise<void> | undefined;

/**
 * The requests that arrive in one turn of the event loop set off together, and so pass each stage one after another.
 * The code of a stage then stays in the processor's cache, which that of the whole pipeline does not fit.
 */
function endOfTurn(): Promise<void> {
  turn ??= new Promise<void>((resolve) => setImmediate(resolve)).then(() => {
    turn = undefined;
  });
  return turn;
}

/** Serves HTTP/1.1 and HTTP/2 over TLS. `handle` answers every request, and never rejects. */
export async function listen(options: ListenOptions, handle: (request: Exchange) => Promise<void>): Promise<Listener> {
  let underWay = 0;
  const accept = async (request: Exchange) => {
    const weight = request.isLongRunning ? 0 : 1;
    underWay += weight;
    await handle(request);
    underWay -= weight;
  };
  const onRequest = async (incoming: IncomingMessage, response: ServerResponse, socket?: Socket) => {
    await endOfTurn();
    await accept(new Exchange(incoming, response, socket));
  };
  const http2 = new Http2Front(onRequest);
  const servers = options.addresses.map(() => createListener(options, http2));
  for (const server of servers) {
    server.on('request', onRequest).on('upgrade', (incoming, _, head) => {
      const response = responseForUpgrade(incoming, head);
      void accept(new Exchange(incoming, response, incoming.socket, true));
    });
  }
  await Promise.all(servers.map((server, index) => bind(server, options.addresses[index], options.port)));
  return {
    async close() {
      for (const server of servers) server.close();
      http2.drain();
      const deadline = Date.now() + DRAIN_MS;
      do await sleep(10);
      while (underWay > 0 && Date.now() < deadline);
      for (const server of servers) server.closeAllConnections();
      http2.disconnect();
    },
  };
}

function createListener({ cert, key, clientCa }: ListenOptions, http2: Http2Front): Server {
  const server = createServer({
    cert,
    key,
    ca: clientCa,
    // As upstream. Only HTTP/1.1 can be upgraded to a stream, so a client offers only that when it wants one.
    ALPNProtocols: ['h2', 'http/1.1'],
    // Without a CA of ours, Node would trust the public ones. Authentication judges the certificate, not TLS.
    requestCert: clientCa !== undefined,
    rejectUnauthorized: false,
    // Cutting off the handshakes that a busy server is slow to finish only makes their clients begin again.
    handshakeTimeout: 30_000,
    headersTimeout: 30_000,
    requestTimeout: 60_000,
    maxHeaderSize: 128 * 1024,
    // Longer than clients keep an idle connection, so that none reuses one that is being closed.
    keepAliveTimeout: 120_000,
    // Finds the watchers whose machine has gone.
    keepAlive: true,
    keepAliveInitialDelay: 60_000,
  });
  const [serveHttp1] = server.listeners('secureConnection');
  return server.removeAllListeners('secureConnection').on('secureConnection', (socket) => {
    if (socket.alpnProtocol === 'h2') return http2.serve(socket);
    serveHttp1?.call(server, socket);
    readAsStream(socket);
  });
}

/**
 * Node's parser reads straight from the TLS layer, unless something else listens for data. It pauses while an answer is
 * still being sent, but that layer hands it the rest of what has arrived, and the connection breaks with HPE_PAUSED.
 * So a large request that follows a large answer would sometimes be cut off. A stream holds that rest back.
 */
function readAsStream(socket: Socket): void {
  const ignore = () => {};
  socket.on('data', ignore).off('data', ignore);
}

async function bind(server: Server, host: string | undefined, port: number): Promise<void> {
  await once(server.listen({ host, port, backlog: 4096 }), 'listening').catch((cause) => {
    throw new Error(`cannot listen on ${host}:${port} (--bind-address, --secure-port): ${messageOf(cause)}`, { cause });
  });
}
