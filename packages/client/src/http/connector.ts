// Opens connections to a server, directly or through a proxy's tunnel.
import { once } from 'node:events';
import { request as httpRequest } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { isIP, type Socket } from 'node:net';
import { unescape as unescapeText } from 'node:querystring';
import { messageOf } from '@coracle/api';
import { buildConnector } from 'undici';
import { basicAuthorization } from './identity.ts';
import { type ConnectOptions, NO_TUNNEL } from './messages.ts';

const withoutBrackets = (host: string) => host.replace(/^\[|\]$/g, '');

export function connectorFor(
  { proxy, ...options }: ConnectOptions,
  more: { signal?: AbortSignal; allowH2?: boolean; maxCachedSessions?: number } = {},
): buildConnector.connector {
  const connect = buildConnector({ ...options, ...more });
  if (!proxy) return connect;
  const url = new URL(proxy);
  return (target, callback) => {
    const isTls = target.protocol === 'https:';
    const destination = { host: withoutBrackets(target.hostname), port: Number(target.port) || (isTls ? 443 : 80) };
    const open = url.protocol.startsWith('socks') ? socksTunnel : httpTunnel;
    open(url, destination, options.timeout).then(
      (httpSocket) => (isTls ? connect({ ...target, httpSocket }, callback) : callback(null, httpSocket)),
      (cause) => {
        // The cause may hold the proxy's password, so only its words are kept.
        const error = new Error(`the proxy ${url.host} gave no tunnel: ${messageOf(cause)}`);
        callback(Object.assign(error, { code: NO_TUNNEL }), null);
      },
    );
  };
}

interface Destination {
  host: string;
  port: number;
}

async function httpTunnel(proxy: URL, { host, port }: Destination, timeoutMs: number): Promise<Socket> {
  const path = `${isIP(host) === 6 ? `[${host}]` : host}:${port}`;
  const [username, password] = [unescapeText(proxy.username), unescapeText(proxy.password)];
  const proxyHost = withoutBrackets(proxy.hostname);
  const outgoing = (proxy.protocol === 'https:' ? httpsRequest : httpRequest)({
    host: proxyHost,
    port: proxy.port,
    // Node.js would expect the name in the Host header, which is the server's.
    servername: isIP(proxyHost) ? '' : proxyHost,
    method: 'CONNECT',
    path,
    headers: { host: path, ...(username && { 'proxy-authorization': basicAuthorization(username, password) }) },
    agent: false,
  });
  const deadline = setTimeout(() => outgoing.destroy(new Error('it did not answer in time')), timeoutMs);
  const [answer, socket] = await once(outgoing.end(), 'connect').finally(() => clearTimeout(deadline));
  if (answer.statusCode === 200) return socket.setNoDelay().setKeepAlive(true, 60_000);
  socket.destroy();
  throw new Error(`it answered ${answer.statusCode} ${answer.statusMessage}`);
}

async function socksTunnel(url: URL, destination: Destination, timeout: number): Promise<Socket> {
  const { SocksClient } = await import('socks');
  const account = { userId: unescapeText(url.username), password: unescapeText(url.password) };
  const proxy = { type: 5, host: withoutBrackets(url.hostname), port: Number(url.port) || 1080, ...account } as const;
  const { socket } = await SocksClient.createConnection({ command: 'connect', proxy, destination, timeout });
  return socket.setNoDelay().setKeepAlive(true, 60_000);
}
