/** A map that forgets the entry that was added first once it holds too many. */
export class BoundedMap<K, V> extends Map<K, V> {
  readonly #maxSize: number;
  readonly #onForget: ((key: K) => void) | undefined;

  constructor(maxSize: number, onForget?: (key: K) => void) {
    super();
    this.#maxSize = maxSize;
    this.#onForget = onForget;
  }

  override set(key: K, value: V): this {
    super.set(key, value);
    if (this.size <= this.#maxSize) return this;
    const oldest = this.keys().next();
    if (oldest.done) return this;
    this.delete(oldest.value);
    this.#onForget?.(oldest.value);
    return this;
  }
}

const MAX_REMEMBERED = 1000;

/** Remembers what a pure function made of recent short texts. The same few come with nearly every object. */
export function memoize<T>(compute: (text: string) => T, maxTextLength = 40): (text: string) => T {
  const results = new BoundedMap<string, { value: T }>(MAX_REMEMBERED);
  return (text) => {
    if (text.length > maxTextLength) return compute(text);
    const known = results.get(text);
    if (known) return known.value;
    const value = compute(text);
    results.set(text, { value });
    return value;
  };
}
