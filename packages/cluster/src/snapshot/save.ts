import { rmSync } from 'node:fs';
import { requireRunning } from '../manage/nodes.ts';
import { ETCD_HEALTH_PATH } from '../parts/control-plane.ts';
import { identities } from '../parts/credentials/identities.ts';
import type { ClusterConfig } from '../parts/folder/config.ts';
import type { DataFolder } from '../parts/folder/data-folder.ts';
import { withLock } from '../parts/folder/lock.ts';
import { LocalCluster } from '../parts/local-cluster.ts';
import { toFlags } from '../parts/supervisor/component.ts';
import { answersOk } from '../parts/supervisor/probe.ts';
import type { Caller } from '../system/caller.ts';
import { ClusterError } from '../system/cluster-error.ts';
import { requirePrograms, run, snapshotPrograms } from '../system/programs.ts';
import { discardPrevious } from '../up/etcd-data/swap.ts';
import { recover } from '../up/recovery.ts';
import { ENCRYPTION_MEMBER, KEY_MEMBERS, writeSnapshot } from './file.ts';
import { captureVolumes } from './volumes/capture.ts';

export const ENCRYPTION_FLAG = '--encryption-provider-config=';

/** The file with the keys that Secrets are encrypted with, if they are. */
export function encryptionFile({ flags }: ClusterConfig): string | undefined {
  return flags.apiserver?.findLast((flag) => flag.startsWith(ENCRYPTION_FLAG))?.slice(ENCRYPTION_FLAG.length);
}

/** A member that has no leader may be behind, and so may lack writes that were acknowledged. */
async function healthyMember(cluster: LocalCluster): Promise<string> {
  const tls = await cluster.tlsAs('apiserver-to-etcd', identities.apiServerToEtcd);
  for (const url of cluster.urls('etcd')) if (await answersOk(url + ETCD_HEALTH_PATH, tls)) return url;
  throw new ClusterError(
    `No etcd member is healthy, so there is nothing to save. See: ${cluster.folder.command('logs etcd')}`,
  );
}

/** Saves every object of a running cluster, with the keys that they need, into one file. With `volumes`, the claims' data too. */
export async function saveSnapshot(
  folder: DataFolder,
  file: string,
  { volumes = false } = {},
  caller: Caller = {},
): Promise<void> {
  requirePrograms(snapshotPrograms);
  requireRunning(folder);
  await withLock(folder, async () => {
    await recover(folder);
    const cluster = new LocalCluster(folder, requireRunning(folder));
    const { certFile: cert, keyFile: key } = cluster.pki.files('apiserver-to-etcd');
    const access = toFlags({
      endpoints: await healthyMember(cluster),
      cacert: cluster.pki.files('etcd-ca').certFile,
      cert,
      key,
    });
    const database = folder.path('run', 'snapshot.db');
    const encryption = encryptionFile(cluster.config);
    const saveObjects = () => run('etcdctl', [...access, 'snapshot', 'save', database]);
    // The next command clears this place too, if this one is killed.
    const scratch = folder.path('restore', 'staged');
    try {
      if (!volumes) await saveObjects();
      const volumeMembers = volumes ? await captureVolumes(cluster, scratch, saveObjects, caller) : {};
      await writeSnapshot(
        file,
        {
          'cluster.json': folder.path('cluster.json'),
          ...Object.fromEntries(KEY_MEMBERS.map((name) => [name, folder.path('pki', name)])),
          ...(encryption && { [ENCRYPTION_MEMBER]: encryption }),
          'etcd.db': database,
          ...volumeMembers,
        },
        caller.signal,
      );
    } finally {
      discardPrevious(folder);
      rmSync(database, { force: true });
    }
  });
}
