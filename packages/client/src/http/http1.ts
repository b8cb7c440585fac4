// undici's index also loads fetch, WebSocket, mocks and caches, which would double the time to start a program.
// These are the two modules that it builds `Pool` from. The bundle pins their version.
import type undici from 'undici';
// @ts-expect-error Only the index has types.
import request from 'undici/lib/api/api-request.js';
// @ts-expect-error Only the index has types.
import UndiciPool from 'undici/lib/dispatcher/pool.js';
import { type ConnectOptions, MAX_IDLE_MS, MAX_WAIT_FOR_HEADERS_MS, type Pool } from './pool.ts';

/** A connection for each request in flight. */
export function openHttp1Pool(origin: string, connect: ConnectOptions): Pool {
  const options = { connect, keepAliveTimeout: MAX_IDLE_MS };
  const pool: undici.Pool = Object.assign(new UndiciPool(origin, options), { request });
  return {
    async request({ timeoutMs, streaming, ...rest }) {
      const headersTimeout = Math.min(timeoutMs, MAX_WAIT_FOR_HEADERS_MS);
      const { statusCode, headers, body } = await pool.request({ headersTimeout, bodyTimeout: timeoutMs, ...rest });
      if (streaming && statusCode < 300) return { statusCode, headers, text: '', stream: body };
      return { statusCode, headers, text: await body.text() };
    },
    destroy: (reason) => pool.destroy(reason ?? null),
  };
}
