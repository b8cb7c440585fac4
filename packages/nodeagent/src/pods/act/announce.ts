import { type Container, equalJson, findCondition, type Pod, type PodStatus } from '@coracle/api';
import type { EventRecorder } from '@coracle/client';
import { containerEvents } from '../../model/container-events.ts';
import { allContainers, describePod, reportedStatus } from '../../model/pod.ts';
import { RESIZE_CONDITIONS } from '../decide/resize.ts';

/** Records the events that belong to no step: that a container has begun to wait, or the node ended the pod. */
export function recordStatusEvents(recorder: EventRecorder, pod: Pod, status: PodStatus): void {
  if (status.reason && status.reason !== pod.status.reason) {
    const type = status.reason === 'DeadlineExceeded' ? 'normal' : 'warning';
    recorder[type](pod, status.reason, status.message?.replace('Pod was rejected: ', '') ?? '');
  }
  for (const { name, image } of allContainers(pod)) {
    const reason = reportedStatus(name, { ...pod, status })?.state.waiting?.reason;
    if (reason === reportedStatus(name, pod)?.state.waiting?.reason) continue;
    const events = containerEvents(recorder, pod, name);
    if (reason === 'CrashLoopBackOff') {
      events.warning('BackOff', `Back-off restarting failed container ${name} in pod ${describePod(pod)}`);
    }
    if (reason === 'ImagePullBackOff') {
      events.normal('BackOff', `Back-off pulling image "${image}"`);
      events.warning('Failed', 'Error: ImagePullBackOff');
    }
  }
}

/** `pod` has its allocated resources, and the status before this one. */
export function recordResizeEvents(recorder: EventRecorder, pod: Pod, status: PodStatus): void {
  for (const type of RESIZE_CONDITIONS) {
    const [before, now] = [pod.status, status].map(({ conditions }) => findCondition(conditions, type));
    if (!now?.reason || (now.reason === before?.reason && now.observedGeneration === before.observedGeneration))
      continue;
    recorder.warning(pod, `Resize${now.reason}`, `Pod resize ${now.reason.toLowerCase()}: ${now.message}`);
  }
  if (findCondition(status.conditions, 'PodResizeInProgress')) return;

  // A change of a memory request touches no cgroup, so it is never in progress.
  const hasChanged = [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])].some((now) => {
    const before = reportedStatus(now.name, pod)?.resources;
    return before && !equalJson(before, now.resources);
  });
  if (!hasChanged && !findCondition(pod.status.conditions, 'PodResizeInProgress')) return;
  const sizesOf = (list?: Container[]) => list?.map(({ name, resources }) => ({ name, resources }));
  const sizes = { initContainers: sizesOf(pod.spec.initContainers), containers: sizesOf(pod.spec.containers) };
  recorder.normal(pod, 'ResizeCompleted', `Pod resize completed: ${JSON.stringify(sizes)}`);
}
