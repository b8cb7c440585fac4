// A watcher turns changes into one client's events: ADDED, MODIFIED and DELETED. They describe the set of objects that
// the client selected, so a pod that is bound to a node is ADDED for that node, although it is not new. Each watcher
// has its own queue, so a slow client holds up nobody else.
// Upstream's counterpart is cacheWatcher in k8s.io/apiserver/pkg/storage/cacher.
import type { ApiError } from '@coracle/api';
import type { EventFormat } from '../read/event-format.ts';
import type { Selection } from '../read/selection.ts';
import { pauseAt, SLICE_MS, slicesOf } from '../read/slices.ts';
import { servedAs } from '../read/versions.ts';
import type { BodyStream } from '../request/body-stream.ts';
import type { ClientCall } from '../request/call.ts';
import type { CachedEntry } from '../storage/cache/entry.ts';
import type { CachedChange } from '../storage/cache/history.ts';

/** A watcher that falls further behind is dropped. Its client resumes from the last event that it read. */
const MAX_QUEUED_CHANGES = 50_000;
const MAX_QUEUED_BYTES = 64 * 1024 * 1024;

/** One client's watch. Changes queue as references into the cache, and become bytes as fast as the client reads. */
export class Watcher {
  readonly call: ClientCall;
  readonly #selection: Selection;
  readonly #format: EventFormat;
  readonly #stream: BodyStream;
  #queue: CachedChange[] = [];
  #queuedBytes = 0;
  #wantsBookmark = false;
  #ending: { error?: ApiError | undefined } | undefined;
  #wake: (() => void) | undefined;

  constructor(call: ClientCall, selection: Selection, format: EventFormat, stream: BodyStream) {
    this.call = call;
    this.#selection = selection;
    this.#format = format;
    this.#stream = stream;
    if (this.#stream.isClosed) this.end();
    else call.request.response.once('close', () => this.end());
  }

  push(change: CachedChange): void {
    if (this.#ending) return;
    this.#queuedBytes += change.entry.bytes.length;
    if (this.#queue.push(change) > MAX_QUEUED_CHANGES || this.#queuedBytes > MAX_QUEUED_BYTES) {
      this.call.request.annotations['coracle.dev/dropped'] = 'the client did not keep up with its watch';
      this.call.request.response.destroy();
      this.#queue = [];
      this.end();
    }
  }

  wake(): void {
    this.#wake?.();
  }

  requestBookmark(): void {
    this.#wantsBookmark = true;
    this.#wake?.();
  }

  /** What is queued is still sent. */
  end(error?: ApiError): void {
    this.#ending ??= { error };
    this.#wake?.();
  }

  async sendChanges(changes: readonly CachedChange[]): Promise<void> {
    const { kind, namespace } = this.call;
    let isFirst = true;
    for (let slice of slicesOf(changes, ({ entry }) => entry)) {
      if (!isFirst) await new Promise(setImmediate);
      if (this.#stream.isClosed) return;
      isFirst = false;
      if (namespace) slice = slice.filter(({ entry }) => entry.namespace === namespace);
      if (kind.conversion || kind.afterRead) slice = await this.#convert(slice);
      let sliceEnd = performance.now() + SLICE_MS;
      for (const change of slice) {
        this.#addChange(change);
        if (!this.#stream.isFull && performance.now() < sliceEnd) continue;
        await (this.#stream.isFull ? this.#stream.flush() : pauseAt(change.entry, this.call.request));
        sliceEnd = performance.now() + SLICE_MS;
      }
    }
  }

  addBookmark(metadata: object): void {
    this.#stream.add(...this.#format.bookmark(metadata));
  }

  /** Sends what is queued until the watch ends. */
  async run(): Promise<void> {
    for (;;) {
      await this.#stream.flush();
      if (this.#queue.length === 0 && !this.#wantsBookmark) {
        if (this.#ending) break;
        await new Promise<void>((resolve) => {
          this.#wake = resolve;
        });
        this.#wake = undefined;
      }
      await this.#sendQueued();
    }
    this.finish(this.#ending.error);
  }

  finish(error: ApiError | undefined): void {
    if (error) this.#stream.add(...this.#format.error(error.status));
    this.#stream.end();
  }

  async #sendQueued(): Promise<void> {
    const changes = this.#queue;
    // Read in the same instant as the queue, so that it never runs ahead. An ended watcher's queue has stopped.
    const bookmark = this.#wantsBookmark && !this.#ending ? this.call.storage.resourceVersion : undefined;
    this.#queue = [];
    this.#queuedBytes = 0;
    this.#wantsBookmark = false;
    await this.sendChanges(changes);
    if (bookmark) this.addBookmark({ resourceVersion: String(bookmark) });
  }

  /** An object that starts to match is ADDED. One that stops is DELETED, in its last matching state. */
  #addChange({ type, entry, previous }: CachedChange): void {
    const selection = this.#selection;
    const matched = previous !== undefined && selection.matches(previous);
    if (type !== 'DELETED' && selection.matches(entry)) this.#addEvent(matched ? 'MODIFIED' : 'ADDED', entry);
    else if (matched) this.#addEvent('DELETED', type === 'DELETED' ? entry : previous.at(entry.resourceVersion));
  }

  #addEvent(type: CachedChange['type'], entry: CachedEntry): void {
    this.#stream.add(...this.#format.change(type, entry));
  }

  async #convert(changes: CachedChange[]): Promise<CachedChange[]> {
    const needsPrevious = !this.#selection.isEverything;
    const stored = changes.flatMap(({ entry, previous }) => (previous && needsPrevious ? [entry, previous] : [entry]));
    const converted = await servedAs(this.call.kind, stored);
    const served = new Map(stored.map((entry, index) => [entry, converted[index]]));
    return changes.map((change) => ({
      ...change,
      entry: served.get(change.entry) ?? change.entry,
      previous: (change.previous && served.get(change.previous)) ?? change.previous,
    }));
  }
}
