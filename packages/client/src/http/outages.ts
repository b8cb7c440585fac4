// Each informer retries by itself. Those of a thousand simulated nodes would keep a processor busy with connecting,
// just while a restarted server needs it. So a process asks a closed port only now and then, and repeats the answer.
import { isPlainObject } from '@coracle/api';

interface Outage {
  readonly since: number;
  readonly refusal: unknown;
  nextAttemptAt: number;
}

const MAX_PAUSE_MS = 250;
const outages = new Map<string, Outage>();

/** Throws the last refusal, unless it is time for another attempt. */
export function refuseDuringOutage(address: string): void {
  const outage = outages.get(address);
  if (!outage) return;
  const now = performance.now();
  if (now < outage.nextAttemptAt) throw outage.refusal;
  outage.nextAttemptAt = now + Math.min((now - outage.since) / 20, MAX_PAUSE_MS);
}

export function followOutage(address: string, attempt: Promise<unknown>): void {
  attempt.then(
    () => outages.delete(address),
    (refusal) => {
      if (!isPlainObject(refusal) || refusal.code !== 'ECONNREFUSED') outages.delete(address);
      else if (!outages.has(address)) outages.set(address, { since: performance.now(), refusal, nextAttemptAt: 0 });
    },
  );
}
