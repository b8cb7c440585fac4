import type { Logger } from 'pino';
import type { Store } from '../storage/format/store.ts';
import type { Objects } from './objects.ts';
import type { Registry } from './registry.ts';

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
