// What a node's flags come to.
import type { NodeResource } from './host.ts';

export interface NodeSettings extends ClusterNames {
  name: string;
  ip: string;
  /** Of the agent's HTTPS server. 0 if there is none. */
  port: number;
  labels: Record<string, string>;
  taints: { key: string; value?: string; effect: string }[];
  maxPods: number;
  heartbeatInterval: number;
  /** The first pause before a container that keeps crashing is restarted. */
  crashBackOff?: number;
  eviction: EvictionSettings;
  shutdown?: ShutdownPaths;
}

export interface ClusterNames {
  clusterDns?: string;
  clusterDomain: string;
  /** What host.coracle.internal stands for. */
  machineAddress?: string;
}

export interface EvictionSettings {
  thresholds: Thresholds;
  pressureTransitionPeriod: number;
  /** Unused images are removed while the disk has less than this free. */
  imageGcThreshold: Threshold;
  minimumImageAge: number;
}

export type Thresholds = Record<NodeResource, Threshold>;

/** A level of what is still available: the lesser of an amount and a share of the capacity. */
export interface Threshold {
  amount: number;
  share: number;
}

export interface ShutdownPaths {
  /**
   * Whoever switches the node off makes this file. The agent makes `FILE.listening` once it may have started a pod,
   * and lists in `FILE.pods` those that have yet to stop.
   */
  requestFile: string;
  /** Lists for each pod the runs that a shutdown interrupted. It outlasts the shutdown. */
  recordDir: string;
}
