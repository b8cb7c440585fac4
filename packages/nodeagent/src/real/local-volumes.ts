import { messageOf, Nodes, pendingDeletionOrders } from '@coracle/api';
import type { Environment } from '@coracle/client';
import { Wakeup } from '../system/timing.ts';
import type { LocalFolders } from './files/local-folders.ts';

const RETRY_MS = 10_000;

/**
 * Deletes the folders that the Node holds an order for. That a PersistentVolume is missing is no such order: the
 * cluster may have been restored from an older snapshot, or the volume's policy may have been Retain.
 */
export async function reclaimLocalVolumes(environment: Environment, nodeName: string, folders: LocalFolders) {
  const { client, informers, log, signal } = environment;
  const nodes = informers.of(Nodes, { fieldSelector: `metadata.name=${nodeName}` });
  const changed = new Wakeup();
  nodes.subscribe(changed.notify);

  while (!signal.aborted) {
    let retryIn = Number.POSITIVE_INFINITY;
    for (const { annotation, volumeName } of nodes.list().flatMap(pendingDeletionOrders)) {
      try {
        if (await folders.remove(volumeName)) log.info({ volume: volumeName }, "deleted a volume's folder");
        const done = { metadata: { annotations: { [annotation]: null } } };
        await client.patch(Nodes, { name: nodeName }, done, { signal });
      } catch (error) {
        log.warn({ volume: volumeName, error: messageOf(error) }, 'cannot reclaim a volume; will retry');
        retryIn = RETRY_MS;
      }
    }
    await changed.wait(signal, retryIn);
  }
}
