import type { Pod, Verdict } from '@coracle/api';
import type { Cluster } from '../cluster/cluster.ts';
import type { Host } from '../cluster/host.ts';
import type { Tenant } from '../cluster/tenant.ts';

/** The pod to be placed. */
export interface Candidate {
  readonly pod: Pod;
  readonly tenant: Tenant;
}

/** What may make room for a refused pod. A new or changed node always may. */
export type Happening = 'nodeChanged' | 'podPlaced' | 'podLeft' | 'storageChanged' | 'namespaceChanged';

/** A verdict before the plugin's name is put on it. */
export interface Objection extends Omit<Verdict, 'plugin'> {
  /** Removing pods from the node might lift it. */
  readonly isPreemptible?: boolean;
}

/** Returns nothing if the node will do. */
export type NodeTest = (host: Host) => readonly Objection[] | undefined;

export interface Filter {
  readonly name: string;
  readonly retryOn: readonly Happening[];
  /**
   * Does the work that is the same for all nodes. Returns a test for them, or an objection to the pod wherever it
   * goes, or nothing if the pod gives this plugin nothing to check.
   */
  prepare(candidate: Candidate, cluster: Cluster): NodeTest | Objection | undefined;
}

export interface Scorer {
  readonly name: string;
  readonly weight: number;
  /** From 0 to 100 for each host, or nothing if it has no preference. */
  score(candidate: Candidate, hosts: readonly Host[], cluster: Cluster): number[] | undefined;
}

/** Stretches values so that the lowest is 0 and the highest 100. */
export function stretch(values: readonly number[]): number[] | undefined {
  const lowest = values.reduce((a, b) => Math.min(a, b));
  const range = values.reduce((a, b) => Math.max(a, b)) - lowest;
  return range === 0 ? undefined : values.map((value) => (100 * (value - lowest)) / range);
}
