import {
  getOwn,
  type LabelSelector,
  matchesNodeAffinity,
  matchesSelector,
  type Pod,
  type TopologySpreadConstraint,
  untoleratedTaints,
} from '@coracle/api';
import { count } from '../cluster/amounts.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { Host } from '../cluster/host.ts';
import { type Filter, type NodeTest, type Scorer, stretch } from './plugin.ts';

const reason = "node(s) didn't match pod topology spread constraints";

export const topologySpread: Filter & Scorer = {
  name: 'PodTopologySpread',
  retryOn: ['podPlaced', 'podLeft'],
  weight: 2,

  prepare({ pod }, cluster) {
    const constraints = constraintsOf(pod, 'DoNotSchedule');
    if (constraints.length === 0) return undefined;
    const tests = constraints.map((each) => skewTest(each, pod, countPods(each, constraints, pod, cluster)));
    return (host) => tests.map((test) => test(host)).find(Boolean);
  },

  score({ pod }, hosts, cluster) {
    const constraints = constraintsOf(pod, 'ScheduleAnyway');
    if (constraints.length === 0) return undefined;
    const tallies = constraints.map((each) => ({ ...each, pods: countPods(each, constraints, pod, cluster) }));
    const crowding = ({ labels }: Host) =>
      tallies.reduce((sum, { topologyKey, pods, maxSkew }) => sum + (pods.get(labels[topologyKey]) ?? 0) / maxSkew, 0);
    const scores = stretch(hosts.map((host) => -crowding(host)));
    // A node outside the topology comes last, though no pod is counted against it.
    return hosts.map((host, index) => (hasAllKeys(host, constraints) ? 1 + 0.99 * (scores?.[index] ?? 100) : 0));
  },
};

function constraintsOf(pod: Pod, whenUnsatisfiable: string): TopologySpreadConstraint[] {
  return pod.spec.topologySpreadConstraints?.filter((each) => each.whenUnsatisfiable === whenUnsatisfiable) ?? [];
}

const hasAllKeys = ({ labels }: Host, constraints: readonly TopologySpreadConstraint[]) =>
  constraints.every(({ topologyKey }) => topologyKey in labels);

function selectorOf({ labelSelector, matchLabelKeys = [] }: TopologySpreadConstraint, pod: Pod) {
  if (!labelSelector) return undefined;
  const shared = matchLabelKeys.flatMap((key) => {
    const value = getOwn(pod.metadata.labels, key);
    return value === undefined ? [] : { key, operator: 'In', values: [value] };
  });
  return { ...labelSelector, matchExpressions: [...(labelSelector.matchExpressions ?? []), ...shared] };
}

const isEmpty = (selector: LabelSelector | undefined) =>
  !selector?.matchExpressions?.length && Object.keys(selector?.matchLabels ?? {}).length === 0;

type PodsByDomain = Map<string | undefined, number>;

/** The selected pods in each domain that the pod could go to, empty domains included. */
function countPods(
  constraint: TopologySpreadConstraint,
  all: readonly TopologySpreadConstraint[],
  pod: Pod,
  cluster: Cluster,
): PodsByDomain {
  const selector = selectorOf(constraint, pod);
  const podsByNode = new Map<string, number>();
  // Here, unlike anywhere else, Kubernetes has an empty selector count no pod.
  for (const cohort of isEmpty(selector) ? [] : cluster.cohorts.matching(selector)) {
    if (cohort.traits.namespace !== pod.metadata.namespace || cohort.traits.presence !== 'present') continue;
    for (const [nodeName, pods] of cohort.podsByNode) count(podsByNode, nodeName, pods);
  }
  const counts: PodsByDomain = new Map();
  for (const host of cluster.hosts) {
    cluster.stopwatch.tick();
    if (!hasAllKeys(host, all) || !isEligible(constraint, pod, host)) continue;
    const domain = host.labels[constraint.topologyKey];
    counts.set(domain, (counts.get(domain) ?? 0) + (podsByNode.get(host.name) ?? 0));
  }
  return counts;
}

function isEligible({ nodeAffinityPolicy, nodeTaintsPolicy }: TopologySpreadConstraint, { spec }: Pod, { node }: Host) {
  if (nodeAffinityPolicy !== 'Ignore' && !matchesNodeAffinity(spec, node)) return false;
  return nodeTaintsPolicy !== 'Honor' || untoleratedTaints(node.spec.taints, spec.tolerations).length === 0;
}

function skewTest(constraint: TopologySpreadConstraint, pod: Pod, counts: PodsByDomain): NodeTest {
  const { topologyKey, maxSkew, minDomains = 1 } = constraint;
  const fewest = counts.size < minDomains ? 0 : [...counts.values()].reduce((a, b) => Math.min(a, b));
  const itself = matchesSelector(selectorOf(constraint, pod), pod.metadata.labels) ? 1 : 0;
  return ({ labels }) => {
    const domain = labels[topologyKey];
    if (domain === undefined) return [{ reason: `${reason} (missing required label)`, figures: { topologyKey } }];
    const skew = (counts.get(domain) ?? 0) + itself - fewest;
    if (skew <= maxSkew) return undefined;
    return [{ reason, figures: { topologyKey, skew: String(skew), maxSkew: String(maxSkew) }, isPreemptible: true }];
  };
}
