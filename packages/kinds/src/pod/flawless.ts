import type { PodSpec } from '@coracle/api';

/**
 * The API server gives the pods of one template the same frozen spec. Once a check that reads nothing else has found
 * nothing in it, it is not run on that spec again.
 */
export class Flawless {
  readonly #specs = new WeakSet<PodSpec>();

  /** `passes` is called unless the answer is known. */
  check(spec: PodSpec | undefined, passes: () => boolean): boolean {
    if (spec && this.#specs.has(spec)) return true;
    const isFlawless = passes();
    if (isFlawless && spec && Object.isFrozen(spec)) this.#specs.add(spec);
    return isFlawless;
  }
}
