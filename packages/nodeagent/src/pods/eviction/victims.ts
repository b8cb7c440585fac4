// Which pod a node gives up when it runs short. The kubelet takes the machine for its own, and evicts until the
// shortage ends. This node may share its machine with a browser and with other nodes, so it first asks who is to blame.

import { type Pod, podResources, Quantity } from '@coracle/api';
import type { NodeResource, Observation } from '../../model/host.ts';
import { allContainers, isCritical } from '../../model/pod.ts';
import { Mi } from './thresholds.ts';

/** How much of one resource a pod takes. */
export interface Consumer {
  pod: Pod;
  /** What its eviction would free. */
  usage: number;
  /** By name, the containers' parts of that. */
  containers: ReadonlyMap<string, number>;
  /** What it has added in about the last minute, on its claims too. It is known only for the disk. */
  growth: number;
}

const PATIENCE_PER_HALVING_MS = 2000;

const NEGLIGIBLE_AMOUNTS = { memory: 64 * Mi, 'ephemeral-storage': 64 * Mi, inodes: 5000, pids: 200 };

const negligible = (resource: NodeResource, { capacity }: Observation) =>
  Math.min(NEGLIGIBLE_AMOUNTS[resource], capacity / 100);

/** The pod that has just written more than the disk has left. Evicting any other first would gain only moments. */
export function findRunaway<C extends Consumer>(
  resource: NodeResource,
  observation: Observation,
  consumers: C[],
): C | undefined {
  return consumers
    .filter(
      ({ pod, growth }) =>
        !isCritical(pod) && growth > Math.max(observation.available, negligible(resource, observation)),
    )
    .sort((a, b) => b.growth - a.growth)[0];
}

/**
 * The pod to evict after a shortage has lasted this long. As with the kubelet, pods that use more than they
 * requested go first, then those of lower priority, then those that are furthest over.
 */
export function chooseVictim<C extends Consumer>(
  resource: NodeResource,
  observation: Observation,
  consumers: C[],
  lasted: number,
): C | undefined {
  const excessOf = ({ pod, usage }: C) => usage - (podResources(pod.spec, 'requests').get(resource)?.value ?? 0);
  const least = negligible(resource, observation);
  const podsHoldMost = consumers.reduce((sum, { usage }) => sum + usage, 0) > observation.capacity / 2;
  const candidates = consumers
    .filter(({ pod }) => !isCritical(pod))
    .map((consumer) => ({ consumer, ...consumer, excess: excessOf(consumer) }))
    .filter(({ excess, growth }) => podsHoldMost || excess >= least || growth >= least / 10);

  // Of the nodes that share a machine, the one with the heaviest pod acts first. That may spare the others' pods.
  const heaviest = Math.max(least, ...candidates.map(({ usage }) => usage));
  const patience = podsHoldMost ? 0 : PATIENCE_PER_HALVING_MS * Math.log2(observation.capacity / 2 / heaviest);
  if (lasted < patience) return undefined;

  candidates.sort(
    (a, b) =>
      Number(b.excess > 0) - Number(a.excess > 0) ||
      (a.pod.spec.priority ?? 0) - (b.pod.spec.priority ?? 0) ||
      b.excess - a.excess,
  );
  return candidates[0]?.consumer;
}

/** In the kubelet's words. */
export function evictionMessage(resource: NodeResource, level: number, available: number, victim: Consumer): string {
  const isBytes = resource === 'memory' || resource === 'ephemeral-storage';
  const show = (amount: number) =>
    isBytes ? Quantity.fromValue(amount - (amount % 1024), 'BinarySI') : Quantity.fromValue(amount);
  const offenders = allContainers(victim.pod).flatMap(({ name, resources }) => {
    const [usage, request] = [victim.containers.get(name) ?? 0, Quantity.parse(resources.requests?.[resource] ?? 0)];
    if (usage <= request.value) return [];
    return `Container ${name} was using ${show(usage)}, request is ${request}, has larger consumption of ${resource}. `;
  });
  const shortage = `Threshold quantity: ${show(level)}, available: ${show(available)}. `;
  return `The node was low on resource: ${resource}. ${shortage}${offenders.join('')}`;
}
