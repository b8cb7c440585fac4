import { childAbort, pause, untilAborted } from '@coracle/client';

/** Node.js fires a longer timer at once. */
export const longestTimer = 2 ** 31 - 1;

/** Lets a loop sleep until something rings. A ring while the loop is at work ends its next sleep at once. */
export class Bell {
  #rung = false;
  #wake: (() => void) | undefined;

  ring = (): void => {
    this.#rung = true;
    this.#wake?.();
  };

  async wait(signal: AbortSignal, longest = Number.POSITIVE_INFINITY): Promise<void> {
    if (!this.#rung && !signal.aborted) {
      const timer = Number.isFinite(longest) ? setTimeout(this.ring, Math.min(longest, longestTimer)) : undefined;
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

/** Waits for the work to end or the signal to abort. The work itself goes on. */
export async function untilEither(work: Promise<unknown>, signal: AbortSignal): Promise<void> {
  const waiting = childAbort(signal);
  await Promise.race([work, untilAborted(waiting.signal)]).finally(() => waiting.abort());
}

/** Waits for the work to end, but no longer than this. */
export async function atMost(milliseconds: number, work: Promise<unknown>): Promise<void> {
  const waiting = new AbortController();
  await Promise.race([work, pause(Math.min(milliseconds, longestTimer), waiting.signal)]).finally(() =>
    waiting.abort(),
  );
}
