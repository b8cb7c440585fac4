import { isDeleting, isPodReady, type Pod } from '@coracle/api';
import { examinePods } from '../../diagnose/pod.ts';
import type { Facts } from '../../observe/facts.ts';
import { labelOfObject } from '../../subject.ts';
import { type PodSummary, STATES, type State } from '../protocol.ts';

const { compare } = new Intl.Collator('en', { numeric: true });

export function summarizePod(pod: Pod, facts: Facts): PodSummary {
  const [finding] = examinePods([pod], facts);
  const state = finding ? (finding.isStuck ? 'stuck' : 'waiting') : 'healthy';
  const word = isDeleting(pod) ? 'Terminating' : (finding?.reason ?? (isPodReady(pod) ? 'Ready' : 'Completed'));
  return { subject: labelOfObject(pod), namespace: pod.metadata.namespace, state, word };
}

export const troubleFirst = (a: PodSummary, b: PodSummary): number =>
  STATES.indexOf(a.state) - STATES.indexOf(b.state) || compare(a.subject, b.subject);

export const worstOf = (states: readonly State[]): State => STATES.find((state) => states.includes(state)) ?? 'healthy';

/** Whether each word of `search` occurs in one of the texts. */
export function matchesSearch(search: string, texts: readonly string[]): boolean {
  const text = texts.join(' ').toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}
