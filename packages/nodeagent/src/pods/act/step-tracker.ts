import { messageOf } from '@coracle/api';
import { ContainerError } from '../../model/pod.ts';
import type { Step } from '../decide/plan.ts';
import type { Failure, PodView } from '../decide/view.ts';

/** A registry is spared. Other causes are local, and cheap to try again. */
function retryDelay(reason: string, count: number): number {
  const [first, longest] = reason === 'ErrImagePull' ? [10_000, 300_000] : [250, 15_000];
  return Math.min(first * 2 ** (count - 1), longest);
}

/** Which of a pod's steps are under way, and which have failed. Steps run side by side, so a slow one blocks nothing. */
export class StepTracker {
  readonly failures = new Map<string, Failure>();
  readonly #underWay = new Map<string, Step>();
  /** Of the steps under way, those that began before what may have mended their failure. */
  readonly #overtaken = new Set<string>();
  readonly #onEnd: () => void;
  #ended: { step: Step; error?: unknown }[] = [];

  constructor(onEnd: () => void) {
    this.#onEnd = onEnd;
  }

  get view(): Pick<PodView, 'busy' | 'failures' | 'starting'> {
    const start = [...this.#underWay.values()].find((step) => step.action === 'start');
    const starting = start && { name: start.container.spec.name, attempt: start.run.attempt };
    return { busy: new Set(this.#underWay.keys()), failures: this.failures, starting };
  }

  begin(step: Step, work: Promise<unknown>): void {
    this.#underWay.set(step.key, step);
    const end = (error?: unknown) => {
      this.#ended.push({ step, error });
      this.#onEnd();
    };
    work.then(() => end(), end);
  }

  /**
   * Takes note of the steps that have ended, and returns them. Call it before observing, never after: a step
   * that counted as done while its effect was not yet seen would be taken a second time.
   */
  collect(now: number): { step: Step; error?: unknown }[] {
    const ended = this.#ended;
    this.#ended = [];
    for (const { step, error } of ended) {
      this.#underWay.delete(step.key);
      const isOvertaken = this.#overtaken.delete(step.key);
      const previous = this.failures.get(step.key);
      this.failures.delete(step.key);
      if (error === undefined || (error instanceof Error && error.name === 'AbortError')) continue;
      const reason = error instanceof ContainerError ? error.reason : 'CreateContainerError';
      const count = previous?.reason === reason ? previous.count + 1 : 1;
      this.failures.set(step.key, {
        reason,
        message: messageOf(error),
        count,
        at: now,
        retryAt: isOvertaken ? 0 : now + retryDelay(reason, count),
      });
    }
    return ended;
  }

  /** The cause of these steps' failures may be gone. They need not wait, even if they are only about to fail. */
  retryNow(keys = [...this.failures.keys(), ...this.#underWay.keys()]): void {
    for (const key of keys) {
      const failure = this.failures.get(key);
      if (failure) this.failures.set(key, { ...failure, retryAt: 0 });
      if (this.#underWay.has(key)) this.#overtaken.add(key);
    }
  }

  /** The same for all steps, and their back-offs begin anew. */
  startAfresh(): void {
    this.failures.clear();
    this.retryNow();
  }
}
