import type { DecodeOptions } from '../decode/body.ts';
import type { ApiRequest } from '../pipeline/request.ts';

/** Warnings go to the client, long work takes turns, and what cannot be paused runs on a thread. */
export function decodeOptionsFor(request: ApiRequest, fieldValidation: string | undefined): DecodeOptions {
  return {
    fieldValidation,
    warn: (text) => request.warn(text),
    pace: request,
    onThread: async (job) => (await import('../decode/thread.ts')).decodeOnThread(job, request.user.username),
  };
}
