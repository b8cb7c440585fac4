// No kernel limit stands behind `sizeLimit` and `ephemeral-storage`. The node measures, and evicts a pod that is over.

import { type Pod, podResources, Quantity } from '@coracle/api';
import { allContainers } from '../../model/pod.ts';

/** In bytes. */
export interface LimitedUsage {
  /** By name, the emptyDirs on disk. */
  emptyDirs: ReadonlyMap<string, number>;
  /** By name, each running container's writable layer and logs. */
  containers: ReadonlyMap<string, number>;
}

export interface StorageLimit {
  bytes: number;
  usedBy(usage: LimitedUsage): number;
  /** For a pod that exceeds it, in the kubelet's words. */
  message: string;
}

const sum = (amounts: ReadonlyMap<string, number>) => [...amounts.values()].reduce((total, each) => total + each, 0);

/** In the order in which the kubelet checks them. */
export function storageLimits(pod: Pod): StorageLimit[] {
  const ofVolumes = (pod.spec.volumes ?? []).map(({ name, emptyDir }): StorageLimit => {
    // The kernel holds an emptyDir in memory to its size.
    const limit = Quantity.parse((!emptyDir?.medium && emptyDir?.sizeLimit) || 0);
    const message = `Usage of EmptyDir volume "${name}" exceeds the limit "${limit}". `;
    return { bytes: limit.value, usedBy: ({ emptyDirs }) => emptyDirs.get(name) ?? 0, message };
  });
  const total = podResources(pod.spec, 'limits').get('ephemeral-storage') ?? Quantity.zero;
  const ofPod: StorageLimit = {
    bytes: total.value,
    usedBy: ({ emptyDirs, containers }) => sum(emptyDirs) + sum(containers),
    message: `Pod ephemeral local storage usage exceeds the total limit of containers ${total}. `,
  };
  const ofContainers = allContainers(pod).map(({ name, resources }): StorageLimit => {
    const limit = Quantity.parse(resources.limits?.['ephemeral-storage'] ?? 0);
    const message = `Container ${name} exceeded its local ephemeral storage limit "${limit}". `;
    return { bytes: limit.value, usedBy: ({ containers }) => containers.get(name) ?? 0, message };
  });
  return [...ofVolumes, ofPod, ...ofContainers].filter(({ bytes }) => bytes > 0);
}
