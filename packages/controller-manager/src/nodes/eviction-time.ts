import { type Pod, type Taint, timestamp, tolerates } from '@coracle/api';
import { deadline } from '../framework/time.ts';

/**
 * When the pod's tolerations of its node's `NoExecute` taints run out; for each taint, the first that matches counts.
 * Time before `watchedSince` does not count: the cluster may have been stopped, and no node could have come back.
 */
export function evictionTime(pod: Pod, taints: readonly Taint[], watchedSince: number): number {
  const times = taints
    .filter(({ effect }) => effect === 'NoExecute')
    .map((taint) => {
      const toleration = pod.spec.tolerations?.find((each) => tolerates(each, taint));
      if (!toleration) return 0;
      const starts = [taint.timeAdded, pod.metadata.creationTimestamp, timestamp(watchedSince)];
      const since = taint.timeAdded && starts.sort().at(-1);
      return deadline(since, toleration.tolerationSeconds);
    });
  return Math.min(...times);
}
