// A log over WebSocket, for browsers and the clients that are built like them.
import type { Readable } from 'node:stream';
import { badRequest } from '@coracle/api';
import { type WebSocket, WebSocketServer } from 'ws';
import type { ApiRequest } from '../../core/request/request.ts';

const BASE64 = 'base64.binary.k8s.io';
const PROTOCOLS = ['binary.k8s.io', BASE64];

/** Sends each chunk as a message, at the pace at which the client reads. What the client sends is ignored. */
export async function sendOverWebSocket(request: ApiRequest, body: Readable): Promise<undefined> {
  const socket = await accept(request);
  // Going away also aborts the request's signal, which ends the body.
  socket.on('error', () => socket.terminate());
  const send = (chunk: Buffer) =>
    new Promise((resolve) => socket.send(socket.protocol === BASE64 ? chunk.toString('base64') : chunk, resolve));
  try {
    // As in Kubernetes, an empty message tells that the stream has begun.
    await send(Buffer.alloc(0));
    for await (const chunk of body) await send(chunk);
    socket.close(1000);
  } catch {
    socket.close(1011, 'the stream was cut short');
  }
  return undefined;
}

function accept({ incoming, socket, signal }: ApiRequest): Promise<WebSocket> {
  const server = new WebSocketServer({
    noServer: true,
    clientTracking: false,
    maxPayload: 64 * 1024,
    handleProtocols: (offered) => [...offered].find((name) => PROTOCOLS.includes(name)) ?? false,
  });
  return new Promise((resolve, reject) => {
    const gone = () => reject(badRequest('the connection closed during the WebSocket handshake'));
    if (signal.aborted) return gone();
    signal.addEventListener('abort', gone);
    server.on('wsClientError', ({ message }) => reject(badRequest(`the WebSocket handshake failed: ${message}`)));
    server.handleUpgrade(incoming, socket, Buffer.alloc(0), resolve);
  });
}
