// A write reaches etcd as a compare-and-swap: store this value, but only if the key is still at the revision that was
// read. Optimistic concurrency rests on that (write/concurrency.ts). Most of a write's cost is the transaction around
// it, so writes that arrive together share one.
// Upstream sends one transaction for each write, in k8s.io/apiserver/pkg/storage/etcd3/store.go.
import { takeBatch, transactionOf, type Write } from './batch.ts';
import type { Cache } from './cache/cache.ts';
import type { Etcd } from './etcd/etcd.ts';
import { EtcdError } from './etcd/etcd-member.ts';

export interface Outcome {
  /** False if a compare failed. */
  readonly isCommitted: boolean;
  /** etcd's revision after the batch. */
  readonly revision: number;
  /** The slot of the write's first operation. */
  readonly slot: number;
}

interface Pending extends Write {
  resolve(outcome: Outcome): void;
  reject(error: unknown): void;
}

/** One batch is encoded while the other is with etcd. More would only make them smaller. */
const MAX_IN_FLIGHT = 2;

/** Sends concurrent writes in shared transactions. A write is never held back to fill one, and never applied twice. */
export class Writer {
  readonly #etcd: Etcd;
  readonly #cache: Pick<Cache, 'revision'>;
  readonly #onFull: () => void;
  #queue: Pending[] = [];
  #inFlight = 0;
  #isScheduled = false;

  constructor(etcd: Etcd, cache: Pick<Cache, 'revision'>, onFull: () => void) {
    this.#etcd = etcd;
    this.#cache = cache;
    this.#onFull = onFull;
  }

  write({ operations, origin, isEssential }: Write): Promise<Outcome> {
    return new Promise((resolve, reject) => {
      this.#queue.push({ operations, origin, isEssential, resolve, reject });
      if (this.#isScheduled) return;
      this.#isScheduled = true;
      // Runs once the requests that have already arrived have joined the queue.
      setImmediate(() => {
        this.#isScheduled = false;
        this.#flush();
      });
    });
  }

  #flush(): void {
    while (this.#inFlight < MAX_IN_FLIGHT && this.#queue.length > 0) {
      const batch = takeBatch(this.#queue);
      this.#inFlight++;
      this.#send(batch)
        .catch((error) => this.#fail(batch, error))
        .finally(() => {
          this.#inFlight--;
          this.#flush();
        });
    }
  }

  async #send(batch: Pending[]): Promise<void> {
    for (const [write, outcome] of await this.#transact(batch)) write.resolve(outcome);
  }

  async #transact(batch: Pending[], isCounted = true): Promise<[Pending, Outcome][]> {
    const { header, responses } = await this.#etcd.transact(transactionOf(batch, this.#cache.revision, isCounted));
    const revision = Number(header.revision);
    let next = 0;
    return batch.map((write, index) => {
      const slot = next;
      next += write.operations.length;
      return [write, { isCommitted: responses[index]?.response_txn.succeeded === true, revision, slot }];
    });
  }

  async #fail(batch: Pending[], error: unknown): Promise<void> {
    const outcome = error instanceof EtcdError ? error.outcome : undefined;
    const essential = outcome === 'full' ? batch.filter((write) => write.isEssential || isDelete(write)) : [];
    for (const write of batch) if (!essential.includes(write)) write.reject(error);
    if (outcome === 'unanswered') this.#dropOverdue();
    if (essential.length > 0) await this.#sendWhileFull(essential);
    if (outcome === 'full') this.#onFull();
  }

  /** etcd stores the batch that crosses its quota and reports a failure, so a write may now lose to itself. */
  async #sendWhileFull(batch: Pending[]): Promise<void> {
    try {
      for (const [write, outcome] of await this.#transact(batch, false)) {
        if (outcome.isCommitted) write.resolve(outcome);
        else write.reject(new EtcdError('unanswered', 'it ran out of space during the write'));
      }
    } catch (error) {
      for (const write of batch) write.reject(error);
    }
  }

  /** Without this, a silent etcd would cost each queued batch a deadline of its own. */
  #dropOverdue(): void {
    const overdue = ({ origin }: Pending) => Date.now() - origin.time > this.#etcd.deadlineMs / 2;
    const error = new EtcdError('unreachable', 'earlier writes got no answer');
    for (const write of this.#queue.filter(overdue)) write.reject(error);
    this.#queue = this.#queue.filter((write) => !overdue(write));
  }
}

function isDelete({ operations }: Write): boolean {
  return operations.every(({ payload }) => !payload);
}
