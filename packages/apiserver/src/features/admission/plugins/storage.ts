import { type KubeObject, type PersistentVolumeClaim, PersistentVolumes, Quantity, StorageClasses } from '@coracle/api';
import type { Store } from '../../../core/storage/format/store.ts';
import { isOf, type Plugin, refuse, type Write } from '../chain/plugin.ts';

/** A claim or volume cannot vanish while it is in use. A controller takes the finalizer off. */
export const storageProtection: Plugin<Write<KubeObject>> = {
  name: 'StorageObjectInUseProtection',
  targets: ['CREATE persistentvolumeclaims', 'CREATE persistentvolumes'],
  mutate(admission) {
    const { metadata } = admission.object;
    const finalizer = isOf(admission, PersistentVolumes)
      ? 'kubernetes.io/pv-protection'
      : 'kubernetes.io/pvc-protection';
    if (metadata.finalizers?.includes(finalizer)) return;
    metadata.finalizers = [...(metadata.finalizers ?? []), finalizer];
    return ['metadata.finalizers'];
  },
};

const sizeOf = (claim: PersistentVolumeClaim) => Quantity.parse(claim.spec.resources?.requests?.storage ?? 0);

export function claimResize(store: Store): Plugin<Write<PersistentVolumeClaim>> {
  return {
    name: 'PersistentVolumeClaimResize',
    targets: ['UPDATE persistentvolumeclaims'],
    validate(admission) {
      const { object: claim, oldObject: old } = admission;
      if (!old || sizeOf(claim).compare(sizeOf(old)) <= 0) return;
      if (store.get(StorageClasses, undefined, claim.spec.storageClassName ?? '')?.object.allowVolumeExpansion) return;
      throw refuse(
        admission,
        'only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must support resize',
      );
    },
  };
}
