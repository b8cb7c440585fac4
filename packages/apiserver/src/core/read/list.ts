import { ApiError, badRequest, type FieldError, fieldError, isExpired } from '@coracle/api';
import { BodyStream } from '../request/body-stream.ts';
import type { ClientCall } from '../request/call.ts';
import { integerIn, refuseOptions, resourceVersionIn } from '../request/options.ts';
import type { ApiRequest, Reply } from '../request/request.ts';
import type { CachedEntry } from '../storage/cache/entry.ts';
import { beginAnswer } from './encoding.ts';
import { awaitFreshness } from './get.ts';
import { jsonList } from './list-format.ts';
import { negotiate, type Presentation } from './presentation.ts';
import { isLong, protobufList } from './protobuf.ts';
import { type Cursor, candidatesFor, select } from './select.ts';
import { Selection } from './selection.ts';
import { pauseAt, SLICE_MS } from './slices.ts';

/** A list that takes longer waits for its client, which must not keep others from their seats. */
const SEATED_MS = 2000;

/** Every page of a list shows the collection as it was at the first. */
export async function list(call: ClientCall): Promise<Reply | undefined> {
  const { kind, request, storage } = call;
  const presentation = negotiate(kind, request);
  const selection = new Selection(kind, request.attributes);
  const { cursor, notOlderThan, limit } = listOptionsOf(request.query);
  await awaitFreshness(call, cursor?.resourceVersion ?? notOlderThan);
  const candidates = await candidatesFor(call, selection);
  const resourceVersion = cursor?.resourceVersion ?? storage.resourceVersion;
  const found = explainExpiry(() => candidates(cursor), cursor, storage.resourceVersion);
  const { entries, remaining } = await select(call, selection, found, limit);
  return sendList(request, presentation, entries, {
    resourceVersion: String(resourceVersion),
    continue: remaining > 0 ? encodeCursor({ resourceVersion, after: entries.at(-1)?.path }) : undefined,
    remainingItemCount: remaining > 0 && selection.isEverything ? remaining : undefined,
  });
}

/** A short list is returned as a reply, and a long one streamed. */
export async function sendList(
  request: ApiRequest,
  presentation: Presentation,
  entries: readonly CachedEntry[],
  metadata: object,
): Promise<Reply | undefined> {
  request.enter('response');
  const wire = presentation.wire && isLong(entries) ? presentation.wire : undefined;
  const format = wire
    ? await protobufList(request, presentation, wire, entries, metadata)
    : jsonList(presentation, metadata);
  const stream = new BodyStream(request.response, () =>
    beginAnswer(request, { status: 200, contentType: format.contentType }),
  );
  stream.add(format.head);
  const seatedUntil = Date.now() + SEATED_MS;
  let sliceEnd = performance.now() + SLICE_MS;
  for (const [index, entry] of entries.entries()) {
    if (index > 0) stream.add(format.separator);
    stream.add(...format.item(entry));
    // A table makes little of a large object, so the stream alone would not pause often enough.
    if (!stream.isFull && performance.now() < sliceEnd) continue;
    const timer = setTimeout(() => request.freeSeat(), Math.max(seatedUntil - Date.now(), 0));
    await (stream.isFull ? stream.flush() : pauseAt(entry, request));
    clearTimeout(timer);
    sliceEnd = performance.now() + SLICE_MS;
    if (stream.isClosed) return undefined;
  }
  if (stream.hasBegun || wire) return void stream.end(format.end);
  stream.add(format.end);
  return { body: stream.take() };
}

function listOptionsOf(query: URLSearchParams): { cursor?: Cursor; notOlderThan?: number; limit?: number } {
  refuseOptions('ListOptions', checkListOptions(query));
  const resourceVersion = resourceVersionIn(query);
  const match = query.get('resourceVersionMatch');
  const token = query.get('continue');
  const limit = Math.max(integerIn(query, 'limit') ?? 0, 0) || undefined;
  if (token && resourceVersion) throw badRequest('specifying resource version is not allowed when using continue');
  if (token) return { cursor: decodeCursor(token), limit };
  if (resourceVersion && (match === 'Exact' || (limit && !match))) return { cursor: { resourceVersion }, limit };
  // As in Kubernetes, a list that may be stale comes whole. An informer's first list then cannot expire.
  return { notOlderThan: resourceVersion, limit: resourceVersion === 0 ? undefined : limit };
}

function checkListOptions(query: URLSearchParams): FieldError[] {
  const field = 'resourceVersionMatch';
  const match = query.get(field);
  const forbid = (why: string) => [fieldError.forbidden(field, `${field} ${why}`)];
  if (query.has('sendInitialEvents')) {
    return [fieldError.forbidden('sendInitialEvents', 'sendInitialEvents is forbidden for list')];
  }
  if (!match) return [];
  if (!query.get('resourceVersion')) return forbid('is forbidden unless resourceVersion is provided');
  if (query.get('continue')) return forbid('is forbidden when continue is provided');
  if (match === 'Exact' && query.get('resourceVersion') === '0')
    return forbid('"exact" is forbidden for resourceVersion "0"');
  const supported = ['Exact', 'NotOlderThan', ''];
  return supported.includes(match) ? [] : [fieldError.notSupported(field, match, supported)];
}

function encodeCursor({ resourceVersion, after }: Cursor): string {
  return Buffer.from(`1:${resourceVersion}:${after}`).toString('base64url');
}

function decodeCursor(token: string): Cursor {
  const [, resourceVersion, after] = /^1:(\d{1,16}):(.+)$/s.exec(Buffer.from(token, 'base64url').toString()) ?? [];
  if (!after) throw badRequest('invalid continue token: it is not one that this API gave out');
  return { resourceVersion: Number(resourceVersion), after };
}

/** Its status carries a token with which a client that can bear an inconsistent list may go on. */
class ExpiredCursor extends ApiError {
  readonly #token: string;

  constructor(token: string) {
    const advice = 'Start a new list, or use the token in this answer to get the rest as it is now.';
    super(410, 'Expired', `The provided continue parameter is too old to display a consistent list result. ${advice}`);
    this.#token = token;
  }

  override get status() {
    return { ...super.status, metadata: { continue: this.#token } };
  }
}

function explainExpiry<T>(read: () => T, cursor: Cursor | undefined, resourceVersion: number): T {
  try {
    return read();
  } catch (error) {
    if (!isExpired(error) || !cursor?.after) throw error;
    throw new ExpiredCursor(encodeCursor({ resourceVersion, after: cursor.after }));
  }
}
