// A log over WebSocket, for browsers and the clients that are built like them.
import type { Readable } from 'node:stream';
import type { ApiRequest } from '../../core/request/request.ts';
import { acceptWebSocket, sendMessage } from '../../core/request/websocket.ts';
import { webSocketOffer } from '../../core/request/websocket-offer.ts';

const BASE64 = 'base64.binary.k8s.io';
const PROTOCOLS = ['binary.k8s.io', BASE64];

/** Sends each chunk as a message, at the pace at which the client reads. What the client sends is ignored. */
export async function sendOverWebSocket(request: ApiRequest, body: Readable): Promise<undefined> {
  const protocol = webSocketOffer(request).protocols.find((name) => PROTOCOLS.includes(name));
  // Going away aborts the request's signal, which ends the body.
  const socket = acceptWebSocket(request, protocol);
  const send = (chunk: Buffer) => sendMessage(socket, protocol === BASE64 ? chunk.toString('base64') : chunk);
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
