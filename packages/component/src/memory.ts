// What keeps a process small and quick. docs/performance.md has what each of these gains.
//
// Once one of V8's flags is changed, it refuses the compiled code that a quick start relies on, and what it saves is
// refused at the next start. So no flag is changed at the start.
import type { Session } from 'node:inspector';

const setEngineFlag = (flag: string) => process.getBuiltinModule('node:v8').setFlagsFromString(flag);

let isGrowthBounded = false;

/**
 * V8 lets a heap grow to four times what is alive before it collects again, so a run of large requests would leave
 * hundreds of megabytes of garbage.
 */
export function boundHeapGrowth(): void {
  if (!isGrowthBounded) setEngineFlag('--heap-growing-percent=50');
  isGrowthBounded = true;
}

/** For a process that mostly waits, and so gains no speed from the larger young heap that V8 would grow to. */
export function keepYoungHeapSmall(): void {
  setEngineFlag('--semi-space-growth-factor=1');
}

/**
 * For a process that runs thousands of small functions and few hot loops. V8's optimizer copies callees into their
 * callers, and with its usual allowance takes a quarter of the processor just when a burst of work needs it.
 *
 * The optimizer works on another thread. It reads this allowance once for each function, so that may change under it.
 * It reads `--max-inlined-bytecode-size` twice, and aborts the process if the two differ.
 */
export function limitInlining(): void {
  setEngineFlag('--max-inlined-bytecode-size-cumulative=200');
}

const CHECK_INTERVAL_MS = 1500;
/** While nothing changes, these checks would be half of an idle process's work. */
const DOZING_INTERVAL_MS = 7500;
const TOLERATED_GROWTH_BYTES = 8 * 2 ** 20;
/** A process that was busy for less than this share of an interval is at rest. */
const RESTING_SHARE = 0.05;
/** A larger heap would take too long to collect in one go. */
const MAX_HEAP_BYTES = 256 * 2 ** 20;

/** Left alone, V8 keeps the memory of a burst of work for as long as the process then stays quiet. */
export function releaseMemoryAtRest(): void {
  let settled = process.memoryUsage.rss();
  let lastSize = settled;
  let before = performance.eventLoopUtilization();
  function check(hasDozed: boolean): void {
    const { utilization } = performance.eventLoopUtilization(before);
    const size = process.memoryUsage.rss();
    // Freed pages go back in the background, so the size is read at the check after a collection.
    settled = Math.min(settled, size);
    const hasGrown = size > settled + TOLERATED_GROWTH_BYTES;
    const isAtRest = utilization < RESTING_SHARE;
    // Over a long interval, a burst that has just begun looks like rest.
    if (hasGrown && isAtRest && !hasDozed) {
      if (process.memoryUsage().heapUsed < MAX_HEAP_BYTES) void shrinkHeap();
      settled = Number.POSITIVE_INFINITY;
    }
    before = performance.eventLoopUtilization();
    const dozes = isAtRest && !hasGrown && Math.abs(size - lastSize) < 2 ** 20;
    lastSize = size;
    setTimeout(check, dozes ? DOZING_INTERVAL_MS : CHECK_INTERVAL_MS, dozes).unref();
  }
  setTimeout(check, CHECK_INTERVAL_MS, false).unref();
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
