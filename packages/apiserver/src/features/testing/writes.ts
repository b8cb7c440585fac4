// Which writes could give a component something to do.
import { Events, equalJson, type Lease, Leases } from '@coracle/api';
import { collectionOf } from '../../core/storage/format/format.ts';
import type { CachedObject, Change } from '../../core/storage/format/store.ts';

export const LEASES = collectionOf(Leases);
const EVENTS = collectionOf(Events);

function withoutRenewal(entry: CachedObject): unknown {
  // Only called for the collection of Leases.
  const { metadata, spec } = entry.decode() as Lease;
  const { resourceVersion, managedFields, ...identity } = metadata;
  const { renewTime, ...terms } = spec ?? {};
  return [identity, terms];
}

export function isRenewal(collection: string, before: CachedObject, after: CachedObject): boolean {
  return collection === LEASES && equalJson(withoutRenewal(before), withoutRenewal(after));
}

/** Heartbeats never end, and neither do the Events about something that keeps failing. */
export function isNews({ type, collection, entry, previous }: Change): boolean {
  if (collection === EVENTS) return false;
  return !(type === 'MODIFIED' && previous && isRenewal(collection, previous, entry));
}
