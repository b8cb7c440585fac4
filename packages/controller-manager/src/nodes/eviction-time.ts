import { type Pod, type Taint, type Toleration, tolerates } from '@coracle/api';
import { deadline } from '../time.ts';
import { NOT_READY, UNREACHABLE } from './taints.ts';

/** What admission gives a pod that says nothing about failed nodes. */
export const STANDARD_TOLERATION_SECONDS = 300;

/** Whether it is exactly what admission adds. A user may have written the same. */
function looksStandard({ key, operator, effect, tolerationSeconds }: Toleration): boolean {
  return (
    (key === NOT_READY || key === UNREACHABLE) &&
    operator === 'Exists' &&
    effect === 'NoExecute' &&
    tolerationSeconds === STANDARD_TOLERATION_SECONDS
  );
}

/**
 * When the pod's tolerations of its node's `NoExecute` taints run out; for each taint, the first that matches counts.
 * Those that look standard last `standardSeconds`, unless `written` has one for the same taint.
 */
export function evictionTime(
  pod: Pod,
  taints: readonly Taint[] | undefined,
  standardSeconds: number,
  written: readonly Toleration[] = [],
): number {
  const times = (taints ?? [])
    .filter(({ effect }) => effect === 'NoExecute')
    .map((taint) => {
      const toleration = pod.spec.tolerations?.find((each) => tolerates(each, taint));
      if (!toleration) return 0;
      const isDefault = looksStandard(toleration) && !written.some((each) => tolerates(each, taint));
      const since = taint.timeAdded && [taint.timeAdded, pod.metadata.creationTimestamp].sort()[1];
      return deadline(since, isDefault ? standardSeconds : toleration.tolerationSeconds);
    });
  return Math.min(...times);
}
