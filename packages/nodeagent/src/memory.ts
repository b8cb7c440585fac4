import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

const checkInterval = 8000;
const toleratedGrowth = 3 * 2 ** 20;

/**
 * A real node's agent mostly waits for containerd, so it trades speed for size. Left alone, V8 would keep the
 * garbage of a burst of pods for as long as the node then stays quiet.
 */
export function keepMemorySmall(): void {
  const flags = [
    '--semi-space-growth-factor=1',
    '--optimize-for-size',
    '--max-optimized-bytecode-size=0',
    '--expose-gc',
  ];
  for (const flag of flags) setFlagsFromString(flag);
  const collectGarbage: () => void = runInNewContext('gc');
  let settled = 0;
  setInterval(() => {
    const size = process.memoryUsage.rss();
    if (size > settled + toleratedGrowth) {
      collectGarbage();
      settled = Number.POSITIVE_INFINITY;
    } else {
      // Freed pages go back in the background, so the size is read at the check after a collection.
      settled = Math.min(settled, size);
    }
  }, checkInterval).unref();
}
