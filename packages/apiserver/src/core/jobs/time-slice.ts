import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';

const SLICE_MS = 10;
const MAX_REST_MS = 50;

let spentMs = 0;
let nextSlice: Promise<void> | undefined;

/** Runs `work` at once, unless other such work has just used up the slice. Then the other requests go first. */
export async function inTimeSlice<T>(work: () => T): Promise<T> {
  while (spentMs > SLICE_MS) await nextSlice;
  nextSlice ??= endSlice();
  const start = performance.now();
  try {
    return work();
  } finally {
    spentMs += performance.now() - start;
  }
}

async function endSlice(): Promise<void> {
  await nextTurn();
  // A short request takes several turns of the event loop, so one would not see it through.
  if (spentMs > SLICE_MS) await sleep(Math.min(spentMs, MAX_REST_MS));
  spentMs = 0;
  nextSlice = undefined;
}

export async function mapInTimeSlices<T, U>(items: readonly T[], transform: (item: T) => U): Promise<U[]> {
  const results: U[] = [];
  for (const item of items) results.push(await inTimeSlice(() => transform(item)));
  return results;
}
