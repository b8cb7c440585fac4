import { type Pod, type Taint, tolerates } from '@coracle/api';
import { deadline } from '../time.ts';

/** When the pod's tolerations of its node's `NoExecute` taints run out; for each taint, the first that matches counts. */
export function evictionTime(pod: Pod, taints: readonly Taint[]): number {
  const times = taints
    .filter(({ effect }) => effect === 'NoExecute')
    .map((taint) => {
      const toleration = pod.spec.tolerations?.find((each) => tolerates(each, taint));
      if (!toleration) return 0;
      const since = taint.timeAdded && [taint.timeAdded, pod.metadata.creationTimestamp].sort()[1];
      return deadline(since, toleration.tolerationSeconds);
    });
  return Math.min(...times);
}
