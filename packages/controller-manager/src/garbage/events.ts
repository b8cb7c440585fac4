import { type Event, Events } from '@coracle/api';
import type { Context, Reconciler } from '../framework/context.ts';
import { atStart, wakeAt } from '../framework/reconciling.ts';
import { MAX_WRITES, slowStart } from '../workloads/pods/slow-start.ts';

/** Sweeps are at least this share of the time to live apart, so an Event outlives it by at most as much. */
const SLACK = 0.1;

function lastSeen({ metadata, lastTimestamp, series }: Event): number {
  return Math.max(
    ...[metadata.creationTimestamp, lastTimestamp, series?.lastObservedTime].map((time) => Date.parse(time ?? '') || 0),
  );
}

/** Events are too many to cache for this. A sweep pages through them, then sleeps until the oldest left is due. */
export function eventExpiry({ settings: { eventTtl } }: Context): Reconciler {
  return {
    triggers: [atStart('events')],
    async reconcile(_, turn) {
      const now = Date.now();
      let oldest = now;
      let next: string | undefined;
      do {
        const page = await turn.client.list(Events, { limit: MAX_WRITES, continue: next });
        const expired = page.items.filter((event) => lastSeen(event) + eventTtl <= now);
        await slowStart(expired, (event) => turn.client.delete(Events, event.metadata));
        oldest = Math.min(oldest, ...page.items.map(lastSeen).filter((time) => time + eventTtl > now));
        next = page.metadata.continue;
      } while (next);
      wakeAt(turn, Math.max(oldest + eventTtl, now + eventTtl * SLACK));
    },
  };
}
