// PodTopologySpread keeps a group of pods even across domains, such as zones or nodes, so that the loss of one domain
// takes few of them. The skew is how many more a domain has than the emptiest.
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
import type { NodeInfo } from '../cluster/node-info.ts';
import { type Filter, type FilterPlugin, normalizeScores, type ScorePlugin } from './plugin.ts';

const REASON = "node(s) didn't match pod topology spread constraints";

export const topologySpread: FilterPlugin & ScorePlugin = {
  name: 'PodTopologySpread',
  retryOn: ['assignedPodAdded', 'assignedPodDeleted'],
  weight: 2,

  preFilter({ pod }, cluster) {
    const constraints = constraintsOf(pod, 'DoNotSchedule');
    if (constraints.length === 0) return undefined;
    const tests = constraints.map((each) => skewTest(each, pod, countPods(each, constraints, pod, cluster)));
    return (nodeInfo) => tests.map((test) => test(nodeInfo)).find(Boolean);
  },

  score({ pod }, nodeInfos, cluster) {
    const constraints = constraintsOf(pod, 'ScheduleAnyway');
    if (constraints.length === 0) return undefined;
    const counted = constraints.map((each) => ({ ...each, pods: countPods(each, constraints, pod, cluster) }));
    const crowding = ({ labels }: NodeInfo) =>
      counted.reduce((sum, { topologyKey, pods, maxSkew }) => sum + (pods.get(labels[topologyKey]) ?? 0) / maxSkew, 0);
    const scores = normalizeScores(nodeInfos.map((nodeInfo) => -crowding(nodeInfo)));
    // A node outside the topology comes last, though no pod is counted against it.
    return nodeInfos.map((nodeInfo, index) =>
      hasAllKeys(nodeInfo, constraints) ? 1 + 0.99 * (scores?.[index] ?? 100) : 0,
    );
  },
};

function constraintsOf(pod: Pod, whenUnsatisfiable: string): TopologySpreadConstraint[] {
  return pod.spec.topologySpreadConstraints?.filter((each) => each.whenUnsatisfiable === whenUnsatisfiable) ?? [];
}

const hasAllKeys = ({ labels }: NodeInfo, constraints: readonly TopologySpreadConstraint[]) =>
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
  for (const group of isEmpty(selector) ? [] : cluster.groups.matching(selector)) {
    if (group.traits.namespace !== pod.metadata.namespace || group.traits.presence !== 'present') continue;
    for (const [nodeName, pods] of group.podsByNode) count(podsByNode, nodeName, pods);
  }
  const counts: PodsByDomain = new Map();
  for (const nodeInfo of cluster.nodeInfos) {
    cluster.stopwatch.tick();
    if (!hasAllKeys(nodeInfo, all) || !isEligible(constraint, pod, nodeInfo)) continue;
    const domain = nodeInfo.labels[constraint.topologyKey];
    counts.set(domain, (counts.get(domain) ?? 0) + (podsByNode.get(nodeInfo.name) ?? 0));
  }
  return counts;
}

function isEligible(
  { nodeAffinityPolicy, nodeTaintsPolicy }: TopologySpreadConstraint,
  { spec }: Pod,
  { node }: NodeInfo,
) {
  if (nodeAffinityPolicy !== 'Ignore' && !matchesNodeAffinity(spec, node)) return false;
  return nodeTaintsPolicy !== 'Honor' || untoleratedTaints(node.spec.taints, spec.tolerations).length === 0;
}

function skewTest(constraint: TopologySpreadConstraint, pod: Pod, counts: PodsByDomain): Filter {
  const { topologyKey, maxSkew, minDomains = 1 } = constraint;
  const fewest = counts.size < minDomains ? 0 : [...counts.values()].reduce((a, b) => Math.min(a, b));
  const itself = matchesSelector(selectorOf(constraint, pod), pod.metadata.labels) ? 1 : 0;
  return ({ labels }) => {
    const domain = labels[topologyKey];
    if (domain === undefined) return [{ reason: `${REASON} (missing required label)`, figures: { topologyKey } }];
    const skew = (counts.get(domain) ?? 0) + itself - fewest;
    if (skew <= maxSkew) return undefined;
    return [
      { reason: REASON, figures: { topologyKey, skew: String(skew), maxSkew: String(maxSkew) }, isPreemptible: true },
    ];
  };
}
