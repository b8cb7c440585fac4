import { setDeadline } from '../etcd/deadline.ts';
import type { Etcd } from '../etcd/etcd.ts';
import { EtcdError } from '../etcd/etcd-member.ts';
import { FORMAT_KEY } from '../format/format.ts';
import type { Cache } from './cache.ts';

interface Waiter {
  readonly revision: number;
  resolve(): void;
}

export interface ProgressOptions {
  readonly etcd: Etcd;
  readonly cache: Cache;
  /** etcd has a revision that the watch does not deliver. */
  onStall(): void;
  /** etcd is at an earlier revision than the cache: its data was replaced. */
  onRegression(): void;
}

/** Lets a request wait until the cache has reached a revision of etcd. */
export class Progress {
  readonly #options: ProgressOptions;
  readonly #waiters = new Set<Waiter>();
  #asking: Promise<unknown> = Promise.resolve();
  #nextQuestion: Promise<number> | undefined;

  constructor(options: ProgressOptions) {
    this.#options = options;
  }

  advanced(): void {
    for (const waiter of this.#waiters) if (waiter.revision <= this.#options.cache.revision) waiter.resolve();
  }

  /** Resolves to false if the cache is still short of the revision at the deadline. */
  reaches(revision: number): boolean | Promise<boolean> {
    if (revision <= this.#options.cache.revision) return true;
    return new Promise((resolve) => {
      const settle = (hasReached: boolean) => {
        this.#waiters.delete(waiter);
        callOff();
        resolve(hasReached);
      };
      const waiter = { revision, resolve: () => settle(true) };
      const callOff = setDeadline(this.#options.etcd.deadlineMs, () => settle(false));
      this.#waiters.add(waiter);
    });
  }

  /** For a revision that etcd is known to have. */
  async awaitRevision(revision: number): Promise<void> {
    if (await this.reaches(revision)) return;
    this.#options.onStall();
    throw new EtcdError('unanswered', `its watch has not delivered revision ${revision}`);
  }

  /** Readers share one question. It is asked after they have arrived, since an earlier answer could be stale. */
  async catchUp(): Promise<void> {
    this.#nextQuestion ??= this.#askNext();
    await this.awaitRevision(await this.#nextQuestion);
  }

  async #askNext(): Promise<number> {
    await this.#asking;
    await new Promise(setImmediate);
    this.#nextQuestion = undefined;
    const answer = this.#ask();
    // A failure belongs to those who asked, not to those who wait for their turn.
    this.#asking = answer.catch(() => {});
    return answer;
  }

  async #ask(): Promise<number> {
    const { etcd, cache, onRegression } = this.#options;
    const seen = cache.revision;
    const revision = Number((await etcd.get(FORMAT_KEY)).header.revision);
    if (revision >= seen) return revision;
    onRegression();
    throw new EtcdError('unreachable', `it went back from revision ${seen} to ${revision}`);
  }
}
