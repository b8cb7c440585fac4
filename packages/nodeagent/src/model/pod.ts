// What every part of the agent needs to know about a pod and its containers.
import type { ContainerStatus, EphemeralContainer, Pod, ProjectedVolumeSource, Volume } from '@coracle/api';

/** Any of a pod's containers: an ephemeral one has the fields of the others, and one more. */
export type ContainerSpec = EphemeralContainer;

export function allContainers({ spec }: Pod): ContainerSpec[] {
  return [...(spec.initContainers ?? []), ...spec.containers, ...(spec.ephemeralContainers ?? [])];
}

/** How Kubernetes names a pod in messages. */
export const describePod = ({ metadata }: Pod) => `${metadata.name}_${metadata.namespace}(${metadata.uid})`;

export interface Explanation {
  reason: string;
  message: string;
}

/** A failure with one of the reasons that Kubernetes shows in a container's status. */
export class ContainerError extends Error {
  readonly reason: string;

  constructor(reason: string, message: string) {
    super(message);
    this.reason = reason;
  }
}

export interface Health {
  started: boolean;
  ready: boolean;
  failedProbe?: 'liveness' | 'startup';
}

const SYSTEM_CRITICAL_PRIORITY = 2_000_000_000;

/** Critical pods are never evicted, and are admitted under any pressure. */
export const isCritical = ({ spec }: Pod) => (spec.priority ?? 0) >= SYSTEM_CRITICAL_PRIORITY;

export function asProjection({ projected, configMap, secret, downwardAPI }: Volume): ProjectedVolumeSource | undefined {
  if (configMap) return { defaultMode: configMap.defaultMode, sources: [{ configMap }] };
  if (secret) return { defaultMode: secret.defaultMode, sources: [{ secret: { ...secret, name: secret.secretName } }] };
  if (downwardAPI) return { defaultMode: downwardAPI.defaultMode, sources: [{ downwardAPI }] };
  return projected;
}

export function reportedStatus(name: string, { status }: Pod): ContainerStatus | undefined {
  const byName = statusesByName.get(status) ?? indexStatuses(status);
  statusesByName.set(status, byName);
  return byName.get(name);
}

/** Each turn looks up every container, and ephemeral ones can be added by the thousand. */
const statusesByName = new WeakMap<Pod['status'], Map<string, ContainerStatus>>();

function indexStatuses(status: Pod['status']): Map<string, ContainerStatus> {
  const { initContainerStatuses = [], containerStatuses = [], ephemeralContainerStatuses = [] } = status;
  const all = [...initContainerStatuses, ...containerStatuses, ...ephemeralContainerStatuses];
  return new Map(all.map((each) => [each.name, each]));
}

/** A status spells an id `containerd://ID`. */
export const bareId = (containerId = '') => containerId.replace(/^.*:\/\//, '');

/** How often one of a running container's probes has had one result. */
export interface ProbeCount {
  container: string;
  kind: 'startup' | 'readiness' | 'liveness';
  result: 'successful' | 'failed' | 'unknown';
  count: number;
}

/** A PersistentVolumeClaim that is one of a pod's volumes, and its folder on the node. */
export interface MountedClaim {
  volume: string;
  claim: string;
  path: string;
  isReadOnly: boolean;
}
