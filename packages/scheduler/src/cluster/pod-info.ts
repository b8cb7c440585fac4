import { type Affinity, controllerOf, hostPorts, isDeleting, type Labels, type Pod, podResources } from '@coracle/api';
import { type Amounts, toAmounts } from './amounts.ts';

export interface HostPort {
  readonly ip: string;
  readonly protocol: string;
  readonly port: number;
}

/** All that another pod's selectors and rules can tell about a pod. Replicas have the same traits. */
export interface Traits {
  readonly namespace: string;
  readonly labels: Labels;
  readonly owner: string | undefined;
  readonly podAffinity: Affinity['podAffinity'];
  readonly podAntiAffinity: Affinity['podAntiAffinity'];
  /** A nominated pod is not there yet: room is only held for it. */
  readonly presence: 'present' | 'terminating' | 'nominated';
}

/** What a pod takes up on a node, worked out once. */
export interface PodInfo {
  readonly uid: string;
  readonly name: string;
  readonly traits: Traits;
  readonly priority: number;
  readonly createdAt: string;
  readonly requests: Amounts;
  readonly hostPorts: readonly HostPort[];
  /** The names of its PersistentVolumeClaims. */
  readonly claims: readonly string[];
}

export function toPodInfo(pod: Pod): PodInfo {
  const { metadata, spec } = pod;
  return {
    uid: metadata.uid,
    name: metadata.name,
    traits: {
      namespace: metadata.namespace,
      labels: metadata.labels ?? {},
      owner: controllerOf(pod)?.uid,
      podAffinity: spec.affinity?.podAffinity,
      podAntiAffinity: spec.affinity?.podAntiAffinity,
      presence: isDeleting(pod) ? 'terminating' : 'present',
    },
    priority: spec.priority ?? 0,
    createdAt: metadata.creationTimestamp,
    requests: toAmounts(podResources(spec, 'requests')),
    hostPorts: hostPorts(pod).map(({ hostIP, protocol, hostPort }) => ({
      ip: hostIP || '0.0.0.0',
      protocol,
      port: hostPort,
    })),
    claims: claimsOf(pod),
  };
}

function claimsOf({ metadata, spec }: Pod): string[] {
  const names = (spec.volumes ?? []).flatMap((volume) =>
    volume.ephemeral ? `${metadata.name}-${volume.name}` : (volume.persistentVolumeClaim?.claimName ?? []),
  );
  return [...new Set(names)];
}
