/** Remembers answers for a while, and at most so many. Those who ask for one key at once share one question. */
export class ExpiringCache<T> {
  readonly #most: number;
  readonly #lifetimeOf: (answer: T) => number;
  readonly #entries = new Map<string, { until: number; answer: Promise<T> }>();

  constructor(most: number, lifetimeOf: (answer: T) => number) {
    this.#most = most;
    this.#lifetimeOf = lifetimeOf;
  }

  /** A failure is not remembered. When the cache is full, what has gone unused for longest makes room. */
  async get(key: string, ask: () => Promise<T>): Promise<T> {
    const known = this.#entries.get(key);
    const entry = known && performance.now() < known.until ? known : { until: Number.POSITIVE_INFINITY, answer: ask() };
    this.#entries.delete(key);
    this.#entries.set(key, entry);
    const [oldest = key] = this.#entries.keys();
    if (this.#entries.size > this.#most) this.#entries.delete(oldest);
    if (entry === known) return entry.answer;
    try {
      const answer = await entry.answer;
      entry.until = performance.now() + this.#lifetimeOf(answer);
      return answer;
    } catch (error) {
      entry.until = 0;
      throw error;
    }
  }
}
