import type { Pod, PodStatus } from '@coracle/api';
import type { EventRecorder } from '@coracle/client';
import { containerEvents } from '../../model/container-events.ts';
import { allContainers, describePod, reportedStatus } from '../../model/pod.ts';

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
