import { type LabelSelector, matchesSelector } from '@coracle/api';
import { count } from './amounts.ts';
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

function tagsOf({ labels, owner, podAffinity, podAntiAffinity }: Traits): string[] {
  const tags = Object.entries(labels).map(([key, value]) => labelTag(key, value));
  if (owner) tags.push(ownerTag(owner));
  if (podAffinity || podAntiAffinity) tags.push(withRules);
  return tags;
}

export class Cohorts {
  readonly #byKey = new Map<string, Cohort>();
  readonly #byTag = new Map<string, Set<Cohort>>();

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
    if (!selector) return [];
    return [...this.#narrowDown(selector)].filter((cohort) => matchesSelector(selector, cohort.traits.labels));
  }

  ownedBy(uid: string): Cohort[] {
    return this.#tagged(ownerTag(uid));
  }

  /** Those with pod affinity or anti-affinity of their own. */
  withRules(): Cohort[] {
    return this.#tagged(withRules);
  }

  #narrowDown({ matchLabels = {}, matchExpressions = [] }: LabelSelector): Iterable<Cohort> {
    const [label] = Object.entries(matchLabels);
    if (label) return this.#tagged(labelTag(...label));
    const listed = matchExpressions.find(({ operator }) => operator === 'In');
    if (!listed) return this.#byKey.values();
    return new Set(listed.values?.flatMap((value) => this.#tagged(labelTag(listed.key, value))));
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
