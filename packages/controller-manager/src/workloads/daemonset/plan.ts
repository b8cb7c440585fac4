import {
  type DaemonSet,
  type DaemonSetStatus,
  isDeleting,
  isPodActive,
  isPodReady,
  isPodTerminal,
  oldestFirst,
  type Pod,
  scaledValue,
} from '@coracle/api';
import { availableAt, countWhere } from '../pods/pods.ts';
import { revisionOfPod } from '../pods/revisions.ts';
import { type Eligibility, targetNode } from './eligibility.ts';

/** A node, with the set's pods on it, oldest first. */
export interface NodeDaemons {
  readonly name: string;
  readonly eligibility: Eligibility;
  readonly pods: Pod[];
}

export interface DaemonPlan {
  /** Node names. */
  readonly create: string[];
  readonly remove: Pod[];
}

/** `eligibilities` are by node name. */
export function daemonsByNode(eligibilities: ReadonlyMap<string, Eligibility>, pods: readonly Pod[]): NodeDaemons[] {
  const nodes = new Map<string, NodeDaemons>();
  for (const [name, eligibility] of eligibilities) nodes.set(name, { name, eligibility, pods: [] });
  for (const pod of pods.toSorted(oldestFirst)) {
    const name = targetNode(pod) ?? '';
    const node = nodes.get(name) ?? { name, eligibility: 'leave', pods: [] };
    nodes.set(name, node);
    node.pods.push(pod);
  }
  return [...nodes.values()];
}

function updateBounds({ spec }: DaemonSet, desired: number): { surge: number; unavailable: number } {
  if (spec.updateStrategy.type === 'OnDelete') return { surge: 0, unavailable: 0 };
  const { maxSurge = 0, maxUnavailable = 1 } = spec.updateStrategy.rollingUpdate ?? {};
  const surge = scaledValue(maxSurge, desired, 'up');
  return { surge, unavailable: surge > 0 ? 0 : Math.max(1, scaledValue(maxUnavailable, desired, 'up')) };
}

/** One pod on each node that should have one, and a rolling update within its bounds. */
export function planDaemons(set: DaemonSet, nodes: readonly NodeDaemons[], hash: string, now: number): DaemonPlan {
  const plan: DaemonPlan = { create: [], remove: [] };
  if (isDeleting(set)) return plan;
  let { surge, unavailable } = updateBounds(
    set,
    countWhere(nodes, (node) => node.eligibility === 'run'),
  );
  const [surges, rolls] = [surge > 0, set.spec.updateStrategy.type !== 'OnDelete'];
  const isAvailable = (pod: Pod) => availableAt(pod, set.spec.minReadySeconds) <= now;
  const outdated: { name: string; pod: Pod }[] = [];

  for (const { name, eligibility, pods } of nodes) {
    const active = eligibility === 'leave' ? [] : pods.filter(isPodActive);
    const fresh = active.find((pod) => revisionOfPod(pod) === hash);
    const old = active.find((pod) => revisionOfPod(pod) !== hash);
    const kept = fresh && old && surges && !isAvailable(fresh) && isPodReady(old) ? [fresh, old] : [fresh ?? old];
    plan.remove.push(...pods.filter((pod) => !isDeleting(pod) && !kept.includes(pod)));
    if (eligibility !== 'run') continue;

    if (old && !fresh && rolls) {
      // Replacing a pod that does not serve costs nothing, so it needs no allowance.
      if (isAvailable(old)) outdated.push({ name, pod: old });
      else plan.remove.push(old);
    }
    // Unless it may surge, a pod waits until the last has gone: it may need the same host port.
    if (active.length === 0 && (surges || pods.every((pod) => isPodTerminal(pod) && isDeleting(pod))))
      plan.create.push(name);
    if (kept.length === 2) surge--;
    if (!active.some(isAvailable)) unavailable--;
  }
  plan.create.push(...outdated.slice(0, Math.max(0, surge)).map(({ name }) => name));
  plan.remove.push(...outdated.slice(0, Math.max(0, unavailable)).map(({ pod }) => pod));
  return plan;
}

export function daemonSetStatus(
  set: DaemonSet,
  nodes: readonly NodeDaemons[],
  hash: string,
  now: number,
): DaemonSetStatus {
  const desired = nodes.filter((node) => node.eligibility === 'run');
  const pods = desired.flatMap((node) => node.pods.find(isPodActive) ?? []);
  const available = countWhere(pods, (pod) => availableAt(pod, set.spec.minReadySeconds) <= now);
  return {
    ...set.status,
    observedGeneration: set.metadata.generation,
    desiredNumberScheduled: desired.length,
    currentNumberScheduled: pods.length,
    numberMisscheduled: countWhere(nodes, (node) => node.eligibility !== 'run' && node.pods.some(isPodActive)),
    numberReady: countWhere(pods, isPodReady),
    updatedNumberScheduled: countWhere(pods, (pod) => revisionOfPod(pod) === hash) || undefined,
    numberAvailable: available || undefined,
    numberUnavailable: desired.length - available || undefined,
  };
}
