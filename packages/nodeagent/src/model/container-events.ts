import type { Pod } from '@coracle/api';
import type { EventRecorder } from '@coracle/client';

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
