import type { Pod, PodStatus } from '@coracle/api';
import type { EventRecorder } from '@coracle/client';
import { reportedStatus } from './history.ts';
import { allContainers, describePod } from './view.ts';

/** Events about one container of a pod. */
export interface ContainerEvents {
  normal(reason: string, message: string): void;
  warning(reason: string, message: string): void;
}

export function containerEvents(recorder: EventRecorder, pod: Pod, name: string): ContainerEvents {
  const lists = ['initContainers', 'ephemeralContainers', 'containers'] as const;
  const fieldPath = `spec.${lists.find((list) => pod.spec[list]?.some((each) => each.name === name))}{${name}}`;
  return {
    normal: (reason, message) => recorder.normal(pod, reason, message, fieldPath),
    warning: (reason, message) => recorder.warning(pod, reason, message, fieldPath),
  };
}

/** Records the events that belong to no step: that a container has begun to wait, or the node ended the pod. */
export function announceChanges(recorder: EventRecorder, pod: Pod, status: PodStatus): void {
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
