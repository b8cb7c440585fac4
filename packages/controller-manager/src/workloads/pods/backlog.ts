// A replica count can be two billion. Pods that no node takes would then fill etcd, and the memory of every component.
import { isDeleting, type KubeObject, type Pod, stringifyJson } from '@coracle/api';
import { countWhere, removableAt } from './pods.ts';

const MAX_PODS = 10_000;
const MAX_BYTES = 32 * 2 ** 20;

type Workload = KubeObject & { spec: object };

/** How many more pods a workload may create before nodes have started some of those it has. */
export function roomForPods({ spec }: Workload, pods: readonly Pod[], now: number): number {
  const limit = Math.min(MAX_PODS, Math.floor(MAX_BYTES / stringifyJson(spec).length));
  const isWaiting = (pod: Pod) => pod.status.phase === 'Pending' && !pod.status.startTime && !isDeleting(pod);
  const wasRejected = (pod: Pod) => pod.status.phase === 'Failed' && removableAt(pod) > now;
  return Math.max(0, limit - countWhere(pods, (pod) => isWaiting(pod) || wasRejected(pod)));
}
