// The two points at which a plugin takes part in a decision. Upstream's scheduling framework has more of them:
// `preFilter` here is its PreFilter, which returns its Filter, and `score` is its PreScore, Score and NormalizeScore in
// one.
import type { Pod, Verdict } from '@coracle/api';
import type { Cluster } from '../cluster/cluster.ts';
import type { NodeInfo } from '../cluster/node-info.ts';
import type { PodInfo } from '../cluster/pod-info.ts';

/** The pod to be placed. */
export interface PendingPod {
  readonly pod: Pod;
  readonly podInfo: PodInfo;
}

/**
 * What may make room for a refused pod. A new or changed node always may. An assigned pod that changes counts as
 * deleted and added, and a nomination that is withdrawn as deleted.
 */
export type ClusterEvent =
  'nodeChanged' | 'assignedPodAdded' | 'assignedPodDeleted' | 'storageChanged' | 'namespaceChanged';

/** A verdict before the plugin's name is put on it. */
export interface Reason extends Omit<Verdict, 'plugin'> {
  /** Removing pods from the node might lift it. */
  readonly isPreemptible?: boolean;
}

/** Returns nothing if the node will do. */
export type Filter = (nodeInfo: NodeInfo) => readonly Reason[] | undefined;

export interface FilterPlugin {
  readonly name: string;
  readonly retryOn: readonly ClusterEvent[];
  /**
   * Does the work that is the same for all nodes. Returns a filter for them, or a reason that holds on every node,
   * or nothing if the pod gives this plugin nothing to check.
   */
  preFilter(pending: PendingPod, cluster: Cluster): Filter | Reason | undefined;
}

export interface ScorePlugin {
  readonly name: string;
  readonly weight: number;
  /** From 0 to 100 for each node, or nothing if it has no preference. */
  score(pending: PendingPod, nodeInfos: readonly NodeInfo[], cluster: Cluster): number[] | undefined;
}

/** Stretches values so that the lowest is 0 and the highest 100. */
export function normalizeScores(values: readonly number[]): number[] | undefined {
  const lowest = values.reduce((a, b) => Math.min(a, b));
  const range = values.reduce((a, b) => Math.max(a, b)) - lowest;
  return range === 0 ? undefined : values.map((value) => (100 * (value - lowest)) / range);
}
