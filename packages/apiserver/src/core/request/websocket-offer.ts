import type { ApiRequest } from './request.ts';

/** A browser cannot set headers on a WebSocket, so it offers its token as if that were a protocol. */
const TOKEN_PREFIX = 'base64url.bearer.authorization.k8s.io.';

/** What a client that asks for a WebSocket names in `Sec-WebSocket-Protocol`. */
export function webSocketOffer({ isWebSocket, incoming }: ApiRequest): { protocols: string[]; token?: string } {
  const header = isWebSocket ? incoming.headers['sec-websocket-protocol'] : undefined;
  const names = header?.split(',').map((name) => name.trim()) ?? [];
  const encoded = names.find((name) => name.startsWith(TOKEN_PREFIX))?.slice(TOKEN_PREFIX.length);
  return {
    protocols: names.filter((name) => !name.startsWith(TOKEN_PREFIX)),
    token: encoded && Buffer.from(encoded, 'base64url').toString(),
  };
}
