import {
  type CronJob,
  findCondition,
  isConditionTrue,
  isDeleting,
  isPodActive,
  type Job,
  Jobs,
  type KubeObject,
} from '@coracle/api';
import { type Finding, kubectl } from '../diagnosis.ts';
import { type Facts, podsOf } from '../observe/facts.ts';
import { is, labelOfObject } from '../subject.ts';
import { podsUnseen, refusedChildren, waitingForController } from './controller.ts';
import { examinePods } from './pod.ts';

export function examineJob(job: Job, facts: Facts): Finding[] {
  if (isConditionTrue(job.status.conditions, 'Complete')) return [];
  if (job.spec.suspend) return [suspended(job)];
  const pods = podsOf(job, facts);
  const failure = findCondition(job.status.conditions, 'Failed');
  if (failure?.status === 'True') {
    const { reason = 'Failed', message = '' } = failure;
    const commands = [kubectl(job.metadata.namespace, 'describe', labelOfObject(job))];
    const gaveUp: Finding = {
      step: 'container',
      isStuck: true,
      isFinal: true,
      reason,
      message: `The Job has failed: ${message}`,
      commands,
    };
    const failed = pods.filter((pod) => pod.status.phase === 'Failed' && !isDeleting(pod));
    const cause = { summary: `${labelOfObject(job)} has failed` };
    return [...examinePods(failed, facts), gaveUp].map((finding) => ({ ...finding, cause }));
  }
  const active = pods.filter(isPodActive);
  const findings = active.length > 0 ? examinePods(active, facts) : refusedChildren(job, facts);
  if (findings.length > 0) return findings;
  const retried = examinePods(
    pods.filter((pod) => pod.status.phase === 'Failed'),
    facts,
  );
  if (retried.length > 0) return retried.map((finding) => ({ ...finding, isStuck: false }));
  if (!facts.pods) return [podsUnseen(job, 'The Job has not finished.')];
  if (pods.length === 0) return [waitingForController(facts, 'Waiting for the Job to make its pods.')];
  return [{ step: 'container', isStuck: false, reason: 'Running', message: 'The Job has not finished yet.' }];
}

/** A CronJob is as well as its latest run, and one that is merely running is well. */
export function examineCronJob(cronJob: CronJob, facts: Facts): Finding[] {
  if (cronJob.spec.suspend) return [suspended(cronJob)];
  const refused = refusedChildren(cronJob, facts, 'Jobs');
  if (refused.length > 0) return refused;
  const job = latestJob(cronJob, facts);
  const findings = [waitingForController(facts, 'Waiting for its next run.'), ...(job ? examineJob(job, facts) : [])];
  // Its next run may go well.
  return findings.filter(({ isStuck }) => isStuck).map((finding) => ({ ...finding, isFinal: false }));
}

export function latestJob(cronJob: CronJob, facts: Facts): Job | undefined {
  return facts
    .childrenOf(cronJob)
    .filter((child) => is(Jobs, child))
    .filter((job) => !isDeleting(job))
    .sort((a, b) => b.metadata.creationTimestamp.localeCompare(a.metadata.creationTimestamp))[0];
}

function suspended(object: KubeObject): Finding {
  const resume = kubectl(
    object.metadata.namespace,
    'patch',
    labelOfObject(object),
    '--type=merge',
    '-p',
    '{"spec":{"suspend":false}}',
  );
  return {
    step: 'controllers',
    isStuck: true,
    // A queue may admit a Job by resuming it.
    isFinal: !object.metadata.labels?.['kueue.x-k8s.io/queue-name'],
    reason: 'Suspended',
    message: `The ${object.kind} is suspended.`,
    commands: [resume],
  };
}
