import { parseDuration } from '@coracle/api';
import { ClusterError } from '../../system/cluster-error.ts';

export const MORE_TIME = 'If the machine is only slow, allow more time, as with CORACLE_START_TIMEOUT=5m.';

/** How long a process or a node may take to become ready. */
export function startTimeoutMs(): number {
  const given = process.env.CORACLE_START_TIMEOUT || '90s';
  try {
    const milliseconds = parseDuration(given);
    if (milliseconds > 0) return milliseconds;
  } catch {
    // Reported below, in the same words as a time of zero.
  }
  throw new ClusterError(`CORACLE_START_TIMEOUT is ${JSON.stringify(given)}, and must be a time such as 90s or 5m.`);
}
