// Asks a process's activities until all have finished.
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Progress } from '@coracle/api';
import { type Activity, activities } from './activity.ts';
import { pause } from './waiting.ts';

/** A longer wait takes several calls, each with the latest progress. */
const LONGEST_WAIT_MS = 200;
/** Asking takes the processor from the work, so the pauses grow with the time waited. */
const PAUSE_SHARE = 0.25;
const MAX_REPORTED = 20;

/** Resolves to nothing once the process is at rest, or after a moment to what it is still busy with. */
export type Settle = (progress: Progress) => Promise<string[]>;

/**
 * Work that keeps failing, such as a ReplicaSet's against a full quota, would never finish. It is at rest once it has
 * been tried against the present state of the cluster, since the next attempt can only fail in the same way.
 */
export function createSettle(counts = (_activity: Activity, _signal: AbortSignal | undefined) => true): Settle {
  let retriedAt: string | undefined;
  const chosen = () => [...activities].filter((entry) => counts(...entry)).map(([activity]) => activity);

  return async (progress) => {
    for (const began = performance.now(); ; ) {
      for (const activity of chosen()) activity.hurry?.(progress);
      // Work that passes from one activity to the next through promises alone has arrived by then.
      await nextTurn();
      const unfinished = chosen().flatMap((activity) => activity.unfinished?.(progress) ?? []);
      if (unfinished.length > 0) {
        const waited = performance.now() - began;
        if (waited > LONGEST_WAIT_MS) return abridged([...new Set(unfinished)]);
        await pause(waited * PAUSE_SHARE);
      } else if (retriedAt === progress.state) {
        return [];
      } else {
        retriedAt = progress.state;
        if (progress.isResetting) for (const activity of chosen()) activity.forget?.();
        for (const activity of chosen()) activity.retry?.();
      }
    }
  };
}

function abridged(lines: string[]): string[] {
  const surplus = lines.length - MAX_REPORTED;
  return surplus > 0 ? [...lines.slice(0, MAX_REPORTED), `and ${surplus} more`] : lines;
}
