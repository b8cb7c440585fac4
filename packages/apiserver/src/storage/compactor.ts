import { messageOf } from '@coracle/api';
import type { Logger } from 'pino';
import type { Cache } from './cache.ts';
import type { Etcd } from './etcd.ts';

const INTERVAL_MS = 60_000;
/** How many intervals the cache's own history reaches back, at most. */
const HISTORY_INTERVALS = 5;
const RECLAIM_PAUSE_MS = 2000;

/** Keeps the size of etcd, and of the cache's history, in step with the live objects. */
export class Compactor {
  readonly #etcd: Etcd;
  readonly #cache: Cache;
  readonly #log: Logger;
  /** Where the cache was at each of the last intervals, newest first. */
  readonly #marks: { revision: number; resourceVersion: number }[] = [];
  #reclaimedAt = 0;
  #reclaiming: NodeJS.Timeout | undefined;

  constructor(etcd: Etcd, cache: Cache, log: Logger, signal: AbortSignal) {
    this.#etcd = etcd;
    this.#cache = cache;
    this.#log = log;
    const timer = setInterval(() => this.#tick(), INTERVAL_MS).unref();
    signal.addEventListener('abort', () => {
      clearInterval(timer);
      clearTimeout(this.#reclaiming);
    });
  }

  /** etcd refuses puts. It takes them again only after a compaction, a defragmentation and a lifted alarm. */
  etcdIsFull(): void {
    this.#reclaiming ??= setTimeout(async () => {
      // With no write since the last compaction, there is nothing more to gain.
      if (this.#cache.revision > this.#reclaimedAt) await this.#reclaim();
      this.#reclaiming = undefined;
    }, RECLAIM_PAUSE_MS).unref();
  }

  async #reclaim(): Promise<void> {
    this.#log.warn('etcd is full: compacting and defragmenting it');
    try {
      const { revision } = this.#cache;
      await this.#compact(revision, true);
      await this.#etcd.reclaimSpace();
      this.#reclaimedAt = revision;
    } catch (error) {
      this.#log.error({ reason: messageOf(error) }, 'could not reclaim space in every etcd member');
    }
  }

  #tick(): void {
    const [previous] = this.#marks;
    this.#marks.unshift({ revision: this.#cache.revision, resourceVersion: this.#cache.resourceVersion });
    const [expired] = this.#marks.splice(HISTORY_INTERVALS);
    if (expired) for (const { history } of this.#cache.collections()) history.forgetThrough(expired.resourceVersion);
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
