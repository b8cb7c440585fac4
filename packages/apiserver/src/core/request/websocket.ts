// The server's side of a WebSocket, which carries watches, logs and streams for the clients that ask for one.
import { Writable } from 'node:stream';
import { badRequest } from '@coracle/api';
import { type WebSocket, WebSocketServer } from 'ws';
import type { ApiRequest } from './request.ts';
import { webSocketOffer } from './websocket-offer.ts';

/** Each ping is answered, so a client that sends them and reads nothing would fill the memory. */
const MAX_UNSENT_BYTES = 8 * 1024 * 1024;
const NEWLINE = 0x0a;

/** Answers the handshake. `maxPayload` bounds the client's messages. If it throws, nothing has been sent. */
export function acceptWebSocket(request: ApiRequest, protocol: string | undefined, maxPayload = 64 * 1024): WebSocket {
  const server = new WebSocketServer({ noServer: true, clientTracking: false, maxPayload });
  // The library refuses a protocol with a slash in its name, which port-forward's has.
  delete request.incoming.headers['sec-websocket-protocol'];
  server.on('headers', (headers) => protocol && headers.push(`Sec-WebSocket-Protocol: ${protocol}`));
  const outcome: { socket?: WebSocket; fault: string } = { fault: 'the connection closed' };
  server.on('wsClientError', ({ message }) => {
    outcome.fault = message;
  });
  // With no `verifyClient`, the library calls back before it returns.
  server.handleUpgrade(request.incoming, request.socket, Buffer.alloc(0), (socket) => {
    outcome.socket = socket;
  });
  const { socket, fault } = outcome;
  if (!socket) throw badRequest(`the WebSocket handshake failed: ${fault}`);
  socket.on('error', () => socket.terminate());
  socket.on('ping', () => socket.bufferedAmount > MAX_UNSENT_BYTES && socket.terminate());
  return socket;
}

/** Resolves once the message has left, or the client has. */
export function sendMessage(socket: WebSocket, message: Buffer | string): Promise<unknown> {
  return new Promise((resolve) => socket.send(message, resolve));
}

/** Sends each line that is written as a text message. Every write must hold whole lines. */
export function linesAsMessages(request: ApiRequest): Writable {
  // A browser gives up unless one of the protocols that it offers is agreed on.
  const socket = acceptWebSocket(request, webSocketOffer(request).protocols[0]);
  return new Writable({
    write(lines: Buffer, _, done) {
      if (lines.length === 0) return done();
      for (let start = 0, end = 0; start < lines.length; start = end) {
        end = lines.indexOf(NEWLINE, start) + 1 || lines.length;
        socket.send(lines.subarray(start, end), { binary: false }, end === lines.length ? () => done() : undefined);
      }
    },
    final(done) {
      socket.close(1000);
      done();
    },
  });
}
