// Silence does not show that a process has finished: it may only be slow. So whatever can hold unfinished work, such as
// an informer, a queue or a request, is listed here and can be asked. `settled()` in coracle/testing rests on this.
import { ApiError, type Progress } from '@coracle/api';
import { childAbort, onAbort, pause } from './waiting.ts';

export interface Activity {
  /** What it has yet to do about the writes up to `progress`, in words. What only time will bring does not count. */
  unfinished?(progress: Progress): string[];
  /** Ends the waits that are there only to save requests. */
  hurry?(progress: Progress): void;
  /** Tries what has failed once more, without its back-off. */
  retry?(): void;
  /** Drops what it remembers of the time before a reset. */
  forget?(): void;
  /** For an informer that is in contact with its API server, that server. */
  follows?(): string | undefined;
}

/** Each with the signal that ends it. */
export const activities = new Map<Activity, AbortSignal | undefined>();

/** Lists it until the signal aborts, or the function that this returns is called. */
export function trackActivity(signal: AbortSignal | undefined, activity: Activity): () => void {
  if (signal?.aborted) return () => {};
  activities.set(activity, signal);
  const ignoreAbort = onAbort(signal, () => activities.delete(activity));
  return () => {
    ignoreAbort();
    activities.delete(activity);
  };
}

/** Counts as unfinished until `work` has settled. */
export function busyWith<T>(description: string, work: Promise<T>, signal?: AbortSignal): Promise<T> {
  return work.finally(trackActivity(signal, { unfinished: () => [description] }));
}

/** Counts as unfinished until a controller's triggers are `synced`, except in a new cluster. */
export function busyStarting(controller: string, synced: Promise<unknown>, signal: AbortSignal): Promise<unknown> {
  const unfinished = ({ isNew }: Progress) => (isNew ? [] : [`${controller} is starting`]);
  return synced.finally(trackActivity(signal, { unfinished }));
}

/** Hurrying must not turn a loop of failures into a flood. */
export const SHORTEST_HURRIED_MS = 50;

/** A pause that ends early if someone is waiting for the process to come to rest. */
export async function pauseUnlessHurried(milliseconds: number, signal: AbortSignal): Promise<void> {
  const waiting = childAbort(signal);
  const earliest = performance.now() + SHORTEST_HURRIED_MS;
  trackActivity(waiting.signal, { hurry: ({ isNew }) => !isNew && performance.now() >= earliest && waiting.abort() });
  await pause(milliseconds, waiting.signal);
  waiting.abort();
}

/** Whether the same request might succeed although nothing in the cluster has changed. */
export function mayPass(error: unknown): boolean {
  if (error instanceof ApiError) return [429, 503, 504].includes(error.code);
  return error instanceof Error && error.name === 'ConnectionError';
}
