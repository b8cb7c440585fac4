/** Resolves after `milliseconds`, or at once when `signal` aborts. It never rejects. */
export function pause(milliseconds: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const finish = () => {
      clearTimeout(timer);
      ignoreAbort();
      resolve();
    };
    const timer = setTimeout(finish, milliseconds);
    const ignoreAbort = onAbort(signal, finish);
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
  else onAbort(child.signal, onAbort(parent, follow));
  return child;
}

const abortCallbacks = new WeakMap<AbortSignal, Set<() => void>>();

/** Like an `abort` listener, of which each costs as much to add as there are already. Returns how to remove it. */
export function onAbort(signal: AbortSignal | undefined, callback: () => void): () => void {
  if (!signal) return () => {};
  const callbacks = abortCallbacks.get(signal) ?? new Set();
  if (!abortCallbacks.has(signal)) {
    abortCallbacks.set(signal, callbacks);
    signal.addEventListener('abort', () => {
      for (const each of callbacks) each();
    });
  }
  callbacks.add(callback);
  return () => callbacks.delete(callback);
}
