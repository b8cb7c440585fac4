/** No report waits longer than this. */
const LONGEST_WAIT_MS = 500;

/**
 * While the runtime starts pods it needs the whole processor, and a request that goes alone costs several times what it
 * does in a batch. So meanwhile, news of pods that are on their way up waits, and then leaves together.
 */
export class StartRush {
  #starts = 0;
  #next: { lull: Promise<void>; begin(): void } | undefined;

  /** Counts as a rush until it has settled. */
  async during<T>(start: Promise<T>): Promise<T> {
    this.#starts++;
    try {
      return await start;
    } finally {
      if (--this.#starts === 0) this.#next?.begin();
    }
  }

  /** What a report is to wait for. Nothing, if it can go at once. */
  lull(): Promise<void> | undefined {
    if (this.#starts === 0) return undefined;
    if (!this.#next) {
      let begin = () => {};
      const lull = new Promise<void>((resolve) => {
        const timer = setTimeout(() => begin(), LONGEST_WAIT_MS);
        begin = () => {
          clearTimeout(timer);
          this.#next = undefined;
          resolve();
        };
      });
      this.#next = { lull, begin };
    }
    return this.#next.lull;
  }
}
