import type { Pod, Volume } from '@coracle/api';

type Reference = readonly [resource: string, name: string | undefined];

/** What a node must read to run a pod, as `resource/name` within the pod's namespace. */
export function referencesOf(pod: Pod): Set<string> {
  const { spec } = pod;
  const references: Reference[] = [['serviceaccounts', spec.serviceAccountName]];
  for (const secret of spec.imagePullSecrets ?? []) references.push(['secrets', secret.name]);
  for (const volume of spec.volumes ?? []) references.push(...volumeReferences(pod, volume));
  for (const container of [...spec.containers, ...(spec.initContainers ?? []), ...(spec.ephemeralContainers ?? [])]) {
    for (const { secretRef, configMapRef } of container.envFrom ?? []) {
      references.push(['secrets', secretRef?.name], ['configmaps', configMapRef?.name]);
    }
    for (const { valueFrom } of container.env ?? []) {
      references.push(['secrets', valueFrom?.secretKeyRef?.name], ['configmaps', valueFrom?.configMapKeyRef?.name]);
    }
  }
  return new Set(references.filter(([, name]) => name).map(([resource, name]) => `${resource}/${name}`));
}

function volumeReferences(pod: Pod, volume: Volume): Reference[] {
  const projected = volume.projected?.sources ?? [];
  return [
    ['secrets', volume.secret?.secretName],
    ['configmaps', volume.configMap?.name],
    ['persistentvolumeclaims', volume.persistentVolumeClaim?.claimName],
    ['persistentvolumeclaims', volume.ephemeral && `${pod.metadata.name}-${volume.name}`],
    ...projected.map((source): Reference => ['secrets', source.secret?.name]),
    ...projected.map((source): Reference => ['configmaps', source.configMap?.name]),
  ];
}
