import {
  controllerOf,
  findCondition,
  isDeleting,
  isNotFound,
  type Job,
  Jobs,
  matchesSelector,
  type Pod,
  Pods,
} from '@coracle/api';
import { type Client, type EventRecorder, onChange, removeFinalizer } from '@coracle/client';
import type { Context, Reconciler } from '../../framework/context.ts';
import { keysOf, reconcileEach, reconcileWoken, wakeAt, writeStatus } from '../../framework/reconciling.ts';
import { ownership } from '../pods/ownership.ts';
import { podWriter } from '../pods/pod-writer.ts';
import { MAX_WRITES, slowStart } from '../pods/slow-start.ts';
import type { Failures } from './backoff.ts';
import { planJob } from './plan.ts';
import { isJobFinished, isTracked, TRACKING_FINALIZER } from './pods.ts';

const isManagedElsewhere = ({ spec }: Job) =>
  (spec.managedBy ?? 'kubernetes.io/job-controller') !== 'kubernetes.io/job-controller';

async function release(client: Client, pod: Pod): Promise<void> {
  await removeFinalizer(client, Pods, pod, TRACKING_FINALIZER).catch(
    (error) => isNotFound(error) || Promise.reject(error),
  );
}

export function jobController({ informers, events, settings }: Context): Reconciler {
  const jobs = informers.of(Jobs);
  const { triggers, claim } = ownership(jobs, informers.of(Pods), (job, pod) =>
    matchesSelector(job.spec.selector, pod.metadata.labels),
  );

  /** By the Job's uid. */
  const failures = new Map<string, Failures>();
  jobs.subscribe(({ type, object }) => {
    if (type === 'deleted' || isJobFinished(object)) failures.delete(object.metadata.uid);
  });

  return reconcileEach(jobs, triggers, async (job, turn) => {
    if (isJobFinished(job) || isManagedElsewhere(job) || isDeleting(job)) return;
    const pods = await claim(job, turn.client);
    if (!pods) return;
    const plan = planJob(job, pods, Date.now(), failures.get(job.metadata.uid), settings.jobBackOff);
    failures.set(job.metadata.uid, plan.failures);
    wakeAt(turn, plan.wakeAt);
    announce(events, job, await writeStatus(turn, jobs, job, plan.status));

    const writer = podWriter(turn.client, events, job);
    const dismissed = plan.dismiss.slice(0, MAX_WRITES);
    await slowStart(plan.release, (pod) => release(turn.client, pod));
    await slowStart(dismissed, (pod) => release(turn.client, pod));
    await writer.delete([...dismissed, ...plan.abort]);
    if (plan.isBacklogFull) writer.refuseBacklog();
    await writer.create(plan.create);
  });
}

function announce(events: EventRecorder, before: Job, after: Job): void {
  const changed = (type: string) => {
    const condition = findCondition(after.status.conditions, type);
    return condition?.status === findCondition(before.status.conditions, type)?.status ? undefined : condition;
  };
  const [suspended, failed] = [changed('Suspended'), changed('Failed')];
  if (suspended) events.normal(after, suspended.status === 'True' ? 'Suspended' : 'Resumed', suspended.message ?? '');
  if (failed) events.warning(after, failed.reason ?? 'Failed', failed.message ?? '');
  if (changed('Complete')) events.normal(after, 'Completed', 'Job completed');
}

/** Lets go of the pods that no Job is going to count, which could otherwise never be deleted. */
export function untrackedPodReleaser({ informers }: Context): Reconciler {
  const [jobs, pods] = [informers.of(Jobs), informers.of(Pods)];
  const isCounting = (job: Job) => isManagedElsewhere(job) || !(isJobFinished(job) || isDeleting(job));
  const triggers = [
    onChange(pods, ({ object }) => keysOf(isTracked(object) ? [object] : [])),
    onChange(jobs, ({ type, object }) =>
      type !== 'deleted' && isCounting(object) ? [] : keysOf(pods.controlledBy(object).filter(isTracked)),
    ),
  ];

  return reconcileWoken(pods, triggers, async (pod, { client }) => {
    const owner = controllerOf(pod);
    if (owner && (owner.kind !== Jobs.kind || owner.apiVersion !== Jobs.apiVersion)) return;
    const name = owner && { namespace: pod.metadata.namespace, name: owner.name };
    const job = name && (jobs.get(name) ?? (await client.find(Jobs, name)));
    if (!job || job.metadata.uid !== owner.uid || !isCounting(job)) await release(client, pod);
  });
}
