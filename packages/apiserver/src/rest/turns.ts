/**
 * Lines up this server's writers of one key. Correctness rests on etcd's compares alone: this only saves n
 * contenders from making n² attempts.
 */
export class Turns {
  readonly #last = new Map<string, Promise<unknown>>();

  isContended(key: string): boolean {
    return this.#last.has(key);
  }

  take<T>(key: string, work: () => Promise<T>): Promise<T> {
    const result = (this.#last.get(key) ?? Promise.resolve()).then(work);
    const leave = () => {
      if (this.#last.get(key) === done) this.#last.delete(key);
    };
    const done = result.then(leave, leave);
    this.#last.set(key, done);
    return result;
  }
}
