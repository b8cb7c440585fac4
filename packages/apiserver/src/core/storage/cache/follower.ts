// A change enters the cache only when etcd reports it, even one that this server wrote. So every API server sees the
// same changes in the same order, and a client can leave one server and resume its watch on another.
// Upstream fills each kind's cache with a reflector of its own, in k8s.io/apiserver/pkg/storage/cacher.
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '@coracle/api';
import type { IEvent, IKeyValue, IWatchResponse } from 'etcd3/lib/rpc.js';
import type { Logger } from 'pino';
import { claimFormat } from '../etcd/data-format.ts';
import type { Etcd, WatchStream } from '../etcd/etcd.ts';
import { pagesOf } from '../etcd/pages.ts';
import { FORMAT_KEY, PREFIX, UnreadableData } from '../format/format.ts';
import type { Cache, KeyValue } from './cache.ts';

const RETRY_MS = 25;
const COMPLAINT_INTERVAL_MS = 5000;
/** As both ends of a range, this means every key. */
const ALL_KEYS = Buffer.from([0]);
const FROM_NOW = 0;

export interface FollowerOptions {
  readonly etcd: Etcd;
  readonly cache: Cache;
  readonly log: Logger;
  readonly signal: AbortSignal;
  readonly restore: string | undefined;
  /** Called when the cache has moved on. */
  onProgress(): void;
  /** Called when etcd has accepted a watch, and so after each of its restarts. */
  onConnect(): void;
}

/** Keeps the cache level with etcd: one load, then one watch. It watches every key, so no revision is ever skipped. */
export class Follower {
  readonly #options: FollowerOptions;
  #stream: WatchStream | undefined;
  #isStale = true;
  #isJustLoaded = false;
  /** Given up once it is on record: two servers with different ones would otherwise overwrite each other for ever. */
  #restore: string | undefined;
  #complainedAt = Date.now();

  constructor(options: FollowerOptions) {
    this.#options = options;
    this.#restore = options.restore;
    options.etcd.onSwitch = () => this.reconnect();
    options.signal.addEventListener('abort', () => this.reconnect());
  }

  /** Waits for etcd as long as it takes. */
  async load(): Promise<void> {
    while (this.#isStale) {
      this.#options.signal.throwIfAborted();
      await this.#attempt(() => this.#loadOnce());
    }
  }

  /** Settles when the server stops. Rejects if etcd comes to hold data that this program cannot read. */
  async run(): Promise<void> {
    while (!this.#options.signal.aborted) await this.#attempt(() => (this.#isStale ? this.#loadOnce() : this.#watch()));
  }

  reconnect(): void {
    this.#stream?.cancel();
    this.#stream = undefined;
  }

  reload(reason: string): void {
    this.#options.log.warn({ reason }, 'reloading the cache; its watches will end with 410');
    this.#isStale = true;
    this.reconnect();
  }

  async #attempt(step: () => Promise<void>): Promise<void> {
    try {
      await step();
    } catch (error) {
      if (error instanceof UnreadableData) throw error;
      if (Date.now() - this.#complainedAt > COMPLAINT_INTERVAL_MS) {
        this.#complainedAt = Date.now();
        this.#options.log.warn({ reason: messageOf(error) }, 'waiting for etcd');
      }
      await sleep(RETRY_MS);
    }
  }

  async #loadOnce(): Promise<void> {
    const { etcd, cache, onProgress } = this.#options;
    const { base, revision } = await claimFormat(etcd, this.#restore);
    this.#restore = undefined;
    await cache.load(base, revision, pagesAt(etcd, revision));
    this.#isStale = false;
    this.#isJustLoaded = true;
    onProgress();
  }

  async #watch(): Promise<void> {
    const { etcd, cache } = this.#options;
    const { stream, abandon } = etcd.watch();
    this.#stream = stream;
    // A watch that starts just after a compacted revision can miss a delete, so one resumes at the last revision seen.
    // But etcd serves the past only every 100 ms, and after a load there is usually none to serve.
    const start_revision = this.#isJustLoaded ? FROM_NOW : cache.revision;
    this.#isJustLoaded = false;
    stream.write({ create_request: { key: ALL_KEYS, range_end: ALL_KEYS, start_revision } });
    // Cancelling makes the stream fail once more, after the loop has stopped listening.
    stream.on('error', () => {});
    try {
      for await (const response of stream) {
        if (this.#stream !== stream) return;
        const startsNow = response.created && start_revision === FROM_NOW;
        // Something was written since the load, so the next watch resumes.
        if (startsNow && Number(response.header.revision) !== cache.revision) return;
        this.#receive(response);
      }
      throw new Error('etcd ended the watch');
    } catch (error) {
      if (this.#stream !== stream) return;
      abandon();
      throw error;
    } finally {
      this.reconnect();
    }
  }

  #receive({ created, events, canceled, cancel_reason, compact_revision }: IWatchResponse): void {
    const { cache, onProgress, onConnect } = this.#options;
    if (created) onConnect();
    let fault = compact_revision === '0' ? undefined : `etcd was compacted to revision ${compact_revision}`;
    if (canceled && !fault) throw new Error(`etcd cancelled the watch: ${cancel_reason}`);
    for (const [revision, changes] of groupByRevision(events)) {
      if (revision <= cache.revision) continue;
      if (revision > cache.revision + 1) fault = `revision ${revision} came after ${cache.revision}`;
      if (changes.some(({ key }) => key === FORMAT_KEY)) fault = `${FORMAT_KEY} changed`;
      if (fault) break;
      cache.apply(revision, changes);
    }
    onProgress();
    if (fault) this.reload(fault);
  }
}

async function* pagesAt(etcd: Etcd, revision: number): AsyncIterable<KeyValue[]> {
  const everything = { start: Buffer.from(PREFIX), end: Buffer.from(`${PREFIX.slice(0, -1)}0`) };
  for await (const kvs of pagesOf((request) => etcd.scan(request), everything, revision))
    yield kvs.map((kv) => toKeyValue(kv, true));
}

function groupByRevision(events: readonly IEvent[]): Map<number, KeyValue[]> {
  const groups = new Map<number, KeyValue[]>();
  for (const { type, kv } of events) {
    const change = toKeyValue(kv, type === 'Put');
    if (!groups.get(change.revision)?.push(change)) groups.set(change.revision, [change]);
  }
  return groups;
}

function toKeyValue({ key, value, mod_revision }: IKeyValue, exists: boolean): KeyValue {
  return { key: key.toString(), value: exists ? value : undefined, revision: Number(mod_revision) };
}
