import { notFound } from '@coracle/api';
import { type ClientCall, collectionFor, pathOf, subjectOf } from '../request/call.ts';
import { resourceVersionIn } from '../request/options.ts';
import type { Reply } from '../request/request.ts';
import type { CachedEntry } from '../storage/cache/entry.ts';
import { negotiate, presentOne } from './presentation.ts';
import { serveOne } from './versions.ts';

export async function get(call: ClientCall): Promise<Reply> {
  const presentation = negotiate(call.kind, call.request);
  return { body: presentOne(presentation, await read(call)) };
}

/** The named object in the served version, as fresh as the request asks. */
export async function read(call: ClientCall): Promise<CachedEntry> {
  await awaitFreshness(call, resourceVersionIn(call.request.query));
  return find(call);
}

/** The named object in the served version, as the cache has it now. */
export function find(call: ClientCall): Promise<CachedEntry> {
  const entry = collectionFor(call).get(pathOf(call));
  if (!entry) throw notFound(subjectOf(call.kind), call.name);
  return serveOne(call.kind, entry);
}

/** Without a version, the cache must have all that etcd has. With one, it must be no older. */
export function awaitFreshness({ storage, request }: ClientCall, resourceVersion: number | undefined): Promise<void> {
  request.enter('storage');
  return resourceVersion === undefined ? storage.catchUp() : storage.reach(resourceVersion);
}
