// When to probe, and what the results add up to.
//
// Until a container first passes its readiness or startup probe, it is probed early and often, so that it
// serves as soon as it can. The extra probes can only help it: a failure counts once a period, as in Kubernetes.
import type { Probe } from '@coracle/api';

export type ProbeKind = 'startup' | 'liveness' | 'readiness';

export interface ProbeState {
  /** Absent until a threshold is reached. */
  result?: 'success' | 'failure';
  /** Successes in a row if positive, failures if negative. */
  streak: number;
  /** When the initial delay ends. */
  begins: number;
  /** When the next probe that counts either way is due. */
  countsAt: number;
  eager: boolean;
}

const periodOf = (probe: Probe) => (probe.periodSeconds || 10) * 1000;

export function firstState(kind: ProbeKind, probe: Probe, startedAt: number, passing: boolean): ProbeState {
  const begins = startedAt + (probe.initialDelaySeconds ?? 0) * 1000;
  return {
    result: passing ? 'success' : undefined,
    streak: 0,
    begins,
    countsAt: Math.max(begins, startedAt + periodOf(probe)),
    eager: kind !== 'liveness' && !passing,
  };
}

/** The wait grows with the time waited so far, so it adds at most a fifth to a container's start. */
export function nextProbeAt(state: ProbeState, probe: Probe, lastProbe: number | undefined): number {
  if (!state.eager) return state.countsAt;
  if (lastProbe === undefined) return state.begins;
  // A command costs the runtime far more than a connection does.
  const shortest = probe.exec ? 100 : 10;
  return Math.min(lastProbe + Math.max(shortest, (lastProbe - state.begins) / 5), state.countsAt);
}

/** `outcome` is absent if the probe could not be run, which counts as neither. */
export function afterProbe(
  state: ProbeState,
  probe: Probe,
  at: number,
  outcome: 'success' | 'failure' | undefined,
): ProbeState {
  if (outcome !== 'success' && at < state.countsAt) return state;
  const countsAt = at + periodOf(probe);
  if (outcome === undefined) return { ...state, countsAt };
  const streak = outcome === 'success' ? Math.max(state.streak, 0) + 1 : Math.min(state.streak, 0) - 1;
  const threshold = outcome === 'success' ? probe.successThreshold || 1 : probe.failureThreshold || 3;
  const result = Math.abs(streak) >= threshold ? outcome : state.result;
  return { ...state, result, streak, countsAt, eager: state.eager && outcome === 'failure' };
}
