// Optimistic concurrency. Many writers share an object, and none of them locks it. Each reads the object, works out its
// change, and has etcd store the result only if the object still has the resourceVersion that was read. Whoever loses
// that race begins again from the winner's object, so no change is ever silently overwritten.
// Upstream's counterpart is GuaranteedUpdate in k8s.io/apiserver/pkg/storage/etcd3.
import { ApiError, conflict } from '@coracle/api';
import { type Call, collectionFor, pathOf, subjectOf } from '../request/call.ts';
import { asideIn, inStage } from '../request/stages.ts';
import type { CachedEntry } from '../storage/cache/entry.ts';

export const MAX_ATTEMPTS = 32;

/** What an attempt was based on has changed, so its outcome counts for nothing. */
export class LostRace extends Error {}

/** What a client hears if it named a resourceVersion that is no longer the latest, or has lost too often. */
export function modified({ kind, name }: Call): ApiError {
  const why = 'the object has been modified; please apply your changes to the latest version and try again';
  return conflict(subjectOf(kind), name, why);
}

interface Outcome {
  /** Whether etcd compared the resourceVersion. It does not for a dry run, or for a change that changes nothing. */
  readonly wasCompared: boolean;
}

/** Is given the object as this server's cache has it, and throws `LostRace` if etcd has another. */
type Attempt<T> = (current: CachedEntry | undefined) => Promise<T>;

export async function retryOnConflict<T extends Outcome>(call: Call, attempt: Attempt<T>): Promise<T> {
  // A POST names no object, so it reads none. It can still lose its generated name, or an address that it claims.
  if (!call.name) return untilWon(call, () => attempt(undefined));

  const first = () => attemptOnUncertainCache(call, attempt).catch(ignoreLostRace);
  // A loss leaves the cache up to date.
  const again = () => untilWon(call, async () => attempt(await cached(call)));

  // Losers line up, or n of them would make n² attempts. The lock only saves work: other servers do not know of it.
  const key = `${collectionFor(call).name}/${pathOf(call)}`;
  if (call.locks.isLocked(key)) return call.locks.withLock(key, async () => (await first()) ?? again());
  return (await first()) ?? call.locks.withLock(key, again);
}

async function untilWon<T>(call: Call, attempt: () => Promise<T>): Promise<T> {
  for (let count = 0; count < MAX_ATTEMPTS; count++) {
    const outcome = await attempt().catch(ignoreLostRace);
    if (outcome) return outcome;
  }
  throw modified(call);
}

/**
 * The cache may be behind etcd, if another API server has just written. Asking before every write would cost a round
 * trip that etcd's compare makes needless. So only an outcome that never reached the compare is checked, afterwards.
 */
async function attemptOnUncertainCache<T extends Outcome>(call: Call, attempt: Attempt<T>): Promise<T> {
  const current = await cached(call);
  const outcome = await attempt(current).catch(async (error) => {
    const isRefusal = error instanceof ApiError && error.code < 500;
    if (isRefusal) await confirmLatest(call, current);
    throw error;
  });
  if (!outcome.wasCompared) await confirmLatest(call, current);
  return outcome;
}

async function confirmLatest(call: Call, read: CachedEntry | undefined): Promise<void> {
  await asideIn('storage', call, () => call.storage.catchUp());
  if (collectionFor(call).get(pathOf(call)) !== read) throw new LostRace();
}

/** Work on a large object is long work, which waits for its turn. Reading it after that wait loses fewer races. */
function cached(call: Call): CachedEntry | undefined | Promise<CachedEntry | undefined> {
  const read = () => collectionFor(call).get(pathOf(call));
  call.request?.expectLongWork(read()?.bytes.length ?? 0);
  return inStage('decoding', call, read);
}

function ignoreLostRace(error: unknown): undefined {
  if (!(error instanceof LostRace)) throw error;
}
