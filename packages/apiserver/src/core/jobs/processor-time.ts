/**
 * Returns a test of whether this long has passed. On a busy machine, time passes in which the process does not run at
 * all, and that does not count.
 */
export function afterRunningFor(milliseconds: number): () => boolean {
  const soonest = performance.now() + milliseconds;
  const start = process.cpuUsage();
  return () => {
    if (performance.now() < soonest) return false;
    const { user, system } = process.cpuUsage(start);
    return (user + system) / 1000 >= milliseconds;
  };
}
