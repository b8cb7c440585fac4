import type { PodSpec } from '@coracle/api';

export interface Mount {
  kind: 'ConfigMap' | 'Secret' | 'PersistentVolumeClaim';
  name: string;
  isOptional: boolean;
}

/** What a pod takes its files and variables from. Each object appears once, and is optional only if every use is. */
export function mountsOf(specs: readonly PodSpec[]): Mount[] {
  const mounts = new Map<string, Mount>();
  function add(kind: Mount['kind'], name: string | undefined, optional = false): void {
    // Every pod gets this one with its service account's token.
    if (!name || (kind === 'ConfigMap' && name === 'kube-root-ca.crt')) return;
    const key = `${kind}/${name}`;
    mounts.set(key, { kind, name, isOptional: optional && (mounts.get(key)?.isOptional ?? true) });
  }
  const addReference = (kind: Mount['kind'], reference?: { name?: string; optional?: boolean }) =>
    add(kind, reference?.name, reference?.optional);

  for (const { volumes = [], containers, initContainers = [] } of specs) {
    for (const { configMap, secret, persistentVolumeClaim, projected } of volumes) {
      addReference('ConfigMap', configMap);
      add('Secret', secret?.secretName, secret?.optional);
      add('PersistentVolumeClaim', persistentVolumeClaim?.claimName);
      for (const source of projected?.sources ?? []) {
        addReference('ConfigMap', source.configMap);
        addReference('Secret', source.secret);
      }
    }
    for (const { env = [], envFrom = [] } of [...initContainers, ...containers]) {
      for (const { valueFrom } of env) {
        addReference('ConfigMap', valueFrom?.configMapKeyRef);
        addReference('Secret', valueFrom?.secretKeyRef);
      }
      for (const { configMapRef, secretRef } of envFrom) {
        addReference('ConfigMap', configMapRef);
        addReference('Secret', secretRef);
      }
    }
  }
  return [...mounts.values()];
}
