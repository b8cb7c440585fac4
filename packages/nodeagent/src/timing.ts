/** Node.js fires a longer timer at once. */
export const longestTimer = 2 ** 31 - 1;

/** Waits for the time to pass or the signal to abort, whichever is first. It never throws. */
export function pause(milliseconds: number, signal: AbortSignal): Promise<void> {
  if (signal.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const finish = () => {
      clearTimeout(timer);
      signal.removeEventListener('abort', finish);
      resolve();
    };
    const timer = setTimeout(finish, Math.min(Math.max(milliseconds, 0), longestTimer));
    signal.addEventListener('abort', finish);
  });
}

/** The delay after the nth failure in a row: `first`, doubled each time, up to `longest`. */
export function backOff(failures: number, first: number, longest: number): number {
  return Math.min(first * 2 ** (failures - 1), longest);
}

/** Lets a loop sleep until something rings. A ring while the loop is at work ends its next sleep at once. */
export class Bell {
  #rung = false;
  #wake: (() => void) | undefined;

  ring = (): void => {
    this.#rung = true;
    this.#wake?.();
  };

  async wait(signal: AbortSignal, atMost = Number.POSITIVE_INFINITY): Promise<void> {
    if (!this.#rung && !signal.aborted) {
      const timer = Number.isFinite(atMost) ? setTimeout(this.ring, Math.min(atMost, longestTimer)) : undefined;
      signal.addEventListener('abort', this.ring);
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
      signal.removeEventListener('abort', this.ring);
      clearTimeout(timer);
    }
    this.#rung = false;
  }
}
