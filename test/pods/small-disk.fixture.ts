import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmdirSync, statfsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client } from '@coracle/client';
import { coracleEntry, imageArchive, tool } from '../support/index.ts';

/** Holds a mount namespace with the disk in it. When its input closes, however that comes about, it purges the cluster. */
const holder = `mount -t tmpfs -o "size=$1,nr_inodes=50k" tmpfs "$2" || exit
echo mounted; read -r _
exec "$3" "$4" down --purge --dir "$2/data" >/dev/null`;

/** A whole cluster, etcd included, on a small file system that only its own processes see. */
export async function startOnSmallDisk(megabytes: number, upArguments: string[]) {
  const disk = mkdtempSync(join(tmpdir(), 'coracle-disk-'));
  const shell = ['sh', '-c', holder, 'sh', `${megabytes}m`, disk, process.execPath, coracleEntry];
  const child = spawn('unshare', ['--mount', ...shell], { stdio: ['pipe', 'pipe', 'inherit'], detached: true });
  await once(child.stdout, 'data');

  const root = `/proc/${child.pid}/root${disk}`;
  const inside = [`--target=${child.pid}`, '--mount', process.execPath, coracleEntry];
  const coracle = tool('nsenter', inside, { CORACLE_DIR: join(disk, 'data') });
  await coracle(['up', ...upArguments]);
  await coracle(['image', 'load', await imageArchive('busybox:1.36')]);
  const kubeconfig = join(root, 'data', 'kubeconfig');
  const client = await Client.fromKubeconfig({ kubeconfig });
  return {
    /** The disk, as this process reaches it. */
    root,
    client,
    coracle,
    kubectl: (namespace = 'default') =>
      tool('kubectl', [`--namespace=${namespace}`, '--cache-dir='], { KUBECONFIG: kubeconfig }),
    freeMegabytes: () => (statfsSync(root).bavail * statfsSync(root).bsize) / 2 ** 20,
    async stop() {
      await client.close();
      child.stdin.end();
      await once(child, 'exit');
      rmdirSync(disk);
    },
  };
}
