import type { Session } from 'node:inspector';

const CHECK_INTERVAL_MS = 1500;
const TOLERATED_GROWTH_BYTES = 8 * 2 ** 20;
/** A process that was busy for less than this share of an interval is at rest. */
const RESTING_SHARE = 0.05;
/** A larger heap would take too long to collect in one go. */
const MAX_HEAP_BYTES = 256 * 2 ** 20;

/** Left alone, V8 keeps the memory of a burst of work for as long as the process then stays quiet. */
export function releaseMemoryAtRest(): void {
  let settled = process.memoryUsage.rss();
  let before = performance.eventLoopUtilization();
  setInterval(() => {
    const { utilization } = performance.eventLoopUtilization(before);
    const size = process.memoryUsage.rss();
    // Freed pages go back in the background, so the size is read at the check after a collection.
    settled = Math.min(settled, size);
    if (size > settled + TOLERATED_GROWTH_BYTES && utilization < RESTING_SHARE) {
      if (process.memoryUsage().heapUsed < MAX_HEAP_BYTES) void shrinkHeap();
      settled = Number.POSITIVE_INFINITY;
    }
    before = performance.eventLoopUtilization();
  }, CHECK_INTERVAL_MS).unref();
}

let inspector: Session | undefined;

/** Unlike `gc()`, this also compacts the heap and shrinks its young part. The session opens no port. */
async function shrinkHeap(): Promise<void> {
  if (!process.features.inspector) return;
  if (!inspector) {
    inspector = new (await import('node:inspector')).Session();
    inspector.connect();
  }
  inspector.post('HeapProfiler.collectGarbage');
}
