import { isDeleting, type KubeObject, type OwnerReference } from '@coracle/api';

export const ORPHAN = 'orphan';
export const FOREGROUND = 'foregroundDeletion';

const hasFinalizer = ({ metadata }: KubeObject, finalizer: string) => metadata.finalizers?.includes(finalizer) ?? false;

export const isWaitingOn = (object: KubeObject, finalizer: string): boolean =>
  isDeleting(object) && hasFinalizer(object, finalizer);

/** `waiting` is being deleted in the foreground. An owner that cannot be looked up counts as `present`. */
export type OwnerState = 'present' | 'waiting' | 'absent';

export type CollectionPlan =
  | { action: 'none' }
  | { action: 'setOwners'; owners: OwnerReference[] }
  | { action: 'delete'; propagationPolicy: 'Orphan' | 'Foreground' | 'Background' };

/** An object goes when its last owner does. `states` are those of its owner references, in order. */
export function planCollection(
  object: KubeObject,
  states: readonly OwnerState[],
  dependents: readonly KubeObject[],
): CollectionPlan {
  const owners = object.metadata.ownerReferences ?? [];
  const present = owners.filter((_, index) => states[index] === 'present');
  if (present.length === owners.length) return { action: 'none' };
  if (present.length > 0) return { action: 'setOwners', owners: present };

  if (states.includes('waiting') && dependents.length > 0) {
    // A dependent that already waits may be waiting, through a cycle, for this very object.
    const mayDeadlock =
      dependents.some((each) => isWaitingOn(each, FOREGROUND)) && owners.some((owner) => owner.blockOwnerDeletion);
    if (mayDeadlock)
      return { action: 'setOwners', owners: owners.map((owner) => ({ ...owner, blockOwnerDeletion: false })) };
    return { action: 'delete', propagationPolicy: 'Foreground' };
  }
  if (hasFinalizer(object, ORPHAN)) return { action: 'delete', propagationPolicy: 'Orphan' };
  return { action: 'delete', propagationPolicy: hasFinalizer(object, FOREGROUND) ? 'Foreground' : 'Background' };
}

export function blocksDeletionOf(owner: KubeObject, dependent: KubeObject): boolean {
  return (
    dependent.metadata.ownerReferences?.some(
      ({ uid, blockOwnerDeletion }) => uid === owner.metadata.uid && blockOwnerDeletion,
    ) ?? false
  );
}
