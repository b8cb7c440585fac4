import { timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';

export interface Refusal {
  code: number;
  text: string;
}

/** The host keeps out a name rebound to loopback, the origin another site's script, and the token other local users. */
export function refusalOf(
  { method, headers, socket }: IncomingMessage,
  given: string,
  token: string,
): Refusal | undefined {
  const hosts = ['127.0.0.1', 'localhost'].map((name) => new URL(`http://${name}:${socket.localPort}`).host);
  if (!hosts.includes(headers.host ?? ''))
    return { code: 403, text: `This page is served only as ${hosts.join(' or ')}.` };
  if (headers.origin !== undefined && headers.origin !== `http://${headers.host}`)
    return { code: 403, text: 'Other origins are refused.' };
  const [a, b] = [Buffer.from(given), Buffer.from(token)];
  if (a.length !== b.length || !timingSafeEqual(a, b))
    return { code: 401, text: 'Open the whole URL that coracle ui printed, with its token.' };
  return method === 'GET' || method === 'HEAD' ? undefined : { code: 405, text: 'This page is read-only.' };
}
