import { setMaxListeners } from 'node:events';
import { Informers } from '../informers/informers.ts';
import { type Log, problemsOnly } from '../log.ts';
import type { Client } from '../rest/client.ts';

/** What the controllers of one process share. Aborting its signal stops them all. */
export interface Environment {
  client: Client;
  informers: Informers;
  log: Log;
  signal: AbortSignal;
}

/** An environment with no informers yet. A `log` also gets the warnings of the environment's client. */
export function createEnvironment(client: Client, options: { signal: AbortSignal; log?: Log }): Environment {
  const { signal, log = problemsOnly } = options;
  const logging = options.log ? client.with({ log }) : client;
  // Every informer, timer and request in flight listens to this one signal.
  setMaxListeners(0, signal);
  return { client: logging, informers: new Informers(logging, { signal, log }), log, signal };
}
