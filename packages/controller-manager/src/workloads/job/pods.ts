import { type Draft, isConditionTrue, isDeleting, isPodTerminal, type Job, type Pod } from '@coracle/api';
import { podFromTemplate } from '../pods/pods.ts';

/** Keeps a pod until its Job has counted it. */
export const TRACKING_FINALIZER = 'batch.kubernetes.io/job-tracking';
const INDEX = 'batch.kubernetes.io/job-completion-index';
const INDEX_FAILURES = 'batch.kubernetes.io/job-index-failure-count';
const IGNORED_FAILURES = 'batch.kubernetes.io/job-index-ignored-failure-count';
const MAX_NAME_PREFIX = 58;

export const isIndexed = (job: Job): boolean => job.spec.completionMode === 'Indexed';
export const isTracked = (pod: Pod): boolean => pod.metadata.finalizers?.includes(TRACKING_FINALIZER) ?? false;
export const isTerminating = (pod: Pod): boolean => isDeleting(pod) && !isPodTerminal(pod);
export const hasSucceeded = (pod: Pod): boolean => pod.status.phase === 'Succeeded';

export function isJobFinished({ status }: Job): boolean {
  return isConditionTrue(status.conditions, 'Complete') || isConditionTrue(status.conditions, 'Failed');
}

/** A deleted pod counts as failed at once, unless the Job waits to see how it ends. */
export function hasFailed(job: Job, pod: Pod): boolean {
  return pod.status.phase === 'Failed' || (isTerminating(pod) && job.spec.podReplacementPolicy !== 'Failed');
}

/** -1 for a pod with no index of this Job. */
export function indexOf(job: Job, pod: Pod): number {
  const index = Number(pod.metadata.annotations?.[INDEX]);
  return Number.isInteger(index) && index >= 0 && index < (job.spec.completions ?? 0) ? index : -1;
}

/** How often the pod's index had failed before this pod was made. */
export const earlierFailures = (pod: Pod): number => Number(pod.metadata.annotations?.[INDEX_FAILURES]) || 0;

export const ignoredFailures = (pod: Pod): number => Number(pod.metadata.annotations?.[IGNORED_FAILURES]) || 0;

export function finishedAt({ metadata, status }: Pod): number {
  const containers = [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])];
  const ends = containers.map(({ state }) => Date.parse(state?.terminated?.finishedAt ?? '') || 0);
  const deleted =
    Date.parse(metadata.deletionTimestamp ?? '') - Number(metadata.deletionGracePeriodSeconds ?? 0) * 1000;
  return Math.max(0, ...ends) || deleted || Date.parse(metadata.creationTimestamp);
}

export function jobPod(job: Job): Draft<Pod> {
  const { metadata, spec } = job.spec.template;
  return podFromTemplate(job, {
    metadata: { ...metadata, finalizers: [...(metadata.finalizers ?? []), TRACKING_FINALIZER] },
    spec,
  });
}

export function indexedPod(job: Job, index: number, failures: number, ignored: number): Draft<Pod> {
  const { metadata, spec } = job.spec.template;
  const variable = {
    name: 'JOB_COMPLETION_INDEX',
    valueFrom: { fieldRef: { fieldPath: `metadata.labels['${INDEX}']` } },
  };
  const withIndex = (container: (typeof spec.containers)[number]) =>
    container.env?.some(({ name }) => name === variable.name)
      ? container
      : { ...container, env: [...(container.env ?? []), variable] };
  const failureCount: Record<string, string> =
    job.spec.backoffLimitPerIndex === undefined
      ? {}
      : { [INDEX_FAILURES]: `${failures}`, ...(ignored > 0 && { [IGNORED_FAILURES]: `${ignored}` }) };
  const template = {
    metadata: {
      labels: { ...metadata.labels, [INDEX]: `${index}` },
      annotations: { ...metadata.annotations, ...failureCount, [INDEX]: `${index}` },
      finalizers: [...(metadata.finalizers ?? []), TRACKING_FINALIZER],
    },
    spec: {
      ...spec,
      hostname: `${job.metadata.name}-${index}`,
      containers: spec.containers.map(withIndex),
      initContainers: spec.initContainers?.map(withIndex),
    },
  };
  const suffix = `-${index}-`;
  return podFromTemplate(job, template, job.metadata.name.slice(0, MAX_NAME_PREFIX - suffix.length) + suffix);
}
