import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { messageOf } from '@coracle/api';
import type { Environment } from '@coracle/client';
import { yieldIfBusy } from '../../system/timing.ts';
import { ClientLimit } from './client-limit.ts';
import { frame, readFrames } from './framing.ts';
import type { Responder } from './responder.ts';

const MAX_CONNECTIONS = 256;
/** For one client: a quarter of the connections, and a quarter of the questions that the forwarder takes. */
const [CONNECTIONS_EACH, QUESTIONS_EACH] = [64, 128];
const IDLE_MS = 10_000;

/** Resolves once both UDP and TCP are listening. They stop when the signal aborts. */
export async function serveDns(
  address: string,
  respond: Responder,
  { log, signal }: Pick<Environment, 'log' | 'signal'>,
): Promise<void> {
  const report = (error: unknown) => log.debug({ error: messageOf(error) }, 'a DNS question went unanswered');

  const [connections, questions] = [new ClientLimit(CONNECTIONS_EACH), new ClientLimit(QUESTIONS_EACH)];

  const datagrams = createSocket({ type: 'udp4', signal }, (message, client) => {
    if (!questions.take(client.address)) return;
    respond(message, 'udp')
      .then((reply) => reply && datagrams.send(reply, client.port, client.address))
      .catch(report)
      .finally(() => questions.giveBack(client.address));
  });

  async function* replies(socket: Socket): AsyncGenerator<Buffer> {
    for await (const message of readFrames(socket.iterator({ destroyOnReturn: false }))) {
      // One read may hold thousands of questions.
      await yieldIfBusy();
      const reply = await respond(message, 'tcp');
      if (!reply) return;
      yield frame(reply);
    }
  }
  const streams = createServer({ allowHalfOpen: true }, (socket) => {
    const client = socket.remoteAddress ?? '';
    if (!connections.take(client)) return void socket.destroy();
    socket.once('close', () => connections.giveBack(client));
    socket.setTimeout(IDLE_MS, () => socket.destroy()).on('error', report);
    pipeline(replies(socket), socket).catch(report);
  });
  streams.maxConnections = MAX_CONNECTIONS;

  try {
    await Promise.all([
      once(datagrams.bind(53, address), 'listening'),
      once(streams.listen({ host: address, port: 53, signal }), 'listening'),
    ]);
  } catch (cause) {
    // An agent that is stopped while it starts has closed these sockets itself.
    signal.throwIfAborted();
    throw new Error(`cannot serve cluster DNS at ${address}:53: ${messageOf(cause)}`, { cause });
  }
  datagrams.on('error', report);
  streams.on('error', report);
}
