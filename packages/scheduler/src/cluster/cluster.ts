import {
  type Labels,
  type Node,
  objectKey,
  type PersistentVolume,
  type PersistentVolumeClaim,
  type PodDisruptionBudget,
  type StorageClass,
} from '@coracle/api';
import { count } from './amounts.ts';
import { type NodeInfo, NodeUsage, toNodeInfo } from './node-info.ts';
import type { PodInfo } from './pod-info.ts';
import { type SimilarPods, SimilarPodsIndex } from './similar-pods.ts';
import { Stopwatch } from './stopwatch.ts';

/** The objects besides nodes and pods that a decision looks up. */
export interface Lookups {
  namespaceLabels(name: string): Labels | undefined;
  claim(namespace: string, name: string): PersistentVolumeClaim | undefined;
  volume(name: string): PersistentVolume | undefined;
  volumes(): Iterable<PersistentVolume>;
  storageClass(name: string): StorageClass | undefined;
  budgets(): Iterable<PodDisruptionBudget>;
}

export interface AssignedPod {
  readonly podInfo: PodInfo;
  readonly nodeName: string;
}

/** The scheduler's picture of the cluster, bindings in flight included. Each change costs the same at any size. */
export class Cluster {
  readonly lookups: Lookups;
  readonly stopwatch = new Stopwatch();
  readonly groups = new SimilarPodsIndex(this.stopwatch);
  /** How many placed pods use each claim, by `namespace/name`. */
  readonly claimUsers = new Map<string, number>();
  /** How many placed pods have each priority. */
  readonly priorities = new Map<number, number>();
  /** The node promised to each claim that is being bound, by the claim's uid. */
  readonly promisedNodes = new Map<string, string>();
  /** The names of the volumes promised to those claims. */
  readonly promisedVolumes = new Set<string>();

  readonly #nodeInfos = new Map<string, NodeInfo>();
  readonly #usages = new Map<string, NodeUsage>();
  readonly #assigned = new Map<string, AssignedPod & { readonly group: SimilarPods }>();
  #ordered: NodeInfo[] | undefined;

  constructor(lookups: Lookups) {
    this.lookups = lookups;
  }

  /** Zones take turns, so that any stretch of the list samples all of them. */
  get nodeInfos(): readonly NodeInfo[] {
    this.#ordered ??= interleaveZones(this.#nodeInfos.values());
    return this.#ordered;
  }

  nodeInfo(name: string): NodeInfo | undefined {
    return this.#nodeInfos.get(name);
  }

  setNode(node: Node): void {
    this.#nodeInfos.set(node.metadata.name, toNodeInfo(node, this.#usage(node.metadata.name)));
    this.#ordered = undefined;
  }

  removeNode(name: string): void {
    this.#nodeInfos.delete(name);
    this.#ordered = undefined;
    this.#dropIfUnused(name);
  }

  assigned(uid: string): AssignedPod | undefined {
    return this.#assigned.get(uid);
  }

  /** Replaces whatever was known of the same pod. */
  place(podInfo: PodInfo, nodeName: string): void {
    this.remove(podInfo.uid);
    this.#assigned.set(podInfo.uid, { podInfo, nodeName, group: this.groups.join(podInfo.traits, nodeName) });
    this.#usage(nodeName).add(podInfo);
    this.#account(podInfo, 1);
  }

  /** Returns whether the pod was placed. */
  remove(uid: string): boolean {
    const assigned = this.#assigned.get(uid);
    if (!assigned) return false;
    this.#assigned.delete(uid);
    this.groups.leave(assigned.group, assigned.nodeName);
    this.#usage(assigned.nodeName).remove(assigned.podInfo);
    this.#dropIfUnused(assigned.nodeName);
    this.#account(assigned.podInfo, -1);
    return true;
  }

  /** Adds the pods of a group to the count for each value of a node label. */
  countByDomain(group: SimilarPods, topologyKey: string, counts: Map<string, number>, weight = 1): void {
    this.stopwatch.tick();
    for (const [nodeName, pods] of group.podsByNode) {
      const domain = this.#nodeInfos.get(nodeName)?.labels[topologyKey];
      if (domain !== undefined) count(counts, domain, pods * weight);
    }
  }

  #account({ priority, claims, traits: { namespace } }: PodInfo, sign: 1 | -1): void {
    count(this.priorities, priority, sign);
    for (const name of claims) count(this.claimUsers, objectKey({ namespace, name }), sign);
  }

  #usage(nodeName: string): NodeUsage {
    const usage = this.#usages.get(nodeName) ?? new NodeUsage();
    this.#usages.set(nodeName, usage);
    return usage;
  }

  #dropIfUnused(nodeName: string): void {
    if (this.#nodeInfos.has(nodeName) || this.#usages.get(nodeName)?.podInfos.size) return;
    this.#usages.delete(nodeName);
  }
}

function interleaveZones(nodeInfos: Iterable<NodeInfo>): NodeInfo[] {
  const seen = new Map<string | undefined, number>();
  const rounds: NodeInfo[][] = [];
  for (const nodeInfo of nodeInfos) {
    const round = seen.get(nodeInfo.zone) ?? 0;
    count(seen, nodeInfo.zone, 1);
    rounds[round] ??= [];
    rounds[round].push(nodeInfo);
  }
  return rounds.flat();
}
