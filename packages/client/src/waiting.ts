/** Resolves after `milliseconds`, or at once when `signal` aborts. It never rejects. */
export function pause(milliseconds: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const finish = () => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', finish);
      resolve();
    };
    const timer = setTimeout(finish, milliseconds);
    signal?.addEventListener('abort', finish);
  });
}

export function untilAborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve();
    else signal.addEventListener('abort', () => resolve(), { once: true });
  });
}

/** Doubles with each failure. The jitter keeps clients that failed together from returning together. */
export function backoff(failures: number, firstMs: number, longestMs: number): number {
  return Math.min(firstMs * 2 ** failures, longestMs) * (0.8 + Math.random() * 0.2);
}

/**
 * A controller that also aborts with `parent`. Abort it when done, which unhooks it:
 * `AbortSignal.any` leaks on a long-lived parent in Node.js 20.
 */
export function childAbort(parent: AbortSignal | undefined): AbortController {
  const child = new AbortController();
  if (!parent) return child;
  const follow = () => child.abort(parent.reason);
  if (parent.aborted) follow();
  else parent.addEventListener('abort', follow);
  child.signal.addEventListener('abort', () => parent.removeEventListener('abort', follow));
  return child;
}
