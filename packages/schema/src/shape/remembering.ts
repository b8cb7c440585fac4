const maxRemembered = 1000;

/** Remembers what a pure function made of recent short texts. The same few come with nearly every object. */
export function remembering<T>(compute: (text: string) => T, longestRemembered = 40): (text: string) => T {
  const results = new Map<string, T>();
  return (text) => {
    if (text.length > longestRemembered) return compute(text);
    const known = results.get(text);
    if (known !== undefined) return known;
    const result = compute(text);
    if (results.size >= maxRemembered) results.clear();
    results.set(text, result);
    return result;
  };
}
