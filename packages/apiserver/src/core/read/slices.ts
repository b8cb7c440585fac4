import type { Pace } from '@coracle/schema';
import type { CachedEntry } from '../storage/cache/entry.ts';

const SLICE_OBJECTS = 200;
const SLICE_BYTES = 1024 * 1024;
/** For work that does not go by an object's size, such as a table row whose columns search it. */
export const SLICE_MS = 10;
const LARGE_OBJECT_BYTES = 256 * 1024;

/** Among ordinary objects, one turn of the event loop is pause enough. Decoding a large one is a long step. */
export function pauseAt(entry: CachedEntry | undefined, pace: Pace | undefined): Promise<void> {
  if (entry && entry.bytes.length > LARGE_OBJECT_BYTES) pace?.expectLongWork();
  return pace?.giveWay() ?? new Promise((resolve) => setImmediate(resolve));
}

/** Cuts a list into as much as may be examined between two turns of the event loop. */
export function* slicesOf<T>(items: readonly T[], entryOf: (item: T) => CachedEntry): Generator<T[]> {
  let slice: T[] = [];
  let bytes = 0;
  for (const item of items) {
    const { length } = entryOf(item).bytes;
    bytes += length;
    if (slice.push(item) < SLICE_OBJECTS && bytes < SLICE_BYTES && length <= LARGE_OBJECT_BYTES) continue;
    yield slice;
    [slice, bytes] = [[], 0];
  }
  if (slice.length > 0) yield slice;
}
