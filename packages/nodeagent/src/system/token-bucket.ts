/** Says yes `burst` times at once, and `perSecond` times a second in the long run. */
export function tokenBucket(perSecond: number, burst: number): () => boolean {
  let [left, countedAt] = [burst, performance.now()];
  return () => {
    const now = performance.now();
    left = Math.min(burst, left + ((now - countedAt) / 1000) * perSecond);
    countedAt = now;
    if (left < 1) return false;
    left--;
    return true;
  };
}
