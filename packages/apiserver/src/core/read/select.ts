import { expired } from '@coracle/api';
import { type Call, collectionFor, pathOf } from '../request/call.ts';
import type { CachedEntry } from '../storage/cache/entry.ts';
import { NodeIndex } from './node-index.ts';
import type { Selection } from './selection.ts';
import { pauseAt, slicesOf } from './slices.ts';
import { servedAs } from './versions.ts';

/** A position in a collection as it was at one version. */
export interface Cursor {
  readonly resourceVersion: number;
  /** The path of the last object that was seen. */
  readonly after?: string;
}

/**
 * Prepares a function that gives the stored objects that may match: those at the cursor's version, or else the
 * present ones. It is synchronous, so that its caller can note the version or start a watch in the same instant.
 */
export async function candidatesFor(call: Call, selection: Selection): Promise<(cursor?: Cursor) => CachedEntry[]> {
  const { kind, storage } = call;
  const collection = collectionFor(call);
  const namespace = call.namespace || selection.demanded('metadata.namespace');
  const name = call.name || selection.demanded('metadata.name');
  const { node } = selection;
  const index = node && !namespace ? await NodeIndex.of(storage.cache, collection) : undefined;
  return (cursor) => {
    if (cursor) {
      const earlier = collection.listAt(cursor.resourceVersion, { namespace, after: cursor.after });
      if (!earlier) throw tooOld(cursor.resourceVersion, collection.history.horizon);
      return earlier;
    }
    if (name && (namespace || !kind.resource.namespaced)) {
      const entry = collection.get(pathOf({ namespace, name }));
      return entry ? [entry] : [];
    }
    return index && node ? index.entriesOn(node) : collection.list({ namespace });
  };
}

/** The first `limit` candidates that match, in the served version, and how many candidates that left unexamined. */
export async function select(
  { kind, request }: Pick<Call, 'kind' | 'request'>,
  selection: Selection,
  candidates: CachedEntry[],
  limit = Number.POSITIVE_INFINITY,
): Promise<{ entries: CachedEntry[]; remaining: number }> {
  if (selection.isEverything) {
    const entries = await servedAs(kind, candidates.slice(0, limit));
    return { entries, remaining: candidates.length - entries.length };
  }
  const entries: CachedEntry[] = [];
  let start = 0;
  for (const slice of slicesOf(candidates, (entry) => entry)) {
    await (start > 0 ? pauseAt(slice.at(-1), request) : request?.giveWay());
    for (const [offset, entry] of (await servedAs(kind, slice)).entries()) {
      if (!selection.matches(entry)) continue;
      if (entries.length === limit) return { entries, remaining: candidates.length - start - offset };
      entries.push(entry);
    }
    start += slice.length;
  }
  return { entries, remaining: 0 };
}

export function tooOld(resourceVersion: number, horizon: number): Error {
  return expired(`too old resource version: ${resourceVersion} (${horizon})`);
}
