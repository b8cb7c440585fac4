import type { IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import type { Busy, Progress } from '@coracle/api';
import { createSettle } from '@coracle/client';
import { flagTypes } from './flag-types.ts';
import { flag } from './flags.ts';

export const testingFlag = flag(
  flagTypes.boolean,
  'false',
  'serve settled() and reset(); only coracle/testing sets this',
);

/** Answers whether the process has acted on the writes that the request names. */
export function settleHandler(isWorking: () => boolean): (request: IncomingMessage) => Promise<Busy> {
  const settle = createSettle();
  return async (request) => {
    // Only coracle/testing calls, and a wrong body fails the one request.
    const progress = (await json(request)) as Progress;
    return { busy: isWorking() ? await settle(progress) : ['it has not begun its work'] };
  };
}
