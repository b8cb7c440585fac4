import {
  controllerOf,
  controllerReference,
  isDeleting,
  messageOf,
  objectKey,
  PersistentVolumeClaims,
  type Pod,
  Pods,
} from '@coracle/api';
import { onChange } from '@coracle/client';
import type { Context, Reconciler } from '../framework/context.ts';
import { keysOf, reconcileWoken } from '../framework/reconciling.ts';

/** The claims of a pod's `ephemeral` volumes. The pod owns them, so they are collected with it. */
export function ephemeralClaims(pod: Pod) {
  return (pod.spec.volumes ?? []).flatMap(({ name, ephemeral }) => {
    const template = ephemeral?.volumeClaimTemplate;
    if (!template) return [];
    const metadata = {
      name: `${pod.metadata.name}-${name}`,
      namespace: pod.metadata.namespace,
      labels: template.metadata?.labels,
      annotations: template.metadata?.annotations,
      ownerReferences: [controllerReference(pod)],
    };
    return { metadata, spec: template.spec };
  });
}

export function ephemeralVolumeController({ informers, events }: Context): Reconciler {
  const [pods, claims] = [informers.of(Pods), informers.of(PersistentVolumeClaims)];
  const wanting = pods.index((pod) => ephemeralClaims(pod).map(({ metadata }) => objectKey(metadata)));
  const triggers = [
    onChange(pods, ({ object }) => keysOf(ephemeralClaims(object).length > 0 ? [object] : [])),
    onChange(claims, ({ type, object }) => (type === 'deleted' ? keysOf(wanting(objectKey(object.metadata))) : [])),
  ];

  return reconcileWoken(pods, triggers, async (pod, { client }) => {
    if (isDeleting(pod)) return;
    for (const draft of ephemeralClaims(pod)) {
      const existing = claims.get(draft.metadata);
      const warn = (why: string) => events.warning(pod, 'FailedBinding', `ephemeral volume: ${why}`);
      if (!existing) {
        await client.create(PersistentVolumeClaims, draft).catch((error) => {
          warn(messageOf(error));
          throw error;
        });
      } else if (controllerOf(existing)?.uid !== pod.metadata.uid) {
        warn(`PVC ${objectKey(draft.metadata)} was not created for pod ${objectKey(pod.metadata)} (pod is not owner)`);
      }
    }
  });
}
