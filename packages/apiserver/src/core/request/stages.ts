import type { ApiError } from '@coracle/api';
import type { Call } from './call.ts';
import type { Stage } from './request.ts';

type OfRequest = Pick<Call, 'request'>;

/**
 * Runs one step of a request. Its time, and its refusal if it throws one, are put down to `stage`. A long request first
 * waits for its turn, so that it cannot keep the others from the event loop.
 */
export function inStage<T>(stage: Stage, { request }: OfRequest, step: () => T | Promise<T>): T | Promise<T> {
  if (request?.stage !== stage) request?.enter(stage);
  const turn = request?.giveWay();
  return turn ? turn.then(step) : step();
}

/** Like `inStage`, for something that another stage waits for. That stage then goes on. */
export async function asideIn<T>(stage: Stage, { request }: OfRequest, step: () => Promise<T>): Promise<T> {
  const interrupted = request?.stage ?? stage;
  request?.enter(stage);
  const result = await step();
  request?.enter(interrupted);
  return result;
}

/** For a refusal that is noticed early, but is about what `stage` guards. */
export function refusalBy(stage: Stage, { request }: OfRequest, error: ApiError): ApiError {
  request?.enter(stage);
  return error;
}
