// A work queue stands between an informer and a controller. It holds the keys of objects and not their changes, so a
// hundred changes to one object need only one reconcile, and one object that keeps failing does not block the rest.
// Upstream's counterpart is k8s.io/client-go/util/workqueue.
import { messageOf } from '@coracle/api';
import { mayPass, SHORTEST_HURRIED_MS, trackActivity } from '../activity.ts';
import { backoff } from '../waiting.ts';

export interface WorkQueueOptions {
  /** Labels the queue's metrics. */
  name: string;
  signal: AbortSignal;
  /** How many keys may be worked on at once. By default 8. */
  concurrency?: number;
  /** Set if `addAfter` only saves requests, so that whoever waits for the queue to finish may cut it short. */
  isDelayOptional?: boolean;
  /** `causes` are those given to `add` since the key's last turn, oldest first. If it throws, the key is retried. */
  work(key: string, causes: readonly string[]): Promise<void>;
  onError(error: unknown, key: string, failures: number): void;
}

const MAX_CAUSES = 16;
const MAX_TIMER_MS = 2 ** 31 - 1;

/** The queues that are running, for a component's metrics. */
export const runningQueues = new Set<WorkQueue>();

/**
 * Keys that need work. A key is queued once however often it is added, and is never worked on twice at
 * the same time. Failures are retried after 10 ms, doubling up to 30 s.
 */
export class WorkQueue {
  readonly name: string;
  readonly totals = { turns: 0, failures: 0, seconds: 0 };

  readonly #options: WorkQueueOptions;
  /** Every key that needs a turn, with its causes. Those not being worked on are also in `#line`. */
  readonly #wanted = new Map<string, string[]>();
  readonly #line = new Set<string>();
  readonly #working = new Set<string>();
  readonly #failures = new Map<string, { count: number; error: unknown; at: number }>();
  readonly #timers = new Map<string, { due: number; timer: NodeJS.Timeout }>();
  #pumpScheduled = false;

  constructor(options: WorkQueueOptions) {
    this.name = options.name;
    this.#options = options;
    if (!options.signal.aborted) runningQueues.add(this);
    trackActivity(options.signal, {
      unfinished: () => this.#unfinished(),
      hurry: () => this.#hurry(),
      retry: () => {
        for (const key of this.#failures.keys()) this.add(key);
      },
    });
    options.signal.addEventListener('abort', () => {
      runningQueues.delete(this);
      for (const { timer } of this.#timers.values()) clearTimeout(timer);
    });
  }

  get depth(): number {
    return this.#wanted.size;
  }

  add(key: string, cause?: string): void {
    const causes = this.#wanted.get(key) ?? [];
    if (cause) causes[Math.min(causes.length, MAX_CAUSES - 1)] = cause;
    this.#wanted.set(key, causes);
    if (!this.#working.has(key)) this.#line.add(key);
    this.#schedulePump();
  }

  /** A key has one timer, set to the soonest time asked for. */
  addAfter(key: string, delayMs: number, cause?: string): void {
    const due = Date.now() + delayMs;
    const existing = this.#timers.get(key);
    if (this.#options.signal.aborted || (existing && existing.due <= due)) return;
    clearTimeout(existing?.timer);
    const wake = () => {
      this.#timers.delete(key);
      this.add(key, cause);
    };
    this.#timers.set(key, { due, timer: setTimeout(wake, Math.min(Math.max(delayMs, 0), MAX_TIMER_MS)) });
  }

  /** @internal Takes a key out of the line, for an owner that bounds it. */
  withdraw(key: string): void {
    this.#wanted.delete(key);
    this.#line.delete(key);
  }

  #unfinished(): string[] {
    const isOwed = (due: number) => this.#options.isDelayOptional || due <= Date.now();
    const delayed = [...this.#timers].filter(([, { due }]) => isOwed(due)).map(([key]) => key);
    const failing = [...this.#failures].filter(([, { error }]) => mayPass(error));
    return [
      ...[...this.#working, ...this.#line, ...delayed].map((key) => `${this.name} has work for ${JSON.stringify(key)}`),
      ...failing.map(([key, { error }]) => `${this.name} will retry ${JSON.stringify(key)}: ${messageOf(error)}`),
    ];
  }

  #hurry(): void {
    for (const [key, { error, at }] of this.#failures) {
      if (mayPass(error) && !this.#working.has(key) && Date.now() - at > SHORTEST_HURRIED_MS) this.add(key);
    }
    if (!this.#options.isDelayOptional) return;
    for (const [key, { timer }] of this.#timers) {
      if (mayPass(this.#failures.get(key)?.error)) continue;
      clearTimeout(timer);
      this.#timers.delete(key);
      this.add(key);
    }
  }

  /** Waiting one turn of the event loop lets a burst of watch events become one piece of work. */
  #schedulePump(): void {
    if (this.#pumpScheduled) return;
    this.#pumpScheduled = true;
    setImmediate(() => {
      this.#pumpScheduled = false;
      const { signal, concurrency = 8 } = this.#options;
      for (const key of this.#line) {
        if (signal.aborted || this.#working.size >= concurrency) break;
        void this.#turn(key);
      }
    });
  }

  async #turn(key: string): Promise<void> {
    const causes = this.#wanted.get(key) ?? [];
    const began = performance.now();
    this.#line.delete(key);
    this.#wanted.delete(key);
    this.#working.add(key);
    try {
      await this.#options.work(key, causes);
      this.#failures.delete(key);
    } catch (error) {
      const failures = (this.#failures.get(key)?.count ?? 0) + 1;
      this.#failures.set(key, { count: failures, error, at: Date.now() });
      this.totals.failures++;
      this.addAfter(key, backoff(failures, 5, 30_000), causes[0]);
      if (!this.#options.signal.aborted) this.#options.onError(error, key, failures);
    } finally {
      this.totals.turns++;
      this.totals.seconds += (performance.now() - began) / 1000;
      this.#working.delete(key);
      if (this.#wanted.has(key)) this.#line.add(key);
      if (this.#line.size > 0) this.#schedulePump();
    }
  }
}
