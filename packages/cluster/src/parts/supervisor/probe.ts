import { request as httpRequest, type IncomingHttpHeaders } from 'node:http';
import { request as httpsRequest, type RequestOptions } from 'node:https';
import { text } from 'node:stream/consumers';

export interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  body: string;
}

/** A probe is repeated or reported, so it need not wait long. */
const PROBE_TIMEOUT_MS = 5000;

/** One request, by default on a connection of its own. `up` uses this and not the API client, which takes longer to load. */
export function ask(url: string, options: RequestOptions = {}, body?: string | Buffer): Promise<Answer> {
  const request = url.startsWith('https:') ? httpsRequest : httpRequest;
  return new Promise((resolve, reject) => {
    request(url, { agent: false, signal: AbortSignal.timeout(PROBE_TIMEOUT_MS), ...options }, (response) => {
      text(response).then(
        (answer) => resolve({ status: response.statusCode ?? 0, headers: response.headers, body: answer }),
        reject,
      );
    })
      .on('error', reject)
      .end(body);
  });
}

/** A server that is not listening yet is simply not ready. */
export function answersOk(url: string, options?: RequestOptions): Promise<boolean> {
  return ask(url, options).then(
    ({ status }) => status === 200,
    () => false,
  );
}
