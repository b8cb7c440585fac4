// How many pods each of a Deployment's ReplicaSets should have now. Two bounds pace a rolling update: `maxSurge` limits
// the pods beyond `replicas`, which cost room, and `maxUnavailable` the pods short of it, which cost service.
// Upstream: rolling.go and sync.go in pkg/controller/deployment.
import { type Deployment, type ReplicaSet, scaledValue } from '@coracle/api';

import { MAX_REPLICAS } from './revisions.ts';

/** New sizes, for those ReplicaSets that need one. */
export type Sizes = Map<ReplicaSet, number>;

export const sum = (sets: readonly ReplicaSet[], count: (set: ReplicaSet) => number | undefined): number =>
  sets.reduce((total, set) => total + (count(set) ?? 0), 0);

const wanted = (set: ReplicaSet) => set.spec.replicas;
/** A set that has just shrunk still reports the pods that it is about to delete. */
const available = (set: ReplicaSet) => Math.min(set.status.availableReplicas ?? 0, set.spec.replicas);
const occupied = (set: ReplicaSet) => Math.max(set.status.replicas ?? 0, set.spec.replicas);
const isObserved = (set: ReplicaSet) => (set.status.observedGeneration ?? 0) >= (set.metadata.generation ?? 0);

/** How far a rollout may go above and below `spec.replicas`. Surge rounds up and unavailability down. */
export function rolloutBounds({ spec }: Deployment): { surge: number; unavailable: number } {
  if (spec.strategy.type === 'Recreate' || spec.replicas === 0) return { surge: 0, unavailable: 0 };
  const surge = scaledValue(spec.strategy.rollingUpdate?.maxSurge ?? 0, spec.replicas, 'up');
  const unavailable = scaledValue(spec.strategy.rollingUpdate?.maxUnavailable ?? 0, spec.replicas, 'down');
  // With both rounded to nothing, the rollout could never take a step.
  return { surge, unavailable: Math.min(spec.replicas, surge === 0 ? Math.max(1, unavailable) : unavailable) };
}

/** The size that the newest set may have now, within the surge. */
export function grownSize(deployment: Deployment, size: number, old: readonly ReplicaSet[]): number {
  const { replicas } = deployment.spec;
  // An old set's count of pods means nothing until its controller has seen its size.
  if (!old.every(isObserved)) return Math.min(replicas, size);
  const room = replicas + rolloutBounds(deployment).surge - size - sum(old, occupied);
  return Math.min(replicas, size + Math.max(0, room));
}

/** One step of a rolling update: grow the newest set if there is room, or else shrink the old ones, oldest first. */
export function rollingSizes(deployment: Deployment, newest: ReplicaSet, old: readonly ReplicaSet[]): Sizes {
  const grown = grownSize(deployment, newest.spec.replicas, old);
  if (grown !== newest.spec.replicas) return new Map([[newest, grown]]);

  const minAvailable = deployment.spec.replicas - rolloutBounds(deployment).unavailable;
  const sizes: Sizes = new Map();
  // The newest set's unavailable pods do not count: were they to, a bad image would drain the old sets.
  let spare = sum(old, wanted) + available(newest) - minAvailable;
  const shrink = (set: ReplicaSet, most: number) => {
    const step = Math.max(0, Math.min(most, spare));
    if (step > 0) sizes.set(set, (sizes.get(set) ?? wanted(set)) - step);
    spare -= step;
  };
  for (const set of old) shrink(set, wanted(set) - available(set));
  for (const set of old) shrink(set, sizes.get(set) ?? wanted(set));
  return sizes;
}

/** Follows a change of `spec.replicas` without advancing a rollout: each set keeps its share. */
export function proportionalSizes(
  deployment: Deployment,
  newest: ReplicaSet | undefined,
  old: readonly ReplicaSet[],
): Sizes {
  const { replicas } = deployment.spec;
  const all = newest ? [...old, newest] : old;
  const active = all.filter((set) => wanted(set) > 0);
  if (active.length <= 1) {
    const only = active[0] ?? all.at(-1);
    return new Map(only && [[only, replicas]]);
  }
  if (newest && wanted(newest) === replicas && available(newest) === replicas) {
    return new Map(active.map((set) => [set, set === newest ? replicas : 0]));
  }
  return shareOut(active, replicas + rolloutBounds(deployment).surge);
}

function shareOut(active: readonly ReplicaSet[], allowed: number): Sizes {
  const total = sum(active, wanted);
  let change = allowed - total;
  // Among sets of one size, growth favours the newer and shrinking takes from the older.
  const largestFirst = (change > 0 ? active.toReversed() : active).toSorted((a, b) => wanted(b) - wanted(a));
  const sizes: Sizes = new Map();
  for (const set of largestFirst) {
    const allowedBefore = Number(set.metadata.annotations?.[MAX_REPLICAS]) || total;
    const share = Math.round((wanted(set) * allowed) / allowedBefore) - wanted(set);
    const step = change === 0 ? 0 : change > 0 ? Math.min(share, change) : Math.max(share, change);
    sizes.set(set, wanted(set) + step);
    change -= step;
  }
  for (const [set, size] of sizes) {
    const step = Math.max(change, -size);
    sizes.set(set, size + step);
    change -= step;
  }
  return sizes;
}
