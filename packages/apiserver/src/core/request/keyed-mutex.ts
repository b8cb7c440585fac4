/** Runs the work for each key one at a time, in the order of arrival. */
export class KeyedMutex {
  readonly #last = new Map<string, Promise<unknown>>();

  isLocked(key: string): boolean {
    return this.#last.has(key);
  }

  withLock<T>(key: string, work: () => Promise<T>): Promise<T> {
    const result = (this.#last.get(key) ?? Promise.resolve()).then(work);
    const leave = () => {
      if (this.#last.get(key) === done) this.#last.delete(key);
    };
    const done = result.then(leave, leave);
    this.#last.set(key, done);
    return result;
  }
}
