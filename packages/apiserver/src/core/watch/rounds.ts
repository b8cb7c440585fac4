export interface Sleeper {
  wake(): void;
}

/** Fewer watchers than this are never kept waiting. */
const CROWD = 16;
/** About five times what a write to a connection costs. */
const MS_PER_WATCHER = 0.5;
const LONGEST_GAP_MS = 50;

const gapAfter = (watchers: number) => Math.min(watchers * MS_PER_WATCHER, LONGEST_GAP_MS);

/**
 * A write to a connection costs much the same for one event as for twenty. So once a crowd of watchers has been woken,
 * the next round waits a moment, and carries all that has changed meanwhile. A change after a quiet spell never waits.
 */
export class Rounds {
  readonly #due = new Set<Sleeper>();
  #isPlanned = false;

  add(sleeper: Sleeper): void {
    this.#due.add(sleeper);
    if (!this.#isPlanned) queueMicrotask(() => this.#run());
    this.#isPlanned = true;
  }

  #run(): void {
    const { size } = this.#due;
    for (const sleeper of this.#due) sleeper.wake();
    this.#due.clear();
    this.#isPlanned = size >= CROWD;
    // The gap begins once the woken watchers have written.
    if (this.#isPlanned) setImmediate(() => setTimeout(() => this.#run(), gapAfter(size)));
  }
}
