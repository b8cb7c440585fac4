import type { Probe } from '@coracle/api';
import { expect, test } from 'vitest';
import { afterProbe, firstState, nextProbeAt, type ProbeKind } from './schedule.ts';

/** Replays probes of a container that started at time 0, until they reach a result. */
function replay(kind: ProbeKind, probe: Probe, passesAt: (time: number) => boolean, wanted: string) {
  let state = firstState(kind, probe, 0, false);
  let [at, probes]: [number | undefined, number] = [undefined, 0];
  for (; state.result !== wanted; probes++) {
    at = nextProbeAt(state, probe, at);
    state = afterProbe(state, probe, at, passesAt(at) ? 'success' : 'failure');
  }
  return { at: at ?? 0, probes };
}

test.each([30, 400, 5000])('a container that serves after %i ms is ready at most a fifth later', (time) => {
  const { at, probes } = replay('readiness', {}, (now) => now >= time, 'success');
  expect(at).toBeLessThanOrEqual(Math.max(time * 1.2, time + 10));
  expect(probes).toBeLessThan(40);
});

test('the early probes do not use up the failure threshold', () => {
  expect(replay('startup', { periodSeconds: 10, failureThreshold: 3 }, () => false, 'failure').at).toBe(30_000);
});

test('the initial delay and the success threshold are kept', () => {
  expect(replay('readiness', { initialDelaySeconds: 5 }, () => true, 'success').at).toBe(5000);
  expect(replay('readiness', { successThreshold: 3, periodSeconds: 2 }, () => true, 'success').at).toBe(4000);
});

test('liveness is probed once a period, and a success wipes the failures before it', () => {
  expect(replay('liveness', { periodSeconds: 1 }, (now) => now === 3000, 'failure')).toEqual({ at: 6000, probes: 6 });
});
