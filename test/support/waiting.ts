import { get } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

/** Repeats `check` until it neither throws nor gives `false`, `null` or a missing value, and returns what it gave. */
export async function until<T>(
  check: () => T | Promise<T>,
  timeoutMs = 60_000,
): Promise<Exclude<NonNullable<T>, false>> {
  return eventually(async () => {
    const value = await check();
    if (value === false || value === undefined || value === null) throw new Error(`still ${value}: ${check}`);
    return value as Exclude<NonNullable<T>, false>;
  }, timeoutMs);
}

/** Repeats `check`, which holds assertions, until it passes. When time is up, its last failure is the test's. */
export async function eventually<T>(check: () => T | Promise<T>, timeoutMs = 60_000): Promise<T> {
  const start = Date.now();
  for (;;) {
    const asked = Date.now();
    try {
      return await check();
    } catch (error) {
      if (Date.now() - start > timeoutMs) throw error;
      // A check that runs programs must leave the processor to what it waits for.
      await sleep(Math.min(50 + Math.max((Date.now() - start) / 10, Date.now() - asked), 1000));
    }
  }
}

/** The body of a 200 answer, on a new connection each time so that a Service picks a pod anew. */
export function fetchPage(url: string): Promise<string> {
  return new Promise((resolve, reject) => {
    get(url, { agent: false, signal: AbortSignal.timeout(5000) }, (response) => {
      if (response.statusCode === 200) return resolve(text(response));
      response.resume();
      reject(new Error(`${url} answered ${response.statusCode}`));
    }).on('error', reject);
  });
}
