// InterPodAffinity places a pod near other pods, or away from them: a cache beside its server, or replicas on different
// nodes. Near means on a node with the same value of the label that a term's `topologyKey` names.
import { matchesSelector, type PodAffinityTerm } from '@coracle/api';
import type { Cluster } from '../cluster/cluster.ts';
import type { NodeInfo } from '../cluster/node-info.ts';
import type { Traits } from '../cluster/pod-info.ts';
import { labelTags, requiredTags, type SimilarPods } from '../cluster/similar-pods.ts';
import { type FilterPlugin, normalizeScores, type Reason, type ScorePlugin } from './plugin.ts';

const required = (rules: Traits['podAffinity']) => rules?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
const preferred = (rules: Traits['podAffinity']) => rules?.preferredDuringSchedulingIgnoredDuringExecution ?? [];

/** Pods, or weights, by topology key and then by that label's value. */
class TopologyCounts {
  readonly #counts = new Map<string, Map<string, number>>();
  readonly #cluster: Cluster;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  get isEmpty(): boolean {
    return [...this.#counts.values()].every((domains) => domains.size === 0);
  }

  add(group: SimilarPods, { topologyKey }: PodAffinityTerm, weight = 1): void {
    const domains = this.#counts.get(topologyKey) ?? new Map();
    this.#cluster.countByDomain(group, topologyKey, domains, weight);
    if (domains.size > 0) this.#counts.set(topologyKey, domains);
  }

  at({ labels }: NodeInfo, topologyKey: string): number {
    const domain = labels[topologyKey];
    return domain === undefined ? 0 : (this.#counts.get(topologyKey)?.get(domain) ?? 0);
  }

  totalAt(nodeInfo: NodeInfo): number {
    let total = 0;
    for (const topologyKey of this.#counts.keys()) total += this.at(nodeInfo, topologyKey);
    return total;
  }
}

/** Whether a term in the rules of `author` is about `other`. */
function selects(term: PodAffinityTerm, author: Traits, other: Traits, { lookups, stopwatch }: Cluster): boolean {
  stopwatch.tick();
  const { namespaces = [], namespaceSelector, labelSelector } = term;
  if (!matchesSelector(labelSelector, other.labels)) return false;
  if (namespaces.length === 0 && !namespaceSelector) return other.namespace === author.namespace;
  return (
    namespaces.includes(other.namespace) || matchesSelector(namespaceSelector, lookups.namespaceLabels(other.namespace))
  );
}

function selectedBy(term: PodAffinityTerm, author: Traits, cluster: Cluster): SimilarPods[] {
  return cluster.groups.matching(term.labelSelector).filter(({ traits }) => selects(term, author, traits, cluster));
}

/** Tests that a node is near a pod which meets all the required affinity terms. */
function attraction(traits: Traits, cluster: Cluster): ((nodeInfo: NodeInfo) => boolean) | undefined {
  const terms = required(traits.podAffinity);
  if (!terms[0]) return undefined;
  const meetsAll = (other: Traits) => terms.every((term) => selects(term, traits, other, cluster));
  const partners = new TopologyCounts(cluster);
  for (const group of cluster.groups.matching(terms[0].labelSelector)) {
    if (group.traits.presence === 'nominated' || !meetsAll(group.traits)) continue;
    for (const term of terms) partners.add(group, term);
  }
  // Pods that want to be with each other could never start unless the first may go anywhere.
  if (partners.isEmpty && meetsAll(traits))
    return (nodeInfo) => terms.every((term) => term.topologyKey in nodeInfo.labels);
  return (nodeInfo) => terms.every((term) => partners.at(nodeInfo, term.topologyKey) > 0);
}

const AFFINITY_MISMATCH: Reason[] = [{ reason: "node(s) didn't match pod affinity rules" }];
const ANTI_AFFINITY_MISMATCH: Reason[] = [
  { reason: "node(s) didn't match pod anti-affinity rules", isPreemptible: true },
];
const EXISTING_ANTI_AFFINITY: Reason[] = [
  { reason: "node(s) didn't satisfy existing pods anti-affinity rules", isPreemptible: true },
];

export const podAffinity: FilterPlugin & ScorePlugin = {
  name: 'InterPodAffinity',
  retryOn: ['assignedPodAdded', 'assignedPodDeleted', 'namespaceChanged'],
  weight: 2,

  preFilter({ podInfo: { traits } }, cluster) {
    const isNearPartner = attraction(traits, cluster);
    const avoided = new TopologyCounts(cluster);
    for (const term of required(traits.podAntiAffinity)) {
      for (const group of selectedBy(term, traits, cluster)) avoided.add(group, term);
    }
    const avoiding = new TopologyCounts(cluster);
    for (const group of cluster.groups.withRules()) {
      for (const { term } of termsAbout(traits, rulesOf(group).refusals, group, cluster)) avoiding.add(group, term);
    }
    if (!isNearPartner && avoided.isEmpty && avoiding.isEmpty) return undefined;
    return (nodeInfo) => {
      if (isNearPartner && !isNearPartner(nodeInfo)) return AFFINITY_MISMATCH;
      if (avoided.totalAt(nodeInfo) > 0) return ANTI_AFFINITY_MISMATCH;
      return avoiding.totalAt(nodeInfo) > 0 ? EXISTING_ANTI_AFFINITY : undefined;
    };
  },

  score({ podInfo: { traits } }, nodeInfos, cluster) {
    const liking = new TopologyCounts(cluster);
    for (const { term, weight } of preferences(traits)) {
      for (const group of selectedBy(term, traits, cluster)) liking.add(group, term, weight);
    }
    for (const group of cluster.groups.withRules()) {
      for (const { term, weight } of termsAbout(traits, rulesOf(group).likings, group, cluster))
        liking.add(group, term, weight);
    }
    return liking.isEmpty ? undefined : normalizeScores(nodeInfos.map((nodeInfo) => liking.totalAt(nodeInfo)));
  },
};

function preferences(traits: Traits): Weighted[] {
  return [
    ...preferred(traits.podAffinity).map(({ podAffinityTerm: term, weight }) => ({ term, weight })),
    ...preferred(traits.podAntiAffinity).map(({ podAffinityTerm: term, weight }) => ({ term, weight: -weight })),
  ];
}

interface Weighted {
  readonly term: PodAffinityTerm;
  readonly weight: number;
}

/** A placed pod's terms are put to every later pod, so they are filed by a label or a namespace that it must have. */
type TermIndex = Map<string, Weighted[]>;

const EVERY_POD = '';
const indexes = new WeakMap<SimilarPods, { refusals: TermIndex; likings: TermIndex }>();

function rulesOf(group: SimilarPods) {
  const { traits } = group;
  const once = (term: PodAffinityTerm) => ({ term, weight: 1 });
  const rules = indexes.get(group) ?? {
    refusals: fileTerms(required(traits.podAntiAffinity).map(once), traits),
    likings: fileTerms([...required(traits.podAffinity).map(once), ...preferences(traits)], traits),
  };
  indexes.set(group, rules);
  return rules;
}

function fileTerms(terms: readonly Weighted[], author: Traits): TermIndex {
  const index: TermIndex = new Map();
  for (const each of terms) {
    const { labelSelector, namespaces, namespaceSelector } = each.term;
    const scope = namespaces?.length || namespaceSelector ? EVERY_POD : author.namespace;
    for (const tag of (labelSelector && requiredTags(labelSelector)) ?? [scope]) {
      if (!index.get(tag)?.push(each)) index.set(tag, [each]);
    }
  }
  return index;
}

function termsAbout(other: Traits, index: TermIndex, author: SimilarPods, cluster: Cluster): Weighted[] {
  if (index.size === 0) return [];
  return [EVERY_POD, other.namespace, ...labelTags(other.labels)]
    .flatMap((tag) => index.get(tag) ?? [])
    .filter(({ term }) => selects(term, author.traits, other, cluster));
}
