// What makes a StatefulSet's pod the same pod each time it is made: its name, host name and claims.
import {
  controllerReference,
  type Draft,
  type OwnerReference,
  type PersistentVolumeClaim,
  type Pod,
  type PodTemplateSpec,
  type StatefulSet,
} from '@coracle/api';
import { podFromTemplate } from '../pods/pods.ts';
import { REVISION_HASH } from '../pods/revisions.ts';
import { withLabels } from '../pods/template.ts';

export const podName = (set: StatefulSet, ordinal: number): string => `${set.metadata.name}-${ordinal}`;

/** Undefined for a pod that matches the selector but is not named as one of the set's. */
export function ordinalOf(set: StatefulSet, pod: Pod): number | undefined {
  const ordinal = Number(/-(\d+)$/.exec(pod.metadata.name)?.[1]);
  return pod.metadata.name === podName(set, ordinal) ? ordinal : undefined;
}

export const firstOrdinal = (set: StatefulSet): number => set.spec.ordinals?.start ?? 0;

export function isWanted(set: StatefulSet, ordinal: number): boolean {
  return ordinal >= firstOrdinal(set) && ordinal < firstOrdinal(set) + set.spec.replicas;
}

const claimName = (template: PersistentVolumeClaim, pod: string) => `${template.metadata.name}-${pod}`;

export function identityLabels(set: StatefulSet, ordinal: number): Record<string, string> {
  return { 'statefulset.kubernetes.io/pod-name': podName(set, ordinal), 'apps.kubernetes.io/pod-index': `${ordinal}` };
}

export function statefulPod(
  set: StatefulSet,
  ordinal: number,
  revision: string,
  template: PodTemplateSpec,
): Draft<Pod> {
  const name = podName(set, ordinal);
  const labels = { [REVISION_HASH]: revision, ...identityLabels(set, ordinal) };
  const { metadata, spec } = podFromTemplate(set, withLabels(template, labels));
  const claimed = (set.spec.volumeClaimTemplates ?? []).map((claim) => ({
    name: claim.metadata.name,
    persistentVolumeClaim: { claimName: claimName(claim, name) },
  }));
  const names = new Set(claimed.map((volume) => volume.name));
  const others = (spec.volumes ?? []).filter((volume) => !names.has(volume.name));
  return {
    metadata: { ...metadata, name },
    spec: { ...spec, hostname: name, subdomain: set.spec.serviceName, volumes: [...claimed, ...others] },
  };
}

export function claimsOf(set: StatefulSet, pod: string) {
  return (set.spec.volumeClaimTemplates ?? []).map((claim) => ({
    metadata: {
      name: claimName(claim, pod),
      namespace: set.metadata.namespace,
      labels: { ...claim.metadata.labels, ...set.spec.selector.matchLabels },
      annotations: claim.metadata.annotations,
      ownerReferences: claimOwners(set, []),
    },
    spec: claim.spec,
  }));
}

/** The retention policy works through ownership: the garbage collector deletes a claim with its owner. */
export function claimOwners(set: StatefulSet, present: readonly OwnerReference[], pod?: Pod): OwnerReference[] {
  const { whenDeleted, whenScaled } = set.spec.persistentVolumeClaimRetentionPolicy ?? {};
  const others = present.filter(({ uid }) => uid !== set.metadata.uid && uid !== pod?.metadata.uid);
  if (others.some((owner) => owner.controller)) return others;
  if (pod && whenScaled === 'Delete' && !isWanted(set, ordinalOf(set, pod) ?? -1))
    return [...others, controllerReference(pod)];
  return whenDeleted === 'Delete' ? [...others, controllerReference(set)] : others;
}
