// Go clients decode protobuf several times faster than JSON. The cache holds only JSON, so that no object is kept
// twice, and an answer becomes protobuf on its way out. This file does so for the long ones: lists and watches.
import { stringifyJson } from '@coracle/api';
import { encodeProtobuf, PROTOBUF_TYPE, type WireType, watchFrameHead } from '@coracle/schema';
import type { ApiRequest } from '../request/request.ts';
import type { CachedEntry } from '../storage/cache/entry.ts';
import type { EventFormat } from './event-format.ts';
import type { ListFormat } from './list-format.ts';
import { type Presentation, presentOne, type Wire } from './presentation.ts';
import { pauseAt, slicesOf } from './slices.ts';

/** The frames of about this many bytes, and at most twice as many, are kept for the watchers that come next. */
const SHARED_BYTES = 2 * 1024 * 1024;
const FRAME_OVERHEAD_BYTES = 256;
const SHORT_LIST_BYTES = 128 * 1024;
/** Enough for a page of 500 pods, which is how Go's informers list. */
const KEPT_LIST_BYTES = 2 * 1024 * 1024;
const NOTHING = Buffer.alloc(0);

/** A shorter list is made as JSON in one chunk, and converted like any other reply. */
export function isLong(entries: readonly CachedEntry[]): boolean {
  let bytes = 0;
  for (const entry of entries) {
    bytes += entry.bytes.length;
    if (bytes > SHORT_LIST_BYTES) return true;
  }
  return false;
}

/**
 * A list begins with its length. To learn it without holding the whole answer, all but the first items are
 * encoded twice: here to be measured, and later to be sent. A whole object remembers its length for the next list.
 */
export async function protobufList(
  request: ApiRequest,
  presentation: Presentation,
  { list, isWhole }: Wire,
  entries: readonly CachedEntry[],
  metadata: object,
): Promise<ListFormat> {
  const encode = (entry: CachedEntry) => list.listItem(presentOne(presentation, entry));
  const kept = new Map<CachedEntry, Buffer>();
  let bytes = 0;
  const measure = (entry: CachedEntry) => {
    if (bytes > KEPT_LIST_BYTES) return list.listItemLength(presentOne(presentation, entry));
    const item = encode(entry);
    kept.set(entry, item);
    return item.length;
  };
  for (const slice of slicesOf(entries, (entry) => entry)) {
    for (const entry of slice) {
      if (isWhole) entry.protobufLength ||= measure(entry);
      bytes += isWhole ? entry.protobufLength : measure(entry);
    }
    await pauseAt(slice.at(-1), request);
    if (request.response.destroyed) break;
  }
  return {
    contentType: PROTOBUF_TYPE,
    head: list.listHead(Buffer.from(JSON.stringify(metadata)), bytes),
    item: (entry) => [kept.get(entry) ?? encode(entry)],
    separator: NOTHING,
    end: NOTHING,
  };
}

interface Frame {
  readonly type: string;
  readonly bytes: Buffer;
}

/** The frames that were made last, so that a change is encoded once for all its watchers. */
class RecentFrames {
  #newer = new WeakMap<CachedEntry, Frame>();
  #older = new WeakMap<CachedEntry, Frame>();
  #bytes = 0;

  get(type: string, entry: CachedEntry, presentation: Presentation): Buffer {
    const known = this.#newer.get(entry) ?? this.#older.get(entry);
    if (known?.type === type) return known.bytes;
    const bytes = frameOf(type, presentOne(presentation, entry));
    this.#bytes += bytes.length + FRAME_OVERHEAD_BYTES;
    if (this.#bytes > SHARED_BYTES) [this.#older, this.#newer, this.#bytes] = [this.#newer, new WeakMap(), 0];
    this.#newer.set(entry, { type, bytes });
    return bytes;
  }
}

/** All whole objects share one, and each version of PartialObjectMetadata has another. */
const framesByForm = new Map<WireType | 'whole', RecentFrames>();

export function protobufEvents(presentation: Presentation, { list, isWhole }: Wire): EventFormat {
  const form = isWhole ? 'whole' : list;
  const frames = framesByForm.get(form) ?? new RecentFrames();
  framesByForm.set(form, frames);
  return {
    contentType: `${PROTOBUF_TYPE};stream=watch`,
    change: (type, entry) => [frames.get(type, entry, presentation)],
    bookmark: (metadata) => [frameOf('BOOKMARK', presentation.bookmark(metadata))],
    error: (status) => [frameOf('ERROR', Buffer.from(stringifyJson(status)))],
  };
}

function frameOf(type: string, json: Buffer): Buffer {
  const object = encodeProtobuf(json);
  if (!object) throw new Error(`the object of a ${type} event has no protobuf form`);
  const head = watchFrameHead(type, object.length);
  // Not from the shared pool: each frame that is kept would pin a whole slab.
  const frame = Buffer.allocUnsafeSlow(head.length + object.length);
  object.copy(frame, head.copy(frame));
  return frame;
}
