import { type Pod, type Taint, type Toleration, tolerates } from '@coracle/api';
import { deadline } from '../time.ts';
import { NOT_READY, UNREACHABLE } from './taints.ts';

/** What admission gives a pod that says nothing about failed nodes. */
export const STANDARD_TOLERATION_SECONDS = 300;

/** When the pod's tolerations of its node's `NoExecute` taints run out. The standard ones last `standardSeconds`. */
export function evictionTime(pod: Pod, taints: readonly Taint[] | undefined, standardSeconds: number): number {
  const lasts = ({ key, tolerationSeconds }: Toleration) =>
    (key === NOT_READY || key === UNREACHABLE) && tolerationSeconds === STANDARD_TOLERATION_SECONDS
      ? standardSeconds
      : tolerationSeconds;
  const times = (taints ?? [])
    .filter(({ effect }) => effect === 'NoExecute')
    .map((taint) => {
      const matching = (pod.spec.tolerations ?? []).filter((toleration) => tolerates(toleration, taint));
      const since = taint.timeAdded && [taint.timeAdded, pod.metadata.creationTimestamp].sort()[1];
      return Math.max(0, ...matching.map((toleration) => deadline(since, lasts(toleration))));
    });
  return Math.min(...times);
}
