import type { Logger } from 'pino';
import type { Registry } from './kinds/registry.ts';
import type { Objects } from './rest/objects.ts';
import type { Store } from './storage/store.ts';

/** What every part of the server is built from. The cache is loaded by then; writes must wait for `bootstrap`. */
export interface ServerContext<Flags = unknown> {
  readonly flags: Flags;
  readonly store: Store;
  readonly objects: Objects;
  readonly registry: Registry;
  readonly log: Logger;
  /** Aborts when the server stops. */
  readonly signal: AbortSignal;
}
