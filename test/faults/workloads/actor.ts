import { ApiError } from '@coracle/api';
import { type Client, ConnectionError } from '@coracle/client';
import type { History } from '../history.ts';
import type { Random } from '../random.ts';

/** What a workload acts with, until `signal` aborts. */
export interface Actor {
  /** Fails over, as a user's would. */
  client: Client;
  /** One for each API server. These never fail over, so a server that is cut off keeps being asked. */
  pinned: Client[];
  history: History;
  random: Random;
  signal: AbortSignal;
}

/** What a fault may do to a request. A 400 or a 401 would be a mistake in the suite or in the product. */
export function isSetback(error: unknown): boolean {
  return error instanceof ApiError ? error.code > 401 : error instanceof ConnectionError;
}

export function tolerate(error: unknown): undefined {
  if (!isSetback(error)) throw error;
}
