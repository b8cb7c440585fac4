// Each informer retries by itself. Those of a thousand simulated nodes would keep a processor busy with connecting,
// just while a restarted server needs it. So a process asks a closed port only now and then, and repeats the answer.
import { isPlainObject } from '@coracle/api';
import { backoff, pause } from '../waiting.ts';

interface Outage {
  readonly since: number;
  readonly refusal: unknown;
  refusedAt: number;
  nextAttemptAt: number;
}

const MAX_PAUSE_MS = 250;
const FIRST_PAUSE_MS = 50;
/** Nobody may have asked since the port opened, so an older refusal says nothing about it. */
const MAX_REFUSAL_AGE_MS = 1000;
const outages = new Map<string, Outage>();

/** Throws the last refusal, unless it is old or it is time for another attempt. */
export function refuseDuringOutage(address: string): void {
  const outage = outages.get(address);
  if (!outage) return;
  const now = performance.now();
  if (now - outage.refusedAt > MAX_REFUSAL_AGE_MS) return;
  if (now < outage.nextAttemptAt) throw outage.refusal;
  outage.nextAttemptAt = now + Math.min((now - outage.since) / 20, MAX_PAUSE_MS);
}

/**
 * For a loop that has failed: waits for as long as its next request would only get the last refusal. Even that failure
 * costs a quarter of a millisecond. Whichever loop looks when an attempt is due goes on, and makes it for all.
 */
export async function sitOutOutage(
  servers: readonly string[],
  longestPauseMs: number,
  signal: AbortSignal,
): Promise<void> {
  if (outages.size === 0) return;
  const addresses = servers.map((server) => new URL(server).origin);
  const isTooSoon = (address: string) => performance.now() < (outages.get(address)?.nextAttemptAt ?? 0);
  for (let pauses = 0; !signal.aborted && addresses.every(isTooSoon); pauses++)
    await pause(backoff(pauses, FIRST_PAUSE_MS, longestPauseMs), signal);
}

export function followOutage(address: string, attempt: Promise<unknown>): void {
  attempt.then(
    () => outages.delete(address),
    (refusal) => {
      const [outage, now] = [outages.get(address), performance.now()];
      if (!isPlainObject(refusal) || refusal.code !== 'ECONNREFUSED') outages.delete(address);
      else if (outage) outage.refusedAt = now;
      else outages.set(address, { since: now, refusal, refusedAt: now, nextAttemptAt: 0 });
    },
  );
}
