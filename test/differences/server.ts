// One API server, asked without the client's retries and with all of each answer kept.

import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { text } from 'node:stream/consumers';
import type { Client } from '@coracle/client';
import type { UpstreamOptions } from '../support/upstream.ts';

/** Upstream first tries a write on its cached copy of the object, and sends the warnings of that try even if it is stale. */
export const UPSTREAM_ALONE: UpstreamOptions = {
  controllerManager: false,
  scheduler: false,
  apiServerFlags: { 'watch-cache': 'false' },
};

export interface Answer {
  code: number;
  warnings: string[];
  text: string;
}

export class Server {
  readonly #connection: Client['connection'];
  readonly #agent: Agent;

  constructor({ connection }: Client) {
    this.#connection = connection;
    this.#agent = new Agent({ ca: connection.ca, cert: connection.cert, key: connection.key, keepAlive: true });
  }

  async send(method: string, path: string, body = '', contentType = 'application/json'): Promise<Answer> {
    const { servers, token } = this.#connection;
    const headers = {
      'content-type': contentType,
      'content-length': Buffer.byteLength(body),
      ...(token && { authorization: `Bearer ${await token()}` }),
    };
    const sent = request(servers[0] + path, { method, headers, agent: this.#agent }).end(body);
    const response: IncomingMessage | undefined = await once(sent, 'response').then(([first]) => first, ignoreReset);
    if (!response) return { code: 500, warnings: [], text: '{"message":"the server closed the connection"}' };
    const warnings = (response.headersDistinct.warning ?? []).map((header) =>
      header.slice('299 - "'.length, -1).replace(/\\(.)/g, '$1'),
    );
    return { code: response.statusCode ?? 0, warnings, text: await text(response) };
  }

  close(): void {
    this.#agent.destroy();
  }
}

/** That is how upstream answers when it panics. */
function ignoreReset(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ECONNRESET') throw error;
}

/** Coracle's, and then upstream's. */
export type Pair<T> = readonly [ours: T, theirs: T];

export function onBoth<T, Result>([ours, theirs]: Pair<T>, act: (each: T) => Promise<Result>): Promise<Pair<Result>> {
  return Promise.all([act(ours), act(theirs)]);
}
