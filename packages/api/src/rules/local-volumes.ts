// A local volume is a folder on one node. A node may read only the volumes that its pods use, and a volume is deleted
// after its last pod. So the order to delete a folder is an annotation on the Node, which stays there until the
// node's agent has carried it out, however long the node is off.
import type { Node } from '../objects/kinds.generated.ts';

const DELETION_ORDER_PREFIX = 'delete-volume.coracle.dev/';

export const LOCAL_PROVISIONER = 'coracle.dev/local';

/** Where the default StorageClass puts its volumes, each in a folder of the volume's name. */
export const LOCAL_VOLUME_ROOT = '/var/lib/coracle/volumes';

export const localVolumePath = (volumeName: string) => `${LOCAL_VOLUME_ROOT}/${volumeName}`;

/** A folder that a node's agent made, as it lists them at `/volumes`. */
export interface LocalVolumeFolder {
  name: string;
  /** `NAMESPACE/NAME` of the claim that it was made for, where that is known. */
  claim?: string;
}

/** A merge patch for a Node. `uid` tells this order from others: a volume's name may be too long for a key. */
export function deletionOrder(uid: string, volumeName: string) {
  return { metadata: { annotations: { [DELETION_ORDER_PREFIX + uid]: volumeName } } };
}

export function pendingDeletionOrders({ metadata }: Node): { annotation: string; volumeName: string }[] {
  return Object.entries(metadata.annotations ?? {})
    .filter(([annotation]) => annotation.startsWith(DELETION_ORDER_PREFIX))
    .map(([annotation, volumeName = '']) => ({ annotation, volumeName }));
}
