// Finalizers that put off the deletion of storage for as long as it is in use.

import { isDeleting, objectKey, PersistentVolumeClaims, PersistentVolumes, type Pod, Pods } from '@coracle/api';
import { addFinalizer, onChange, removeFinalizer } from '@coracle/client';
import type { Context, Reconciler } from '../framework/context.ts';
import { reconcileEach } from '../framework/reconciling.ts';
import { ephemeralClaims } from './ephemeral.ts';

const CLAIM_PROTECTION = 'kubernetes.io/pvc-protection';
const VOLUME_PROTECTION = 'kubernetes.io/pv-protection';

/** A pod that has no node yet holds nothing, and will not be given one while its claim is being deleted. */
function claimsHeldBy(pod: Pod): string[] {
  const { metadata, spec } = pod;
  if (!spec.nodeName || !spec.volumes) return [];
  const named = spec.volumes.flatMap((volume) => volume.persistentVolumeClaim?.claimName ?? []);
  // A pod that is deleted in the foreground waits for its own claims, so once it has stopped they must not wait for it.
  const own = metadata.deletionGracePeriodSeconds === 0 ? [] : ephemeralClaims(pod).map((claim) => claim.metadata.name);
  return [...named, ...own].map((name) => objectKey({ namespace: metadata.namespace, name }));
}

export function claimProtection({ informers }: Context): Reconciler {
  const pods = informers.of(Pods);
  const onPodGone = onChange(pods, ({ type, object, previous }) =>
    previous && (type === 'deleted' || isDeleting(object)) ? claimsHeldBy(previous) : [],
  );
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
