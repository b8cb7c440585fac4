import { ApiError, isAlreadyExists, isConflict, isNotFound, messageOf } from '@coracle/api';
import { ConnectionError } from '../http/transport.ts';
import { NotServedError } from '../rest/not-served.ts';
import type { Environment } from './environment.ts';

/** Losing a race is a controller's daily life. Losing this many in a row is something else. */
const MAX_LOST_RACES = 8;

const BUGS = [TypeError, ReferenceError, RangeError, SyntaxError];

/** Logs a failed turn: with its stack if the fault is in the code, and at `debug` if it only lost a race. */
export function logFailure({ client, log }: Environment, turn: object, error: unknown, failures: number): void {
  const isMissing = error instanceof NotServedError ? client.quiet : isNotFound(error);
  const lostRace = (isMissing || isConflict(error) || isAlreadyExists(error)) && failures < MAX_LOST_RACES;
  const isFromServer = error instanceof ApiError || error instanceof ConnectionError;
  const needsStack = client.quiet ? BUGS.some((type) => error instanceof type) : !isFromServer;
  const fields = { ...turn, error: messageOf(error), ...(needsStack && { err: error }) };
  log[lostRace ? 'debug' : 'warn'](fields, 'will retry');
}
