import { type LabelSelector, type Labels, matchesSelector } from '@coracle/api';
import { count } from './amounts.ts';
import type { Stopwatch } from './stopwatch.ts';
import type { Traits } from './tenant.ts';

/** The placed pods that have the same traits. Selectors are tried on cohorts, which are far fewer than pods. */
export interface Cohort {
  readonly key: string;
  readonly traits: Traits;
  readonly podsByNode: Map<string, number>;
}

const withRules = 'rules';
const ownerTag = (uid: string) => `owner ${uid}`;
const labelTag = (key: string, value: string) => `${key}=${value}`;

export const labelTags = (labels: Labels): string[] =>
  Object.entries(labels).map(([key, value]) => labelTag(key, value));

/** Whatever the selector matches has one of these labels. Nothing, if the selector names none. */
export function requiredTags({ matchLabels = {}, matchExpressions = [] }: LabelSelector): string[] | undefined {
  const [label] = Object.entries(matchLabels);
  if (label) return [labelTag(...label)];
  const listed = matchExpressions.find(({ operator }) => operator === 'In');
  return listed && [...new Set(listed.values)].map((value) => labelTag(listed.key, value));
}

function tagsOf({ labels, owner, podAffinity, podAntiAffinity }: Traits): string[] {
  const tags = labelTags(labels);
  if (owner) tags.push(ownerTag(owner));
  if (podAffinity || podAntiAffinity) tags.push(withRules);
  return tags;
}

export class Cohorts {
  readonly #byKey = new Map<string, Cohort>();
  readonly #byTag = new Map<string, Set<Cohort>>();
  readonly #stopwatch: Stopwatch;

  constructor(stopwatch: Stopwatch) {
    this.#stopwatch = stopwatch;
  }

  join(traits: Traits, nodeName: string): Cohort {
    const key = JSON.stringify(traits);
    const cohort = this.#byKey.get(key) ?? this.#found({ key, traits, podsByNode: new Map() });
    count(cohort.podsByNode, nodeName, 1);
    return cohort;
  }

  leave(cohort: Cohort, nodeName: string): void {
    count(cohort.podsByNode, nodeName, -1);
    if (cohort.podsByNode.size > 0) return;
    this.#byKey.delete(cohort.key);
    for (const tag of tagsOf(cohort.traits)) {
      const tagged = this.#byTag.get(tag);
      tagged?.delete(cohort);
      if (tagged?.size === 0) this.#byTag.delete(tag);
    }
  }

  /** In any namespace. */
  matching(selector: LabelSelector | undefined): Cohort[] {
    this.#stopwatch.tick();
    if (!selector) return [];
    const possible = requiredTags(selector)?.flatMap((tag) => this.#tagged(tag)) ?? [...this.#byKey.values()];
    return possible.filter((cohort) => matchesSelector(selector, cohort.traits.labels));
  }

  ownedBy(uid: string): Cohort[] {
    return this.#tagged(ownerTag(uid));
  }

  /** Those with pod affinity or anti-affinity of their own. */
  withRules(): Cohort[] {
    return this.#tagged(withRules);
  }

  #tagged(tag: string): Cohort[] {
    return [...(this.#byTag.get(tag) ?? [])];
  }

  #found(cohort: Cohort): Cohort {
    this.#byKey.set(cohort.key, cohort);
    for (const tag of tagsOf(cohort.traits)) this.#byTag.set(tag, (this.#byTag.get(tag) ?? new Set()).add(cohort));
    return cohort;
  }
}
