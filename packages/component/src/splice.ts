import { type ClientRequest, type IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { serviceUnavailable } from '@coracle/api';

const ABOUT_CONNECTION = /^(connection|proxy-connection|keep-alive|transfer-encoding|te|upgrade|http2-settings)$/;

/** The responses whose connection is theirs alone. */
const upgrades = new WeakSet<ServerResponse>();

/** Lets a handler answer an upgrade request like any other. The connection closes after that one answer. */
export function responseForUpgrade(request: IncomingMessage, head: Buffer): ServerResponse {
  const { socket } = request;
  socket.on('error', () => socket.destroy());
  if (head.length > 0) socket.unshift(head);
  const response = new ServerResponse(request);
  upgrades.add(response);
  response.shouldKeepAlive = false;
  response.assignSocket(socket);
  socket.on('drain', () => response.emit('drain'));
  response.once('finish', () => socket.destroySoon());
  return response;
}

/** The answer to a request. If it is a 101, its `socket` carries the new protocol. */
export function answerTo(outgoing: ClientRequest): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    outgoing.on('error', reject).once('response', resolve);
    outgoing.once('upgrade', (answer, socket, head) => {
      if (head.length > 0) socket.unshift(head);
      resolve(answer);
    });
  });
}

/**
 * Passes an answer on. Only a 101 to a request for an upgrade joins the two connections: after anything else the caller
 * could go on to send requests of its own down a connection that carries the relay's credentials.
 */
export async function passOn(answer: IncomingMessage, response: ServerResponse, filters: Duplex[] = []): Promise<void> {
  if (answer.statusCode === 101) {
    if (upgrades.has(response)) return splice(answer, response.req.socket);
    answer.socket.destroy();
    throw serviceUnavailable('the far end switched protocols, which the request did not ask for');
  }
  const headers = Object.fromEntries(Object.entries(answer.headers).filter(([name]) => !ABOUT_CONNECTION.test(name)));
  // A length that the body does not keep to would run into the next answer on the caller's connection.
  if (answer.headers['transfer-encoding']) delete headers['content-length'];
  response.writeHead(answer.statusCode ?? 502, headers).flushHeaders();
  // Either side hanging up is how a stream ends, and the pipeline has then closed the other.
  await pipeline([answer, ...filters, response]).catch(() => {});
}

async function splice(answer: IncomingMessage, caller: Socket): Promise<void> {
  if (caller.destroyed) return void answer.socket.destroy();
  const headers = answer.rawHeaders.map((text, index) => (index % 2 === 0 ? `${text}: ` : `${text}\r\n`));
  caller.write(`HTTP/1.1 101 Switching Protocols\r\n${headers.join('')}\r\n`, 'latin1');
  await Promise.all([forward(caller, answer.socket), forward(answer.socket, caller)]);
}

function forward(from: Socket, to: Duplex): Promise<void> {
  from.setTimeout(0).setNoDelay().setKeepAlive(true, 30_000);
  from.on('error', () => from.destroy()).pipe(to);
  return new Promise((resolve) => {
    from.once('close', () => {
      // What is already written, such as an exit code, must still reach the other side.
      to.end(() => to.destroy());
      resolve();
    });
  });
}
