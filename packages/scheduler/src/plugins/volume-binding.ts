import {
  isDeleting,
  isReachableFrom,
  isReservedFor,
  matchesClaim,
  type PersistentVolume,
  type PersistentVolumeClaim,
  requestedStorage,
  SELECTED_NODE,
  type StorageClass,
  volumeCapacity,
} from '@coracle/api';
import type { Cluster } from '../cluster/cluster.ts';
import type { NodeInfo } from '../cluster/node-info.ts';
import type { FilterPlugin, PendingPod, Reason } from './plugin.ts';

/** What must happen to a claim before its pod is bound. Without a volume, one is to be provisioned. */
export interface ClaimPlan {
  readonly claim: PersistentVolumeClaim;
  readonly volume?: PersistentVolume;
}

interface WaitingClaim {
  readonly claim: PersistentVolumeClaim;
  readonly storageClass: StorageClass;
  /** The smallest first. */
  readonly volumes: readonly PersistentVolume[];
}

interface Needs {
  readonly bound: PersistentVolume[];
  readonly waiting: WaitingClaim[];
}

export const isBound = (claim: PersistentVolumeClaim): boolean =>
  Boolean(claim.spec.volumeName) && claim.status.phase === 'Bound';

/** A pod goes where its volumes are, or where they can be found or made. */
export const volumeBinding: FilterPlugin = {
  name: 'VolumeBinding',
  retryOn: ['storageChanged'],
  preFilter(pending, cluster) {
    if (pending.podInfo.claims.length === 0) return undefined;
    const needs = needsOf(pending, cluster);
    if ('reason' in needs) return needs;
    return (nodeInfo) => {
      if (!needs.bound.every((volume) => isReachableFrom(volume, nodeInfo.node))) {
        return [{ reason: "node(s) didn't match PersistentVolume's node affinity" }];
      }
      if (plan(needs.waiting, nodeInfo, cluster)) return undefined;
      const claim = needs.waiting.map((each) => each.claim.metadata.name).join(', ');
      return [{ reason: "node(s) didn't find available persistent volumes to bind", figures: { claim } }];
    };
  },
};

/** For a node that has passed the filter. */
export function planClaims(pending: PendingPod, nodeInfo: NodeInfo, cluster: Cluster): ClaimPlan[] {
  const needs = needsOf(pending, cluster);
  return 'reason' in needs ? [] : (plan(needs.waiting, nodeInfo, cluster) ?? []);
}

function needsOf({ pod, podInfo }: PendingPod, cluster: Cluster): Needs | Reason {
  const { lookups } = cluster;
  const needs: Needs = { bound: [], waiting: [] };
  const ephemeral = ephemeralClaims(pod);
  for (const name of podInfo.claims) {
    cluster.stopwatch.tick();
    const refuse = (reason: string) => ({ reason, figures: { claim: name } });
    const claim = lookups.claim(pod.metadata.namespace, name);
    if (!claim) return refuse(`persistentvolumeclaim "${name}" not found`);
    if (isDeleting(claim)) return refuse(`persistentvolumeclaim "${name}" is being deleted`);
    if (ephemeral.has(name) && !claim.metadata.ownerReferences?.some(({ uid }) => uid === pod.metadata.uid)) {
      return refuse(`persistentvolumeclaim "${name}" was not created for this pod`);
    }
    const { volumeName, storageClassName = '' } = claim.spec;
    if (volumeName && claim.status.phase !== 'Pending') {
      const volume = lookups.volume(volumeName);
      if (!volume)
        return refuse(`persistentvolumeclaim "${name}" bound to non-existent persistentvolume "${volumeName}"`);
      needs.bound.push(volume);
      continue;
    }
    const storageClass = lookups.storageClass(storageClassName);
    if (volumeName || storageClass?.volumeBindingMode !== 'WaitForFirstConsumer') {
      return refuse('pod has unbound immediate PersistentVolumeClaims');
    }
    needs.waiting.push({ claim, storageClass, volumes: volumesFor(claim, cluster) });
  }
  needs.waiting.sort((a, b) => requestedStorage(a.claim).compare(requestedStorage(b.claim)));
  return needs;
}

const ephemeralClaims = ({ metadata, spec }: PendingPod['pod']) =>
  new Set(spec.volumes?.filter((volume) => volume.ephemeral).map((volume) => `${metadata.name}-${volume.name}`));

function volumesFor(claim: PersistentVolumeClaim, cluster: Cluster): PersistentVolume[] {
  const all = [...cluster.lookups.volumes()];
  const reserved = all.find((volume) => isReservedFor(volume, claim));
  if (reserved) return [reserved];
  return all
    .filter((volume) => !cluster.promisedVolumes.has(volume.metadata.name))
    .filter((volume) => volume.status.phase === 'Available' && matchesClaim(volume, claim))
    .sort((a, b) => volumeCapacity(a).compare(volumeCapacity(b)));
}

function canProvision({ provisioner, allowedTopologies = [] }: StorageClass, { labels }: NodeInfo): boolean {
  if (provisioner === 'kubernetes.io/no-provisioner') return false;
  if (allowedTopologies.length === 0) return true;
  return allowedTopologies.some((term) =>
    term.matchLabelExpressions?.every(({ key, values }) => values.some((value) => labels[key] === value)),
  );
}

function plan(waiting: readonly WaitingClaim[], nodeInfo: NodeInfo, cluster: Cluster): ClaimPlan[] | undefined {
  const plans: ClaimPlan[] = [];
  for (const { claim, storageClass, volumes } of waiting) {
    cluster.stopwatch.tick();
    // Another pod has settled where this claim goes, and will see to it.
    const settled = cluster.promisedNodes.get(claim.metadata.uid) ?? claim.metadata.annotations?.[SELECTED_NODE];
    if (settled !== undefined && settled !== nodeInfo.name) return undefined;
    const isFree = (volume: PersistentVolume) => plans.every((other) => other.volume !== volume);
    const volume = settled ? undefined : volumes.find((each) => isReachableFrom(each, nodeInfo.node) && isFree(each));
    const isTied = volumes.some((each) => each.spec.claimRef);
    if (!settled && !volume && (isTied || !canProvision(storageClass, nodeInfo))) return undefined;
    plans.push({ claim, volume });
  }
  return plans;
}
