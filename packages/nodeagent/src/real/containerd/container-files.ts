// CRI reports what a container has written only every ten seconds, in which a pod can fill a disk. So the agent asks
// containerd where the files are, and measures them itself.

import type { ContainerFiles, ContainerRun } from '../../model/runtime.ts';
import { type CriConnection, ignoreNotFound } from './cri-connection.ts';

export async function findContainerFiles(cri: CriConnection, run: ContainerRun): Promise<ContainerFiles | undefined> {
  const record = await cri.call('Containers.Get', { id: run.id }).catch(ignoreNotFound);
  if (!record) return undefined;
  const { snapshotter, snapshotKey, spec } = record.container;
  const { mounts = [] }: { mounts?: { source?: string }[] } = JSON.parse(spec.value.toString());
  const isRuntimesOwn = (path: string) =>
    path.includes(`/containers/${run.id}/volumes/`) ||
    ['hostname', 'resolv.conf'].some((file) => path.endsWith(`/sandboxes/${run.sandboxId}/${file}`));
  return {
    layer: await findLayer(cri, snapshotter, snapshotKey).catch(ignoreNotFound),
    others: mounts.map(({ source = '' }) => source).filter(isRuntimesOwn),
  };
}

async function findLayer(cri: CriConnection, snapshotter: string, key: string): Promise<ContainerFiles['layer']> {
  const [mount] = (await cri.call('Mounts', { snapshotter, key })).mounts;
  const upper = mount?.options.find((option) => option.startsWith('upperdir='));
  if (upper) return { path: upper.slice('upperdir='.length), ofImage: { bytes: 0, inodes: 0 } };
  if (!mount || snapshotter !== 'native') return undefined;

  // This snapshotter gives each container a copy of the whole image.
  const { parent } = (await cri.call('Stat', { snapshotter, key })).info;
  const { size, inodes } = await cri.call('Usage', { snapshotter, key: parent });
  return { path: mount.source, ofImage: { bytes: size, inodes } };
}
