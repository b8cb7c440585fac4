import { ApiError, conflict } from '@coracle/api';
import type { CachedEntry } from '../storage/entry.ts';
import { type Call, collectionFor, pathOf, subjectOf } from './backend.ts';

export interface Write extends Call {
  readonly dryRun: boolean;
  /** As admission sees them. */
  readonly options?: object | undefined;
}

export function writeOf<C extends Call>(
  call: C,
  { dryRun, asObject }: { dryRun: boolean; asObject: object },
): C & Write {
  return { ...call, dryRun, options: asObject };
}

export interface Written {
  /** In the stored version. */
  readonly entry: CachedEntry;
  readonly effect: 'created' | 'updated' | 'deleted' | 'none';
}

/** An attempt that resolves to undefined lost a race, and is made again. */
export type Attempt = Promise<Written | undefined>;

export const MAX_ATTEMPTS = 32;

export function modified({ kind, name }: Call): ApiError {
  const why = 'the object has been modified; please apply your changes to the latest version and try again';
  return conflict(subjectOf(kind), name, why);
}

/**
 * Runs `attempt` on the object as the cache has it. A commit proves that this was the latest. Any other outcome (a
 * refusal, a no-op, a dry run) never reaches a compare, so it stands only once the cache is known to be fresh.
 */
export async function withCurrent(
  write: Write,
  attempt: (current: CachedEntry | undefined) => Attempt,
): Promise<Written> {
  const collection = collectionFor(write);
  const path = pathOf(write);
  const isOutdated = async (current: CachedEntry | undefined) => {
    const { request } = write;
    const stage = request?.stage;
    request?.enter('storage');
    await write.storage.catchUp();
    if (stage) request?.enter(stage);
    return collection.get(path) !== current;
  };
  let isFresh = false;
  const tryOnce = async (): Attempt => {
    write.request?.expectLongWork(collection.get(path)?.bytes.length ?? 0);
    const turn = write.request?.giveWay();
    if (turn) await turn;
    const current = collection.get(path);
    try {
      const written = await attempt(current);
      const isProven = isFresh || !written || (written.effect !== 'none' && !write.dryRun);
      return isProven || !(await isOutdated(current)) ? written : undefined;
    } catch (error) {
      const isRefusal = error instanceof ApiError && error.code < 500;
      if (isRefusal && !isFresh && (await isOutdated(current))) return undefined;
      throw error;
    } finally {
      isFresh = true;
    }
  };
  const keepTrying = async () => {
    for (let count = 0; count < MAX_ATTEMPTS; count++) {
      const written = await tryOnce();
      if (written) return written;
    }
    throw modified(write);
  };
  const key = `${collection.name}/${path}`;
  return (write.turns.isContended(key) ? undefined : await tryOnce()) ?? write.turns.take(key, keepTrying);
}
