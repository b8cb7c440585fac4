/** One reconcile makes no more writes of a sort than this. Their watch events wake it for the rest. */
export const MAX_WRITES = 500;
const MAX_BATCH = 64;

/**
 * Acts on one item, then two, four and so on, and stops after a batch in which any failed.
 * So a template that is refused costs one request, however many replicas it has.
 */
export async function slowStart<T>(items: readonly T[], act: (item: T) => Promise<unknown>): Promise<void> {
  const waiting = items.slice(0, MAX_WRITES);
  for (let size = 1; waiting.length > 0; size = Math.min(2 * size, MAX_BATCH)) {
    const results = await Promise.allSettled(waiting.splice(0, size).map(act));
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  }
}
