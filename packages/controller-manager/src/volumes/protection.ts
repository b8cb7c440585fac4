// Finalizers that put off the deletion of storage for as long as it is in use.
import { isDeleting, objectKey, PersistentVolumeClaims, PersistentVolumes, type Pod, Pods } from '@coracle/api';
import { addFinalizer, onChange, removeFinalizer } from '@coracle/client';
import type { Context, Reconciler } from '../context.ts';
import { reconcileEach } from '../reconciling.ts';

const CLAIM_PROTECTION = 'kubernetes.io/pvc-protection';
const VOLUME_PROTECTION = 'kubernetes.io/pv-protection';

/** A pod that has no node yet holds nothing, and will not be given one while its claim is being deleted. */
function claimsHeldBy({ metadata: { namespace }, spec }: Pod): string[] {
  const names = spec.nodeName
    ? (spec.volumes ?? []).flatMap((volume) => volume.persistentVolumeClaim?.claimName ?? [])
    : [];
  return names.map((name) => objectKey({ namespace, name }));
}

export function claimProtection({ informers }: Context): Reconciler {
  const pods = informers.of(Pods);
  const onPodGone = onChange(pods, ({ type, object }) => (type === 'deleted' ? claimsHeldBy(object) : []));
  return reconcileEach(informers.of(PersistentVolumeClaims), [onPodGone], async (claim, { client }) => {
    if (!isDeleting(claim)) return addFinalizer(client, PersistentVolumeClaims, claim, CLAIM_PROTECTION);
    const { namespace } = claim.metadata;
    const holdsIt = (pod: Pod) => claimsHeldBy(pod).includes(objectKey(claim.metadata));
    if (pods.inNamespace(namespace).some(holdsIt) || (await client.list(Pods, { namespace })).items.some(holdsIt))
      return;
    return removeFinalizer(client, PersistentVolumeClaims, claim, CLAIM_PROTECTION);
  });
}

export function volumeProtection({ informers }: Context): Reconciler {
  return reconcileEach(informers.of(PersistentVolumes), [], async (volume, { client }) => {
    if (!isDeleting(volume)) await addFinalizer(client, PersistentVolumes, volume, VOLUME_PROTECTION);
    else if (volume.status.phase !== 'Bound')
      await removeFinalizer(client, PersistentVolumes, volume, VOLUME_PROTECTION);
  });
}
