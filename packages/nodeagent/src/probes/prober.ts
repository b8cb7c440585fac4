// A process can run and yet be of no use, so the node asks it, with probes. A failed readiness probe takes the pod out
// of its Services. A failed liveness probe restarts the container. A startup probe holds back both until it has passed.
// Upstream's counterpart is pkg/kubelet/prober.
import { messageOf, type Probe } from '@coracle/api';
import { childAbort, pause } from '@coracle/client';
import type { ContainerEvents } from '../model/container-events.ts';
import type { Health, ProbeCount } from '../model/pod.ts';
import { MAX_TIMER_MS } from '../system/timing.ts';
import { tokenBucket } from '../system/token-bucket.ts';
import { type ProbeTarget, runProbe } from './handlers.ts';
import { afterProbe, firstState, nextProbeAt, type ProbeKind } from './schedule.ts';

/** A container that takes less than this to come up gets no Unhealthy event. */
const QUIET_START_MS = 1000;
/** Each new wording of a failure is a new Event in etcd, and a probe's output can differ every time. */
const [WORDINGS_AT_ONCE, WORDINGS_PER_SECOND] = [25, 1 / 300];
const FROZEN_RETRY_MS = 500;
const RESULT_NAMES = { success: 'successful', failure: 'failed' } as const;

export interface ProberOptions {
  target: ProbeTarget;
  startedAt: number;
  /** What was reported before the agent restarted. A serving pod must not drop out of its Service for that. */
  known?: { started?: boolean; ready: boolean };
  events: ContainerEvents;
  isFrozen(): boolean;
  onChange(): void;
  signal: AbortSignal;
}

/** Runs the probes of one running container. */
export class Prober {
  health: Health;
  readonly counts: ProbeCount[] = [];
  readonly #options: ProberOptions;
  readonly #livenessAndStartup: AbortController;

  constructor(options: ProberOptions) {
    const { startupProbe, readinessProbe } = options.target.spec;
    const started = !startupProbe || options.known?.started === true;
    this.health = { started, ready: started && (!readinessProbe || options.known?.ready === true) };
    this.#options = options;
    this.#livenessAndStartup = childAbort(options.signal);
    void this.#run();
  }

  /** A container that is being stopped is not killed for failing a probe. Its readiness is still followed. */
  stopLivenessAndStartup(): void {
    this.#livenessAndStartup.abort();
  }

  async #run(): Promise<void> {
    const { startupProbe, livenessProbe, readinessProbe } = this.#options.target.spec;
    if (startupProbe && !this.health.started) {
      const result = await this.#probe('startup', startupProbe, this.#livenessAndStartup.signal, () => true);
      if (result === 'failure') this.#update({ failedProbe: 'startup' });
      if (result !== 'success') return;
      this.#update({ started: true, ready: !readinessProbe });
    }
    if (readinessProbe) {
      void this.#probe('readiness', readinessProbe, this.#options.signal, (result) => {
        if (this.health.ready !== (result === 'success')) this.#update({ ready: result === 'success' });
        return false;
      });
    }
    if (
      livenessProbe &&
      (await this.#probe('liveness', livenessProbe, this.#livenessAndStartup.signal, (result) => result === 'failure'))
    ) {
      this.#update({ failedProbe: 'liveness' });
    }
  }

  /** Probes until `isFinal` accepts a result, and returns that. */
  async #probe(
    kind: ProbeKind,
    probe: Probe,
    signal: AbortSignal,
    isFinal: (result: 'success' | 'failure') => boolean,
  ) {
    const { target, startedAt, events } = this.#options;
    const title = `${kind.charAt(0).toUpperCase()}${kind.slice(1)} probe`;
    let state = firstState(kind, probe, startedAt, kind === 'readiness' && this.health.ready);
    let lastProbe: number | undefined;
    let isExcused = false;
    let complaint: string | undefined;
    const mayReword = tokenBucket(WORDINGS_PER_SECOND, WORDINGS_AT_ONCE);
    while (!signal.aborted) {
      const due = nextProbeAt(state, probe, lastProbe);
      while (Date.now() < due && !signal.aborted) await pause(Math.min(due - Date.now(), MAX_TIMER_MS), signal);
      if (signal.aborted) break;

      const at = Date.now();
      const { outcome, problem } = await runProbe(probe, target, signal).then(
        (failure) =>
          failure === undefined
            ? { outcome: 'success' as const, problem: '' }
            : { outcome: 'failure' as const, problem: `failed: ${failure}` },
        (error) => ({ outcome: undefined, problem: `errored and resulted in unknown state: ${messageOf(error)}` }),
      );
      if (signal.aborted) break;
      // A pod that is paused for a snapshot cannot answer. It is asked again until it has had a whole probe's time.
      const wasFrozen = isExcused;
      isExcused = problem !== '' && this.#options.isFrozen();
      if (isExcused) await pause(FROZEN_RETRY_MS, signal);
      if (isExcused || (wasFrozen && problem)) continue;
      lastProbe = Date.now();
      this.#count(kind, outcome ? RESULT_NAMES[outcome] : 'unknown');
      if (problem && (at >= state.countsAt || (!complaint && lastProbe >= state.begins + QUIET_START_MS))) {
        if (problem !== complaint && mayReword()) complaint = problem;
        if (problem === complaint) events.warning('Unhealthy', `${title} ${problem}`);
      }
      state = afterProbe(state, probe, at, outcome);
      if (state.result && isFinal(state.result)) return state.result;
      // Nothing on a simulated node stops passing, and it may hold a hundred thousand containers.
      if (state.result === 'success' && target.node.host.machine.simulated) break;
    }
    return undefined;
  }

  #count(kind: ProbeKind, result: ProbeCount['result']): void {
    const known = this.counts.find((each) => each.kind === kind && each.result === result);
    if (known) known.count++;
    else this.counts.push({ container: this.#options.target.spec.name, kind, result, count: 1 });
  }

  #update(change: Partial<Health>): void {
    this.health = { ...this.health, ...change };
    this.#options.onChange();
  }
}
