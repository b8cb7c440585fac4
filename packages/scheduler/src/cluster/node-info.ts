import { fullImageName, type Labels, type Node } from '@coracle/api';
import { type Amounts, count, toAmounts } from './amounts.ts';
import type { HostPort, PodInfo } from './pod-info.ts';

export const ZONE_LABEL = 'topology.kubernetes.io/zone';

/** For scoring, a pod that requests nothing counts as this much, so that such pods still spread out. */
const NON_ZERO_REQUESTS = { cpu: 100, memory: 200 * 2 ** 20 };

export const loadOf = (podInfo: PodInfo, resource: 'cpu' | 'memory'): number =>
  podInfo.requests.get(resource) ?? NON_ZERO_REQUESTS[resource];

/** What is taken on one node. It is apart from the Node, because either may be heard of first. */
export class NodeUsage {
  readonly podInfos = new Set<PodInfo>();
  readonly requested: Amounts = new Map();
  readonly hostPorts = new Set<HostPort>();
  readonly load = { cpu: 0, memory: 0 };

  add(podInfo: PodInfo): void {
    this.podInfos.add(podInfo);
    for (const port of podInfo.hostPorts) this.hostPorts.add(port);
    this.#account(podInfo, 1);
  }

  remove(podInfo: PodInfo): void {
    this.podInfos.delete(podInfo);
    for (const port of podInfo.hostPorts) this.hostPorts.delete(port);
    if (this.#isExact(podInfo)) this.#account(podInfo, -1);
    else this.#recount();
  }

  /** A pod that names its node may request `1e300`. A sum that large has lost the other pods' share. */
  #isExact({ requests }: PodInfo): boolean {
    const sums = [...requests.keys()].map((name) => this.requested.get(name));
    return [this.load.cpu, this.load.memory, ...sums].every(Number.isSafeInteger);
  }

  #recount(): void {
    this.requested.clear();
    Object.assign(this.load, { cpu: 0, memory: 0 });
    for (const podInfo of this.podInfos) this.#account(podInfo, 1);
  }

  #account(podInfo: PodInfo, sign: 1 | -1): void {
    for (const [name, amount] of podInfo.requests) count(this.requested, name, sign * amount);
    this.load.cpu += sign * loadOf(podInfo, 'cpu');
    this.load.memory += sign * loadOf(podInfo, 'memory');
  }
}

/** A node with its pods. */
export interface NodeInfo {
  readonly name: string;
  readonly node: Node;
  readonly labels: Labels;
  readonly allocatable: Amounts;
  /** The part of `allocatable` that every decision reads of every node. */
  readonly room: Readonly<Record<'cpu' | 'memory' | 'pods', number>>;
  readonly zone: string | undefined;
  /** Bytes, by each of an image's names. */
  readonly images: ReadonlyMap<string, number>;
  readonly usage: NodeUsage;
}

export function toNodeInfo(node: Node, usage: NodeUsage): NodeInfo {
  const images = (node.status.images ?? []).flatMap(({ names = [], sizeBytes = 0 }) =>
    names.map((name) => [fullImageName(name), Number(sizeBytes)] as const),
  );
  const allocatable = toAmounts(Object.entries(node.status.allocatable ?? {}));
  const [cpu = 0, memory = 0, pods = 0] = ['cpu', 'memory', 'pods'].map((name) => allocatable.get(name));
  return {
    name: node.metadata.name,
    node,
    // With no prototype, a topology key such as `constructor` finds nothing.
    labels: Object.assign(Object.create(null), node.metadata.labels),
    allocatable,
    room: { cpu, memory, pods },
    zone: node.metadata.labels?.[ZONE_LABEL],
    images: new Map(images),
    usage,
  };
}
