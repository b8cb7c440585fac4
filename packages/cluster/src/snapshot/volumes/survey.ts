// What the claims of a running cluster hold, and who writes to it.
import {
  isReachableFrom,
  type Node,
  Nodes,
  objectKey,
  type PersistentVolume,
  PersistentVolumeClaims,
  PersistentVolumes,
  type Pod,
  Pods,
} from '@coracle/api';
import type { Client } from '@coracle/client';
import type { LocalCluster } from '../../parts/local-cluster.ts';
import { podCgroup } from '../../parts/nodes/freezer.ts';
import { liesInAnother, locate, plainPath, type SavedVolume } from './places.ts';

export interface FoundVolume extends Omit<SavedVolume, 'member'> {
  /** Its folder on the machine, if it has one yet. */
  source: string | undefined;
}

export interface VolumeSurvey {
  volumes: FoundVolume[];
  /** The pods that mount a claim. One that does not run has no cgroup, and its phase tells whether it has run. */
  writers: ({ uid: string; cgroup: string } | { uid: string; phase: string | undefined })[];
  /** A sentence for each claim whose data a snapshot cannot hold. */
  omissions: string[];
}

const isLocal = ({ config }: LocalCluster, node: string | undefined) => config.nodes.some(({ name }) => name === node);

/** A `hostPath` that is tied to no node may have a folder on each. Gives a reason for each one that cannot be saved. */
function foldersOf(cluster: LocalCluster, claim: string, volume: PersistentVolume, nodes: readonly Node[]) {
  const given = (volume.spec.local ?? volume.spec.hostPath)?.path;
  if (given === undefined) return ['its volume is neither local nor a hostPath'];
  const path = plainPath(given);
  return nodes
    .filter((node) => isReachableFrom(volume, node))
    .map(({ metadata: { name: node } }): FoundVolume | string => {
      if (!isLocal(cluster, node)) return `${node} is another machine`;
      const found = locate(cluster.folder, cluster.config.mounts, { node, path });
      if ('objection' in found) return `${path} cannot be replaced, since ${found.objection}`;
      return { node, path, claim, source: found.exists ? found.place : undefined };
    });
}

function writersAmong(cluster: LocalCluster, pods: readonly Pod[]): VolumeSurvey['writers'] {
  const mountsClaim = ({ spec }: Pod) => spec.volumes?.some((each) => each.persistentVolumeClaim ?? each.ephemeral);
  return pods
    .filter((pod) => isLocal(cluster, pod.spec.nodeName) && mountsClaim(pod))
    .map(({ metadata: { uid }, spec, status }) => {
      const cgroup = podCgroup(cluster.folder, spec.nodeName ?? '', uid);
      return cgroup ? { uid, cgroup } : { uid, phase: status.phase };
    });
}

export async function surveyVolumes(cluster: LocalCluster, client: Client): Promise<VolumeSurvey> {
  const { items: nodes } = await client.list(Nodes, { labelSelector: '!coracle.dev/simulated' });
  const { items: claims } = await client.list(PersistentVolumeClaims);
  const { items: persistent } = await client.list(PersistentVolumes);
  const { items: pods } = await client.list(Pods);
  const byName = new Map(persistent.map((volume) => [volume.metadata.name, volume]));

  const found = new Map<string, FoundVolume>();
  const omissions = new Set<string>();
  for (const { metadata, spec } of claims) {
    const [claim, volume] = [objectKey(metadata), byName.get(spec.volumeName ?? '')];
    for (const each of volume ? foldersOf(cluster, claim, volume, nodes) : []) {
      if (typeof each === 'string') omissions.add(`The data of the claim ${claim} is not saved: ${each}.`);
      else found.set(each.node + each.path, each);
    }
  }
  const places = new Set(found.keys());
  return {
    volumes: [...found.values()].filter((volume) => !liesInAnother(volume, places)),
    writers: writersAmong(cluster, pods),
    omissions: [...omissions],
  };
}
