import { setTimeout as sleep } from 'node:timers/promises';

/** Long work runs for this long, or for one step if that is longer, before the others get the event loop. */
const SLICE_MS = 10;
/** A new connection takes several turns of the loop, so one turn between two slices would not see it through. */
const REST_SHARE = 0.5;
const LONGEST_REST_MS = 50;
/** A short request that is older than this waits for something else, such as a webhook or its own client. */
const STUCK_MS = 500;

interface ShortRequest {
  readonly receivedAt: number;
}

interface Step {
  /** The lower goes first. */
  readonly arrival: number;
  start(): void;
}

/**
 * Shares the event loop between the steps of long requests and everything else, however many such requests there are.
 * Users take turns. Of one user's requests the oldest goes first, so that few are half done and hold memory.
 */
export class Pacer {
  /** Those that are under way. They get to finish before the next slice, if that takes no more than a rest. */
  readonly shortRequests = new Set<ShortRequest>();
  /** By user, in the order of their turns. */
  readonly #waiting = new Map<string, Step[]>();
  #isRunning = false;

  /** Resolves when the request may do its next step, which ends when it next waits. */
  turn(user: string, arrival: number): Promise<void> {
    return new Promise((start) => {
      const steps = this.#waiting.get(user) ?? [];
      steps.splice(steps.findLastIndex((step) => step.arrival <= arrival) + 1, 0, { arrival, start });
      this.#waiting.set(user, steps);
      if (!this.#isRunning) void this.#run();
    });
  }

  async #run(): Promise<void> {
    this.#isRunning = true;
    await new Promise(setImmediate);
    // What showed a request to be long may have been a long step.
    await this.#letShortRequestsFinish();
    let busyMs = 0;
    for (const [user, steps] of this.#waiting) {
      const step = steps.shift();
      // A map's iterator also visits what is added behind it.
      this.#waiting.delete(user);
      if (steps.length > 0) this.#waiting.set(user, steps);
      const began = performance.now();
      step?.start();
      // A tick comes once no promise has anything left to run.
      await new Promise((resolve) => process.nextTick(resolve));
      busyMs += performance.now() - began;
      if (busyMs < SLICE_MS) continue;
      await sleep(Math.min(busyMs * REST_SHARE, LONGEST_REST_MS));
      await this.#letShortRequestsFinish();
      busyMs = 0;
    }
    this.#isRunning = false;
  }

  async #letShortRequestsFinish(): Promise<void> {
    const began = Date.now();
    const awaited = [...this.shortRequests].filter(({ receivedAt }) => began - receivedAt < STUCK_MS);
    const isAnyLeft = () => awaited.some((request) => this.shortRequests.has(request));
    while (isAnyLeft() && Date.now() - began < LONGEST_REST_MS) await sleep(1);
  }
}
