import { findCondition, isConditionTrue, type Node, type Taint, timestamp } from '@coracle/api';

export const NOT_READY = 'node.kubernetes.io/not-ready';
export const UNREACHABLE = 'node.kubernetes.io/unreachable';
const UNSCHEDULABLE = 'node.kubernetes.io/unschedulable';
const PRESSURES = {
  MemoryPressure: 'node.kubernetes.io/memory-pressure',
  DiskPressure: 'node.kubernetes.io/disk-pressure',
  PIDPressure: 'node.kubernetes.io/pid-pressure',
  NetworkUnavailable: 'node.kubernetes.io/network-unavailable',
};
const MIRRORED = new Set([NOT_READY, UNREACHABLE, UNSCHEDULABLE, ...Object.values(PRESSURES)]);

const isMirrored = ({ key, effect }: Taint) =>
  effect === 'NoExecute' ? key === NOT_READY || key === UNREACHABLE : effect === 'NoSchedule' && MIRRORED.has(key);

/** The node's taints, with those that mirror its conditions brought up to date. Users' taints stay. */
export function conditionTaints({ spec, status }: Node, mayEvict: boolean, now: number): Taint[] {
  const ready = findCondition(status.conditions, 'Ready')?.status;
  const health = ready === 'False' ? NOT_READY : ready === 'Unknown' ? UNREACHABLE : undefined;
  const pressures = Object.entries(PRESSURES).filter(([type]) => isConditionTrue(status.conditions, type));
  const keys = [health, spec.unschedulable ? UNSCHEDULABLE : undefined, ...pressures.map(([, key]) => key)];
  const wanted: Taint[] = keys.flatMap((key) => (key ? [{ key, effect: 'NoSchedule' }] : []));
  if (health && mayEvict) wanted.push({ key: health, effect: 'NoExecute' });

  const present = spec.taints ?? [];
  const isIn = (taints: Taint[], { key, effect }: Taint) =>
    taints.some((other) => other.key === key && other.effect === effect);
  const kept = present.filter((taint) => !isMirrored(taint) || isIn(wanted, taint));
  const all = [...kept, ...wanted.filter((taint) => !isIn(present, taint))];
  // Tolerations count from `timeAdded`.
  return all.map((taint) =>
    (taint.effect === 'NoExecute' || isMirrored(taint)) && !taint.timeAdded
      ? { ...taint, timeAdded: timestamp(now) }
      : taint,
  );
}
