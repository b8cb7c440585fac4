// A volume is released when its claim is deleted. Its reclaim policy then says whether the data goes too.
import {
  deletionOrder,
  isDeleting,
  LOCAL_PROVISIONER,
  localVolumePath,
  matchesNodeSelector,
  type Node,
  Nodes,
  type PersistentVolume,
  PersistentVolumes,
} from '@coracle/api';
import { addFinalizer, type Client, removeFinalizer } from '@coracle/client';
import { PROVISIONED_BY, RECLAIM_FINALIZER } from './local.ts';

export type ReclaimStep = 'none' | 'addFinalizer' | 'deleteVolume' | 'deleteData' | 'keepData';

/**
 * The order to delete the data is given last, when nothing can bring the volume back. The finalizer makes sure that it
 * is given, also for a volume that was deleted before its claim.
 */
export function planReclaim(volume: PersistentVolume): ReclaimStep {
  const { metadata, spec, status } = volume;
  if (metadata.annotations?.[PROVISIONED_BY] !== LOCAL_PROVISIONER) return 'none';
  const isDisposable = status.phase === 'Released' && spec.persistentVolumeReclaimPolicy === 'Delete';
  if (!isDeleting(volume)) {
    if (!metadata.finalizers?.includes(RECLAIM_FINALIZER)) return 'addFinalizer';
    return isDisposable ? 'deleteVolume' : 'none';
  }
  if (status.phase === 'Bound' || !metadata.finalizers?.includes(RECLAIM_FINALIZER)) return 'none';
  return isDisposable && spec.local?.path === localVolumePath(metadata.name) ? 'deleteData' : 'keepData';
}

/** A simulated node has no folders, and would never clear an order. */
function holdsFolderOf({ spec }: PersistentVolume, node: Node): boolean {
  const selector = spec.nodeAffinity?.required;
  return !!selector && matchesNodeSelector(selector, node) && !node.metadata.labels?.['coracle.dev/simulated'];
}

export async function reclaim(client: Client, volume: PersistentVolume, nodes: () => Node[]): Promise<unknown> {
  const { name, uid, resourceVersion } = volume.metadata;
  switch (planReclaim(volume)) {
    case 'none':
      return;
    case 'addFinalizer':
      return addFinalizer(client, PersistentVolumes, volume, RECLAIM_FINALIZER);
    case 'deleteVolume':
      return client.delete(PersistentVolumes, { name }, { preconditions: { uid, resourceVersion } });
    case 'deleteData':
      for (const node of nodes().filter((each) => holdsFolderOf(volume, each)))
        await client.patch(Nodes, node.metadata, deletionOrder(uid, name));
      return removeFinalizer(client, PersistentVolumes, volume, RECLAIM_FINALIZER);
    case 'keepData':
      return removeFinalizer(client, PersistentVolumes, volume, RECLAIM_FINALIZER);
  }
}
