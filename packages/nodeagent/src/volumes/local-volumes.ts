import { existsSync, readdirSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, PersistentVolumes } from '@coracle/api';
import { type Environment, Informer } from '@coracle/client';
import { nodePath } from '../host/host-path.ts';
import { unmountAndRemove } from '../host/mounts.ts';
import { Bell } from '../timing.ts';

/** Where the default StorageClass puts its volumes, each in a folder of the volume's name. */
export const localVolumeFolder = '/var/lib/coracle/volumes';

/** Beside the folder of a volume whose reclaim policy is Retain. Once the volume is gone, nothing else says so. */
const retainSuffix = '.retain';

/** Deletes the folder of each provisioned volume that no longer exists, also if it went while the node was off. */
export async function reclaimLocalVolumes({ client, log, signal }: Environment, hostPathRoot: string): Promise<void> {
  const volumes = new Informer(client, PersistentVolumes, { signal, log });
  const changed = new Bell();
  volumes.subscribe(changed.ring);
  await volumes.synced;

  async function reclaim(folder: string, name: string): Promise<void> {
    const marker = join(folder, name + retainSuffix);
    // The cache may not have heard of a new volume yet, and data is deleted only on the server's word.
    const volume = volumes.get(name) ?? (await client.find(PersistentVolumes, { name }, { signal }));
    if (volume?.spec.persistentVolumeReclaimPolicy === 'Retain') await writeFile(marker, '', { flag: 'a' });
    else if (volume) await rm(marker, { force: true });
    else if (!existsSync(marker)) await unmountAndRemove(join(folder, name));
  }

  while (!signal.aborted) {
    let retryIn = Number.POSITIVE_INFINITY;
    const folder = nodePath(hostPathRoot, localVolumeFolder);
    for (const entry of existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : []) {
      if (!entry.isDirectory()) continue;
      await reclaim(folder, entry.name).catch((error) => {
        log.warn({ volume: entry.name, error: messageOf(error) }, 'cannot reclaim a volume; will retry');
        retryIn = 10_000;
      });
    }
    await changed.wait(signal, retryIn);
  }
}
