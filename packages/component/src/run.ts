import { channel } from 'node:diagnostics_channel';
import { setMaxListeners } from 'node:events';
import { messageOf } from '@coracle/api';
import { type Logger, pino } from 'pino';
import { flagTypes } from './flag-types.ts';
import { type Flags, type FlagValues, flag, parseFlags } from './flags.ts';
import { logOutput } from './log-output.ts';
import { releaseMemoryAtRest } from './memory.ts';
import { withSourceLines } from './stacks.ts';

export interface Component<F extends Flags> {
  flags: FlagValues<F>;
  log: Logger;
  /** Aborts on SIGTERM or SIGINT. */
  signal: AbortSignal;
}

export interface ComponentDefinition<F extends Flags, Context = Component<F>> {
  /** As in `coracle NAME`. */
  name: string;
  description: string;
  flags: F;
  /** Does the component's work, and returns once it has stopped. */
  run(context: Context): Promise<void>;
}

const logLevel = flag(flagTypes.oneOf('debug', 'info', 'warn', 'error'), 'info', 'the least important messages to log');
const MAX_STOP_MS = 5000;

const serializeError = pino.stdSerializers.wrapErrorSerializer((error) =>
  error?.stack ? { ...error, stack: withSourceLines(error.stack) } : error,
);

/** Tells bin/load-bundle.js that the code of a whole start has been compiled, and is worth keeping. */
export const announceStarted = () => channel('coracle:started').publish({});

/** The frame of a component's process. It exits 0 when told to stop, 1 on a failure and 2 on a wrong flag. */
export async function runComponent<F extends Flags>(
  definition: ComponentDefinition<F>,
  args: string[],
): Promise<never> {
  const { name, description } = definition;
  const flags = parseFlags(name, description, { ...definition.flags, logLevel }, args);
  const log = pino(
    {
      name,
      level: String(flags.logLevel),
      base: {},
      serializers: { err: serializeError },
      formatters: { level: (level) => ({ level }) },
    },
    logOutput(),
  );

  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  for (const signal of ['SIGTERM', 'SIGINT']) {
    process.once(signal, () => {
      log.info({ signal }, 'stopping');
      stop.abort();
      setTimeout(() => fail(new Error(`did not stop within ${MAX_STOP_MS} ms`)), MAX_STOP_MS);
    });
  }

  function fail(error: unknown): never {
    if (stop.signal.aborted && error === stop.signal.reason) process.exit(0);
    log.fatal({ err: error }, messageOf(error));
    process.exit(1);
  }
  process.on('uncaughtException', fail);
  releaseMemoryAtRest();

  await definition.run({ flags, log, signal: stop.signal }).catch(fail);
  process.exit(0);
}
