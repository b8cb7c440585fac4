// undici's index also loads fetch, WebSocket, mocks and caches, which would double the time to start a component.
// These are the two modules that it builds `Pool` from. The bundle pins their version.
import type undici from 'undici';
// @ts-expect-error Only the index has types.
import request from 'undici/lib/api/api-request.js';
// @ts-expect-error Only the index has types.
import UndiciPool from 'undici/lib/dispatcher/pool.js';

export type Pool = Pick<undici.Pool, 'request' | 'destroy' | 'destroyed'>;

export function openPool(origin: string, options: undici.Pool.Options): Pool {
  return Object.assign(new UndiciPool(origin, options), { request });
}
