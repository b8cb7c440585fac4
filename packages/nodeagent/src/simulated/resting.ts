import { equalJson, isDeleting, isPodReady } from '@coracle/api';
import type { MayRest } from '../pods/manager.ts';

/**
 * On a simulated node nothing happens to a Ready pod unasked, and a worker is two thirds of its memory.
 * The next one takes over as it would after a restart of the agent.
 */
export const mayRest: MayRest = (worker, { allocation, busy, gone, pod }, { steps, wakeAt }) => {
  // The view may be older than the pod.
  if (pod.metadata !== worker.storedPod.metadata) return false;
  if (gone || allocation.pending || isDeleting(pod) || !isPodReady(pod)) return false;
  const isIdle = busy.size + steps.length === 0 && wakeAt === Number.POSITIVE_INFINITY;
  return isIdle && equalJson(worker.pod.status, worker.storedPod.status);
};
