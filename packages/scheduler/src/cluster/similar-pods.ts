import { type LabelSelector, type Labels, matchesSelector } from '@coracle/api';
import { count } from './amounts.ts';
import type { Traits } from './pod-info.ts';
import type { Stopwatch } from './stopwatch.ts';

/** The placed pods that have the same traits. Selectors are tried on these groups, which are far fewer than pods. */
export interface SimilarPods {
  readonly key: string;
  readonly traits: Traits;
  readonly podsByNode: Map<string, number>;
}

const WITH_RULES = 'rules';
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
  if (podAffinity || podAntiAffinity) tags.push(WITH_RULES);
  return tags;
}

export class SimilarPodsIndex {
  readonly #byKey = new Map<string, SimilarPods>();
  readonly #byTag = new Map<string, Set<SimilarPods>>();
  readonly #stopwatch: Stopwatch;

  constructor(stopwatch: Stopwatch) {
    this.#stopwatch = stopwatch;
  }

  join(traits: Traits, nodeName: string): SimilarPods {
    const key = JSON.stringify(traits);
    const group = this.#byKey.get(key) ?? this.#add({ key, traits, podsByNode: new Map() });
    count(group.podsByNode, nodeName, 1);
    return group;
  }

  leave(group: SimilarPods, nodeName: string): void {
    count(group.podsByNode, nodeName, -1);
    if (group.podsByNode.size > 0) return;
    this.#byKey.delete(group.key);
    for (const tag of tagsOf(group.traits)) {
      const tagged = this.#byTag.get(tag);
      tagged?.delete(group);
      if (tagged?.size === 0) this.#byTag.delete(tag);
    }
  }

  /** In any namespace. */
  matching(selector: LabelSelector | undefined): SimilarPods[] {
    this.#stopwatch.tick();
    if (!selector) return [];
    const possible = requiredTags(selector)?.flatMap((tag) => this.#tagged(tag)) ?? [...this.#byKey.values()];
    return possible.filter((group) => matchesSelector(selector, group.traits.labels));
  }

  ownedBy(uid: string): SimilarPods[] {
    return this.#tagged(ownerTag(uid));
  }

  /** Those with pod affinity or anti-affinity of their own. */
  withRules(): SimilarPods[] {
    return this.#tagged(WITH_RULES);
  }

  #tagged(tag: string): SimilarPods[] {
    return [...(this.#byTag.get(tag) ?? [])];
  }

  #add(group: SimilarPods): SimilarPods {
    this.#byKey.set(group.key, group);
    for (const tag of tagsOf(group.traits)) this.#byTag.set(tag, (this.#byTag.get(tag) ?? new Set()).add(group));
    return group;
  }
}
