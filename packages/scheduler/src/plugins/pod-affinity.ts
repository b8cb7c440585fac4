import { matchesSelector, type PodAffinityTerm } from '@coracle/api';
import type { Cluster } from '../cluster/cluster.ts';
import { type Cohort, labelTags, requiredTags } from '../cluster/cohorts.ts';
import type { Host } from '../cluster/host.ts';
import type { Traits } from '../cluster/tenant.ts';
import { type Filter, type Objection, type Scorer, stretch } from './plugin.ts';

const required = (rules: Traits['podAffinity']) => rules?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
const preferred = (rules: Traits['podAffinity']) => rules?.preferredDuringSchedulingIgnoredDuringExecution ?? [];

/** Pods, or weights, by topology key and then by that label's value. */
class Tally {
  readonly #counts = new Map<string, Map<string, number>>();
  readonly #cluster: Cluster;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  get isEmpty(): boolean {
    return [...this.#counts.values()].every((domains) => domains.size === 0);
  }

  add(cohort: Cohort, { topologyKey }: PodAffinityTerm, weight = 1): void {
    const domains = this.#counts.get(topologyKey) ?? new Map();
    this.#cluster.countByDomain(cohort, topologyKey, domains, weight);
    if (domains.size > 0) this.#counts.set(topologyKey, domains);
  }

  at({ labels }: Host, topologyKey: string): number {
    const domain = labels[topologyKey];
    return domain === undefined ? 0 : (this.#counts.get(topologyKey)?.get(domain) ?? 0);
  }

  totalAt(host: Host): number {
    let total = 0;
    for (const topologyKey of this.#counts.keys()) total += this.at(host, topologyKey);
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

function selectedBy(term: PodAffinityTerm, author: Traits, cluster: Cluster): Cohort[] {
  return cluster.cohorts.matching(term.labelSelector).filter(({ traits }) => selects(term, author, traits, cluster));
}

/** Tests that a node is near a pod which meets all the required affinity terms. */
function attraction(traits: Traits, cluster: Cluster): ((host: Host) => boolean) | undefined {
  const terms = required(traits.podAffinity);
  if (!terms[0]) return undefined;
  const meetsAll = (other: Traits) => terms.every((term) => selects(term, traits, other, cluster));
  const partners = new Tally(cluster);
  for (const cohort of cluster.cohorts.matching(terms[0].labelSelector)) {
    if (cohort.traits.presence === 'nominated' || !meetsAll(cohort.traits)) continue;
    for (const term of terms) partners.add(cohort, term);
  }
  // Pods that want to be with each other could never start unless the first may go anywhere.
  if (partners.isEmpty && meetsAll(traits)) return (host) => terms.every((term) => term.topologyKey in host.labels);
  return (host) => terms.every((term) => partners.at(host, term.topologyKey) > 0);
}

const notNear: Objection[] = [{ reason: "node(s) didn't match pod affinity rules" }];
const tooNear: Objection[] = [{ reason: "node(s) didn't match pod anti-affinity rules", isPreemptible: true }];
const unwelcome: Objection[] = [
  { reason: "node(s) didn't satisfy existing pods anti-affinity rules", isPreemptible: true },
];

export const podAffinity: Filter & Scorer = {
  name: 'InterPodAffinity',
  retryOn: ['podPlaced', 'podLeft', 'namespaceChanged'],
  weight: 2,

  prepare({ tenant: { traits } }, cluster) {
    const isNearPartner = attraction(traits, cluster);
    const avoided = new Tally(cluster);
    for (const term of required(traits.podAntiAffinity)) {
      for (const cohort of selectedBy(term, traits, cluster)) avoided.add(cohort, term);
    }
    const avoiding = new Tally(cluster);
    for (const cohort of cluster.cohorts.withRules()) {
      for (const { term } of termsAbout(traits, rulesOf(cohort).refusals, cohort, cluster)) avoiding.add(cohort, term);
    }
    if (!isNearPartner && avoided.isEmpty && avoiding.isEmpty) return undefined;
    return (host) => {
      if (isNearPartner && !isNearPartner(host)) return notNear;
      if (avoided.totalAt(host) > 0) return tooNear;
      return avoiding.totalAt(host) > 0 ? unwelcome : undefined;
    };
  },

  score({ tenant: { traits } }, hosts, cluster) {
    const liking = new Tally(cluster);
    for (const { term, weight } of preferences(traits)) {
      for (const cohort of selectedBy(term, traits, cluster)) liking.add(cohort, term, weight);
    }
    for (const cohort of cluster.cohorts.withRules()) {
      for (const { term, weight } of termsAbout(traits, rulesOf(cohort).likings, cohort, cluster))
        liking.add(cohort, term, weight);
    }
    return liking.isEmpty ? undefined : stretch(hosts.map((host) => liking.totalAt(host)));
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

const everyPod = '';
const indexes = new WeakMap<Cohort, { refusals: TermIndex; likings: TermIndex }>();

function rulesOf(cohort: Cohort) {
  const { traits } = cohort;
  const once = (term: PodAffinityTerm) => ({ term, weight: 1 });
  const rules = indexes.get(cohort) ?? {
    refusals: fileTerms(required(traits.podAntiAffinity).map(once), traits),
    likings: fileTerms([...required(traits.podAffinity).map(once), ...preferences(traits)], traits),
  };
  indexes.set(cohort, rules);
  return rules;
}

function fileTerms(terms: readonly Weighted[], author: Traits): TermIndex {
  const index: TermIndex = new Map();
  for (const each of terms) {
    const { labelSelector, namespaces, namespaceSelector } = each.term;
    const scope = namespaces?.length || namespaceSelector ? everyPod : author.namespace;
    for (const tag of (labelSelector && requiredTags(labelSelector)) ?? [scope]) {
      if (!index.get(tag)?.push(each)) index.set(tag, [each]);
    }
  }
  return index;
}

function termsAbout(other: Traits, index: TermIndex, author: Cohort, cluster: Cluster): Weighted[] {
  if (index.size === 0) return [];
  return [everyPod, other.namespace, ...labelTags(other.labels)]
    .flatMap((tag) => index.get(tag) ?? [])
    .filter(({ term }) => selects(term, author.traits, other, cluster));
}
