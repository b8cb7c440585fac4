import { isDeleting, Jobs } from '@coracle/api';
import type { Context, Reconciler } from '../../framework/context.ts';
import { reconcileEach, wakeAt } from '../../framework/reconciling.ts';
import { deadline } from '../../framework/time.ts';

/** Deletes a Job, with its pods, `ttlSecondsAfterFinished` after it ended. */
export function jobExpiry({ informers }: Context): Reconciler {
  return reconcileEach(informers.of(Jobs), [], async (job, turn) => {
    const end = job.status.conditions?.find(
      ({ type, status }) => (type === 'Complete' || type === 'Failed') && status === 'True',
    );
    const expiry = isDeleting(job) ? Infinity : deadline(end?.lastTransitionTime, job.spec.ttlSecondsAfterFinished);
    if (expiry > Date.now()) return wakeAt(turn, expiry);
    // The version guards against a time to live that was raised a moment ago.
    const { uid, resourceVersion } = job.metadata;
    await turn.client.delete(Jobs, job.metadata, {
      propagationPolicy: 'Foreground',
      preconditions: { uid, resourceVersion },
    });
  });
}
