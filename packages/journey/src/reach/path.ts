// The way of one connection, hop by hop, and the verdict that the hops add up to.
import { conclude } from '../diagnose/diagnose.ts';
import type { Diagnosis, Finding } from '../diagnosis.ts';

const HOPS = [
  'source',
  'ingress',
  'tls',
  'name',
  'service',
  'endpoints',
  'egress policy',
  'ingress policy',
  'socket',
] as const;

type HopName = (typeof HOPS)[number];

export interface Hop {
  hop: HopName;
  state: 'passed' | 'waiting' | 'stuck' | 'unchecked';
  detail: string;
}

export interface Reach extends Diagnosis {
  hops: Hop[];
}

/** The worst first. */
const STATES: Hop['state'][] = ['stuck', 'waiting', 'unchecked', 'passed'];
const MAX_DETAILS = 3;

/** A hop is noted once for each pod and port that is tried, and counts as the worst of those. */
export class Path {
  readonly #hops: Hop[] = [];
  readonly #findings: Finding[] = [];
  readonly #remarks = new Set<string>();

  pass(hop: HopName, detail: string): void {
    this.#hops.push({ hop, state: 'passed', detail });
  }

  skip(hop: HopName, why: string): void {
    this.#hops.push({ hop, state: 'unchecked', detail: why });
  }

  block(hop: HopName, finding: Omit<Finding, 'step' | 'isStuck'> & Partial<Finding>): void {
    const whole: Finding = { step: 'traffic', isStuck: true, ...finding };
    this.#findings.push(whole);
    this.#hops.push({ hop, state: whole.isStuck ? 'stuck' : 'waiting', detail: whole.reason });
  }

  remark(text: string): void {
    this.#remarks.add(text);
  }

  /** Sockets cannot be seen on many clusters, so the verdict stands without them, and says so. Any other gap leaves none. */
  conclude(subject: string, namespace: string): Reach {
    const hops = HOPS.flatMap((hop) => worstOf(this.#hops.filter((each) => each.hop === hop)));
    const unchecked = hops.filter(({ state }) => state === 'unchecked');
    const diagnosis = conclude(subject, namespace, this.#findings);
    const reach: Reach = {
      ...diagnosis,
      steps: diagnosis.steps.filter(({ step }) => step === 'traffic' || step === diagnosis.step),
      notes: [...this.#remarks],
      unseen: unchecked.map(({ hop, detail }) => `the ${hop}: ${detail}`),
      hops,
    };
    if (!diagnosis.healthy) return reach;
    if (unchecked.some(({ hop }) => hop !== 'socket'))
      return {
        ...reach,
        steps: [],
        healthy: false,
        unknown: true,
        reason: 'NotChecked',
        message: `There is no telling whether ${subject} is open.`,
      };
    const message = unchecked.length > 0 ? `Nothing that was checked stops ${subject}.` : `${subject} is open.`;
    return { ...reach, steps: [{ step: 'traffic', state: 'passed' }], message };
  }
}

function worstOf(noted: readonly Hop[]): Hop[] {
  const [worst] = noted.toSorted((a, b) => STATES.indexOf(a.state) - STATES.indexOf(b.state));
  if (!worst) return [];
  const details = [...new Set(noted.filter(({ state }) => state === worst.state).map(({ detail }) => detail))];
  const more = details.length > MAX_DETAILS ? [`and ${details.length - MAX_DETAILS} more`] : [];
  return [{ ...worst, detail: [...details.slice(0, MAX_DETAILS), ...more].join('; ') }];
}
