import { messageOf } from '@coracle/api';
import type { Logger } from 'pino';
import type { Cache } from './cache/cache.ts';
import type { Etcd } from './etcd/etcd.ts';

const INTERVAL_MS = 60_000;
/** How many intervals the cache's own history reaches back, at most. */
const HISTORY_INTERVALS = 5;
const RECLAIM_PAUSE_MS = 2000;
/** A defragmentation stops etcd while it copies the database, so a few renewed Leases are not worth one. */
const WORTH_RECLAIMING_BYTES = 256 * 1024;

/** Keeps the size of etcd, and of the cache's history, in step with the live objects. */
export class Compactor {
  readonly #etcd: Etcd;
  readonly #cache: Cache;
  readonly #log: Logger;
  /** Where the cache was at each of the last intervals, newest first. */
  readonly #marks: { revision: number; resourceVersion: number }[] = [];
  /** What has been overwritten since the last defragmentation. Infinite if that is unknown, or anything was deleted. */
  #garbageBytes = Number.POSITIVE_INFINITY;
  #reclaiming: NodeJS.Timeout | undefined;

  constructor(etcd: Etcd, cache: Cache, log: Logger, signal: AbortSignal) {
    this.#etcd = etcd;
    this.#cache = cache;
    this.#log = log;
    cache.subscribe({
      changed: ({ type, previous }) => {
        this.#garbageBytes += type === 'DELETED' ? Number.POSITIVE_INFINITY : (previous?.bytes.length ?? 0);
      },
    });
    const timer = setInterval(() => this.#tick(), INTERVAL_MS).unref();
    signal.addEventListener('abort', () => {
      clearInterval(timer);
      clearTimeout(this.#reclaiming);
    });
  }

  /** etcd refuses puts. It takes them again only after a compaction, a defragmentation and a lifted alarm. */
  etcdIsFull(): void {
    this.#reclaiming ??= setTimeout(async () => {
      if (this.#garbageBytes >= WORTH_RECLAIMING_BYTES) await this.#reclaim();
      await this.liftAlarm();
      this.#reclaiming = undefined;
    }, RECLAIM_PAUSE_MS).unref();
  }

  /** The alarm outlasts its cause: it is still there after a restart with a larger quota, and in a snapshot. */
  async liftAlarm(): Promise<void> {
    await this.#etcd
      .liftSpaceAlarm()
      .catch((error) => this.#log.warn({ reason: messageOf(error) }, "could not check etcd's alarms"));
  }

  async #reclaim(): Promise<void> {
    this.#log.warn('etcd is full: compacting and defragmenting it');
    this.#garbageBytes = 0;
    try {
      await this.#compact(this.#cache.revision, true);
      await this.#etcd.defragment();
    } catch (error) {
      this.#garbageBytes = Number.POSITIVE_INFINITY;
      this.#log.error({ reason: messageOf(error) }, 'could not reclaim space in every etcd member');
    }
  }

  #tick(): void {
    const [previous] = this.#marks;
    this.#marks.unshift({ revision: this.#cache.revision, resourceVersion: this.#cache.resourceVersion });
    const [expired] = this.#marks.splice(HISTORY_INTERVALS);
    if (expired) for (const collection of this.#cache.collections()) collection.expireThrough(expired.resourceVersion);
    // One interval stays in etcd, so that another server's watch can resume without a reload.
    if (!previous || this.#reclaiming) return;
    this.#compact(previous.revision, false).catch((error) =>
      this.#log.warn({ reason: messageOf(error) }, 'could not compact etcd'),
    );
  }

  async #compact(revision: number, physical: boolean): Promise<void> {
    try {
      await this.#etcd.compact(revision, { physical });
    } catch (error) {
      const wasDoneByAnotherServer = messageOf(error).includes('has been compacted');
      if (!wasDoneByAnotherServer) throw error;
    }
  }
}
