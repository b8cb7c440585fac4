import { setImmediate as nextTurn } from 'node:timers/promises';
import { childAbort, onAbort, pause, untilAborted } from '@coracle/client';

/** Node.js fires a longer timer at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

/** Lets a loop sleep until it is notified. A notification while the loop is at work ends its next sleep at once. */
export class Wakeup {
  #isNotified = false;
  #wake: (() => void) | undefined;

  /** Whether the loop waits, and nothing has called for it. */
  get isAsleep(): boolean {
    return this.#wake !== undefined && !this.#isNotified;
  }

  notify = (): void => {
    this.#isNotified = true;
    this.#wake?.();
  };

  async wait(signal: AbortSignal, longest = Number.POSITIVE_INFINITY): Promise<void> {
    if (!this.#isNotified && !signal.aborted) {
      const timer = Number.isFinite(longest) ? setTimeout(this.notify, Math.min(longest, MAX_TIMER_MS)) : undefined;
      const ignoreAbort = onAbort(signal, this.notify);
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
      this.#wake = undefined;
      ignoreAbort();
      clearTimeout(timer);
    }
    this.#isNotified = false;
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
  await Promise.race([work, pause(Math.min(milliseconds, MAX_TIMER_MS), waiting.signal)]).finally(() =>
    waiting.abort(),
  );
}

const STARTS_PER_TURN = 16;
const waitingToStart = new Set<() => void>();

/** Spreads a flood of new pods over turns of the event loop, so that heartbeats get through in between. */
export function turnToStart(): Promise<void> {
  if (waitingToStart.size === 0) setImmediate(startSome);
  return new Promise((resolve) => waitingToStart.add(resolve));
}

function startSome(): void {
  let left = STARTS_PER_TURN;
  for (const start of waitingToStart) {
    if (left-- === 0) return void setImmediate(startSome);
    waitingToStart.delete(start);
    start();
  }
}

const MAX_TURN_MS = 10;
let turn: { began: number; ended: Promise<void> } | undefined;

/** Call it before each small piece of a long job. Once such jobs have had 10 ms, the rest of the agent gets a turn. */
export async function yieldIfBusy(): Promise<void> {
  while (turn && performance.now() - turn.began > MAX_TURN_MS) await turn.ended;
  turn ??= {
    began: performance.now(),
    ended: nextTurn().then(() => {
      turn = undefined;
    }),
  };
}
