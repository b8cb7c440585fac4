import { request as httpRequest, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import { request as httpsRequest, type RequestOptions } from 'node:https';
import { Readable } from 'node:stream';
import { messageOf, serviceUnavailable } from '@coracle/api';
import { answerTo } from '@coracle/component/splice';
import type { ApiRequest } from '../../core/request/request.ts';

export interface Destination {
  /** For errors: `the agent of node a`. */
  description: string;
  options: RequestOptions;
}

const CONNECT_MS = 5000;

/** What says who the caller is, and what is only about this connection. */
const PRIVATE_HEADER =
  /^(:.*|authorization|proxy-.*|impersonate-.*|x-remote-.*|host|connection|keep-alive|te|upgrade|expect)$/;

/** Sends the caller's request on, as it is but for its path and its credentials. */
export async function forward(request: ApiRequest, destination: Destination, path: string): Promise<IncomingMessage> {
  const { incoming, isUpgrade, signal } = request;
  const headers: OutgoingHttpHeaders = Object.fromEntries(
    Object.entries(incoming.headers).filter(([name]) => !PRIVATE_HEADER.test(name)),
  );
  // A browser cannot set headers on a WebSocket, so it offers its token as if that were a protocol.
  const protocols = incoming.headers['sec-websocket-protocol']?.split(',');
  if (protocols)
    headers['sec-websocket-protocol'] = protocols.filter((name) => !name.includes('bearer.authorization')).join();
  if (!isUpgrade) {
    const body = request.isUploading ? Readable.from([await request.readBody()]) : incoming;
    return send(destination, { method: incoming.method, path, headers, signal }, body);
  }
  Object.assign(headers, { connection: 'Upgrade', upgrade: incoming.headers.upgrade });
  return send(destination, { method: incoming.method, path, headers, signal });
}

/** Only connecting has a deadline: a log may be silent, and a shell idle, for as long as it likes. */
export async function send({ description, options }: Destination, request: RequestOptions, body?: Readable) {
  const headers = { ...request.headers, ...options.headers };
  const outgoing = (options.protocol === 'http:' ? httpRequest : httpsRequest)({ ...options, ...request, headers });
  const deadline = setTimeout(() => outgoing.destroy(new Error('timed out while connecting')), CONNECT_MS);
  outgoing.once('socket', (socket) => {
    if (outgoing.reusedSocket) clearTimeout(deadline);
    else socket.once(options.protocol === 'http:' ? 'connect' : 'secureConnect', () => clearTimeout(deadline));
  });
  // Over HTTP/2, a body that was cut short ends too.
  if (body) body.once('aborted', () => outgoing.destroy()).pipe(outgoing);
  else outgoing.end();
  try {
    return await answerTo(outgoing);
  } catch (error) {
    throw serviceUnavailable(`error trying to reach ${description}: ${messageOf(error)}`);
  } finally {
    clearTimeout(deadline);
  }
}

/** The start of an answer, as text. */
export async function readText(answer: IncomingMessage, maxLength: number): Promise<string> {
  let text = '';
  for await (const chunk of answer.setEncoding('utf8')) {
    text += chunk;
    if (text.length >= maxLength) break;
  }
  return text.slice(0, maxLength);
}
