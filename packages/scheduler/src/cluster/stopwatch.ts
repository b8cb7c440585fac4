/** A decision has used up its time. */
export class OutOfTime extends Error {}

const TICKS_BETWEEN_LOOKS = 64;
/** Most decisions take less, and asking for the processor's time is a system call. */
const NEGLIGIBLE_MS = 2;

/**
 * One decision holds up all others, and its work is the size of the pod's rules times the size of the cluster. So each
 * loop over either ticks. It counts the processor's time, so that a busy machine changes no decision.
 */
export class Stopwatch {
  #limitMs = Number.POSITIVE_INFINITY;
  #start = process.cpuUsage();
  #startedAt = performance.now();
  /** When `#start` was read. Decisions that follow closely share it. */
  #readAt = this.#startedAt;
  #ticks = 0;

  get elapsedMs(): number {
    if (performance.now() - this.#startedAt < NEGLIGIBLE_MS) return 0;
    const { user, system } = process.cpuUsage(this.#start);
    return (user + system) / 1000;
  }

  /** Whether there is still time to look for a better answer than the one in hand. */
  get isEarly(): boolean {
    return this.elapsedMs < this.#limitMs / 2;
  }

  start(limitMs: number): void {
    this.#limitMs = limitMs;
    this.#startedAt = performance.now();
    if (this.#startedAt - this.#readAt < NEGLIGIBLE_MS) return;
    this.#start = process.cpuUsage();
    this.#readAt = this.#startedAt;
  }

  tick(): void {
    if (++this.#ticks % TICKS_BETWEEN_LOOKS === 0 && this.elapsedMs >= this.#limitMs) throw new OutOfTime();
  }
}
