// Which PersistentVolume may serve a claim. The scheduler chooses a node by these rules and the controller manager
// binds by them, so the two must agree.
import type { Node, PersistentVolume, PersistentVolumeClaim } from '../objects/kinds.generated.ts';
import { isDeleting } from '../objects/objects.ts';
import { matchesSelector } from '../selectors/label-selector.ts';
import { Quantity } from '../values/quantity.ts';
import { matchesNodeSelector } from './placement.ts';

/** The annotation by which the scheduler tells a claim's provisioner where its first pod goes. */
export const SELECTED_NODE = 'volume.kubernetes.io/selected-node';

export const volumeCapacity = ({ spec }: PersistentVolume): Quantity => Quantity.parse(spec.capacity?.storage ?? 0);

export const requestedStorage = ({ spec }: PersistentVolumeClaim): Quantity =>
  Quantity.parse(spec.resources?.requests?.storage ?? 0);

/** A reference with no uid is a reservation by name. One with another uid is to an earlier claim of that name. */
export function isReservedFor({ spec: { claimRef } }: PersistentVolume, { metadata }: PersistentVolumeClaim): boolean {
  return (
    claimRef?.name === metadata.name &&
    claimRef.namespace === metadata.namespace &&
    (claimRef.uid ?? metadata.uid) === metadata.uid
  );
}

/** It has the size and the modes that the claim asks for. */
export function satisfiesClaim(volume: PersistentVolume, claim: PersistentVolumeClaim): boolean {
  return (
    !isDeleting(volume) &&
    (volume.spec.volumeMode ?? 'Filesystem') === (claim.spec.volumeMode ?? 'Filesystem') &&
    (claim.spec.accessModes ?? []).every((mode) => volume.spec.accessModes?.includes(mode)) &&
    volumeCapacity(volume).compare(requestedStorage(claim)) >= 0
  );
}

/** The claim may have it, if it asks for it by name. */
export function isFreeFor(volume: PersistentVolume, claim: PersistentVolumeClaim): boolean {
  return (
    !volume.spec.claimRef &&
    (volume.spec.storageClassName ?? '') === (claim.spec.storageClassName ?? '') &&
    satisfiesClaim(volume, claim)
  );
}

/** It may be chosen for a claim that names no volume. */
export function matchesClaim(volume: PersistentVolume, claim: PersistentVolumeClaim): boolean {
  return isFreeFor(volume, claim) && matchesSelector(claim.spec.selector ?? {}, volume.metadata.labels);
}

export function isReachableFrom({ spec }: PersistentVolume, node: Node): boolean {
  return !spec.nodeAffinity?.required || matchesNodeSelector(spec.nodeAffinity.required, node);
}
