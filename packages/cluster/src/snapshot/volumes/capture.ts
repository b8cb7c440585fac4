// While the pods that mount a claim are frozen, their files are as a crash would leave them, which any database can
// start from. etcd's database is copied in the same pause, so the objects are those of the same moment.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '@coracle/api';
import { Client } from '@coracle/client';
import type { LocalCluster } from '../../parts/local-cluster.ts';
import { whileFrozen } from '../../parts/nodes/freezer.ts';
import type { Caller } from '../../system/caller.ts';
import { ClusterError } from '../../system/cluster-error.ts';
import { VOLUMES_MEMBER } from '../file.ts';
import { packFolder } from './archive.ts';
import type { SavedVolume } from './places.ts';
import { type FoundVolume, surveyVolumes } from './survey.ts';

const ATTEMPTS = 5;

/** Returns the snapshot's members, as `writeSnapshot` takes them. */
async function packAll(volumes: readonly FoundVolume[], scratch: string, signal?: AbortSignal) {
  const members: Record<string, string> = { [VOLUMES_MEMBER]: join(scratch, VOLUMES_MEMBER) };
  const saved: SavedVolume[] = [];
  for (const [index, { source, ...volume }] of volumes.entries()) {
    const member = `volume-${index}.tar`;
    saved.push(source ? { ...volume, member } : volume);
    if (!source) continue;
    members[member] = join(scratch, member);
    await packFolder(source, join(scratch, member), signal).catch((error) => {
      signal?.throwIfAborted();
      throw new ClusterError(`Cannot copy the data of the claim ${volume.claim}: ${messageOf(error)}`);
    });
  }
  writeFileSync(join(scratch, VOLUMES_MEMBER), JSON.stringify(saved));
  return members;
}

/** Copies the claims' data into `scratch`, and has `saveObjects` called at the same moment of the cluster's life. */
export async function captureVolumes(
  cluster: LocalCluster,
  scratch: string,
  saveObjects: () => Promise<unknown>,
  { signal, notify }: Caller,
): Promise<Record<string, string>> {
  mkdirSync(scratch, { recursive: true, mode: 0o700 });
  const client = await Client.fromKubeconfig({ kubeconfig: cluster.folder.kubeconfig, signal });
  await using _ = { [Symbol.asyncDispose]: () => client.close() };
  for (let attempt = 1; attempt <= ATTEMPTS; attempt++) {
    const before = await surveyVolumes(cluster, client);
    const copy = async () => {
      await saveObjects();
      const [packing] = await Promise.allSettled([packAll(before.volumes, scratch, signal)]);
      signal?.throwIfAborted();
      // The controllers and the agents run on. A pod that they have started meanwhile was not frozen.
      if (!isDeepStrictEqual(await surveyVolumes(cluster, client), before)) return undefined;
      if (packing.status === 'rejected') throw packing.reason;
      return packing.value;
    };
    const cgroups = before.writers.flatMap((writer) => ('cgroup' in writer ? [writer.cgroup] : []));
    const members = await whileFrozen(cgroups, copy, { signal });
    if (!members) continue;
    for (const omission of before.omissions) notify?.(omission);
    return members;
  }
  throw new ClusterError(
    `Claims, or pods that mount them, came or went during each of ${ATTEMPTS} attempts to copy the volumes. Nothing was saved. Try again when the cluster is at rest.`,
  );
}
