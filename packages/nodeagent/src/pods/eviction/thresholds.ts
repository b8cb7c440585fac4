import { getOwn, Quantity } from '@coracle/api';
import type { NodeResource, Observation, Observations } from '../../model/host.ts';
import type { Threshold, Thresholds } from '../../model/settings.ts';

export const DISK_RESOURCES = ['ephemeral-storage', 'inodes'] as const;
export type DiskResource = (typeof DISK_RESOURCES)[number];
export const isOnDisk = (resource: NodeResource) => resource === 'ephemeral-storage' || resource === 'inodes';

export const [Mi, Gi] = [2 ** 20, 2 ** 30];

/**
 * The kubelet wants a tenth of the disk free. A developer's machine often has less, through no fault of the cluster,
 * and still gigabytes to spare. So on a large machine these are amounts.
 */
export const DEFAULT_THRESHOLDS: Thresholds = {
  memory: { amount: 100 * Mi, share: 0.1 },
  'ephemeral-storage': { amount: 100 * Mi, share: 0.05 },
  inodes: { amount: 10_000, share: 0.05 },
  pids: { amount: 2000, share: 0.05 },
};

export const DEFAULT_IMAGE_GC_THRESHOLD: Threshold = { amount: 5 * Gi, share: 0.15 };

/** A disk can fill within a second. From here on, a pod that is about to fill it is stopped at once. */
const BRAKING_DISTANCES: Record<DiskResource, Threshold> = {
  'ephemeral-storage': { amount: Gi, share: 0.25 },
  inodes: { amount: 100_000, share: 0.25 },
};

const SIGNALS: Record<string, NodeResource> = {
  'memory.available': 'memory',
  'nodefs.available': 'ephemeral-storage',
  'nodefs.inodesFree': 'inodes',
  'pid.available': 'pids',
};

export const levelOf = ({ amount, share }: Threshold, { capacity }: Observation) =>
  Math.floor(Math.min(amount, share * capacity));

export const isBelow = (threshold: Threshold, observation: Observation) =>
  observation.available < levelOf(threshold, observation);

/** In the order in which they are dealt with. */
export function shortagesOf(thresholds: Thresholds, observations: Observations): NodeResource[] {
  const resources = ['memory', ...DISK_RESOURCES, 'pids'] as const;
  return resources.filter((resource) => isBelow(thresholds[resource], observations[resource]));
}

export const isDiskShort = (thresholds: Thresholds, observations: Observations) =>
  shortagesOf(thresholds, observations).some(isOnDisk);

export const brakingLevel = (resource: DiskResource, thresholds: Thresholds, observation: Observation) =>
  Math.max(levelOf(BRAKING_DISTANCES[resource], observation), levelOf(thresholds[resource], observation));

export const isWithinBrakingDistances = (count: number, thresholds: Thresholds, observations: Observations) =>
  DISK_RESOURCES.some(
    (each) => observations[each].available < count * brakingLevel(each, thresholds, observations[each]),
  );

/** `500Mi` or `10%`. */
export function parseThreshold(text: string): Threshold {
  const percent = Number(/^(\d+(?:\.\d+)?)%$/.exec(text)?.[1]);
  if (percent <= 100) return { amount: Number.POSITIVE_INFINITY, share: percent / 100 };
  const amount = Quantity.tryParse(text)?.value ?? -1;
  if (amount >= 0) return { amount, share: 1 };
  throw new Error(`${JSON.stringify(text)} is neither an amount such as 500Mi nor a share such as 10%`);
}

/** One item of the kubelet's `--eviction-hard`, such as `memory.available<500Mi`. */
export function parseSignal(text: string): [NodeResource, Threshold] {
  const [, signal = '', level = ''] = /^(.*?)<(.*)$/.exec(text) ?? [];
  const resource = getOwn(SIGNALS, signal);
  if (resource) return [resource, parseThreshold(level)];
  throw new Error(`${JSON.stringify(text)} is not SIGNAL<LEVEL, with one of ${Object.keys(SIGNALS).join(', ')}`);
}
