// One run: reset the cluster, start the operator, and take each step of the scenario, with a wait for rest after it.
import { setTimeout as sleep } from 'node:timers/promises';
import { ClusterError } from '../../system/cluster-error.ts';
import type { TestCluster } from '../../testing/index.ts';
import { NotSettledError } from '../../testing/settling.ts';
import type { Fault } from '../faults/fault.ts';
import { type Launch, type Operator, startOperator } from '../operator/operator.ts';
import type { ApiProxy } from '../proxy/proxy.ts';
import type { Difference, State } from '../state/compare.ts';
import { Observer } from './observer.ts';
import { briefMs, mayBeBackingOff, type Pace, quietMs, type Situation, silenceNeededMs } from './patience.ts';
import { Saboteur } from './saboteur.ts';
import { perform, type Step } from './scenario.ts';

/** What all runs of a test share. */
export interface Stage {
  cluster: TestCluster;
  proxy: ApiProxy;
  launch: Launch;
  pace: Pace;
  signal: AbortSignal;
}

export interface Script {
  steps: readonly Step[];
  fault?: Fault;
  /** A verdict of this run will stand, so it waits as long as that takes. */
  isFinal: boolean;
  /** What the operator watches once it is up. */
  usualWatches: Iterable<string>;
  /** More writes than this in one step mean that it will never stop. */
  maxWrites(step: number): number;
  look(observer: Observer): Promise<Look>;
}

export interface Look {
  state: State;
  seems: Situation['state'];
  differences: Difference[];
}

export interface Trouble {
  step: number;
  type: 'differs' | 'hangs' | 'restless' | 'exits';
  reason: string;
  differences: Difference[];
}

export interface Outcome {
  observer: Observer;
  /** The state after each step that ended well. */
  states: State[];
  watchedAtStart: string[];
  hasFired: boolean;
  trouble?: Trouble;
}

/** The longer a silence has lasted, the less often the operator's processes are looked at. */
const tickAfter = (silenceMs: number) => Math.min(25 + silenceMs / 8, 250);

/** An operator that computes without pause is never idle. A tenth of its CPU time counts as silence. */
const BUSY_SHARE = 0.1;
const MAX_RESTARTS_IN_STEP = 5;
/** A step may take this many of its longest waits. */
const MAX_WAITS_IN_STEP = 6;

export async function play(stage: Stage, script: Script): Promise<Outcome> {
  await stage.cluster.reset({ signal: stage.signal, timeoutMs: Number.POSITIVE_INFINITY });
  return new Run(stage, script).play();
}

class Run {
  readonly #stage: Stage;
  readonly #script: Script;
  readonly #observer = new Observer();
  readonly #saboteur: Saboteur;
  #operator: Operator | undefined;
  #isKilled = false;
  #cpuMs = 0;

  constructor(stage: Stage, script: Script) {
    this.#stage = stage;
    this.#script = script;
    this.#saboteur = new Saboteur(script.fault, this.#observer, stage.cluster.client, () => {
      this.#isKilled = true;
      this.#operator?.processes.kill();
    });
  }

  async play(): Promise<Outcome> {
    const observer = this.#observer;
    const outcome: Outcome = { observer, states: [], watchedAtStart: [], hasFired: false };
    try {
      for (const [index, step] of this.#script.steps.entries()) {
        observer.beginStep(index, step.title);
        if (step.action === 'start') await this.#start();
        else this.#saboteur.hold();
        observer.sawApplied(await perform(step, this.#stage.cluster));

        const ending = await this.#untilRest();
        outcome.hasFired = this.#saboteur.hasFired;
        if ('type' in ending) return { ...outcome, trouble: { step: index, ...ending } };
        outcome.states.push(ending);
        if (step.action === 'start') outcome.watchedAtStart = [...observer.watched];
      }
      return outcome;
    } finally {
      await this.#stop();
    }
  }

  async #untilRest(): Promise<State | Omit<Trouble, 'step'>> {
    const [observer, script, { pace }] = [this.#observer, this.#script, this.#stage];
    const { silence } = observer;
    const beganMs = silence.nowMs;
    let longestWaitMs = script.isFinal ? pace.patienceMs : quietMs(pace);

    for (let restarts = 0; ; ) {
      if (this.#isDown) {
        const reason = `The operator ${this.#operator?.ending}.`;
        if (!script.fault || ++restarts > MAX_RESTARTS_IN_STEP) return { type: 'exits', reason, differences: [] };
        await this.#restart();
      }
      const writes = observer.writesInStep;
      if (
        writes.length > script.maxWrites(observer.step) ||
        silence.nowMs - beganMs > MAX_WAITS_IN_STEP * longestWaitMs
      ) {
        const reason = `The operator never comes to rest: it has made ${writes.length} writes, and goes on.`;
        return { type: 'restless', reason, differences: [] };
      }

      const breaks = silence.breaks;
      if (!(await this.#isClusterSettled())) continue;
      if (!(await this.#staysSilent(breaks, () => silence.sinceBreakMs >= briefMs(pace)))) continue;
      if (this.#saboteur.letGo()) continue;

      const look = await script.look(observer);
      const isTicking = writes.at(-1)?.isHeartbeat ?? false;
      const situation = { state: look.seems, debts: observer.debts, isTicking, isFinal: script.isFinal };
      const neededMs = silenceNeededMs(situation, pace);
      longestWaitMs = Math.max(longestWaitMs, neededMs);
      const isOver = () =>
        silence.sinceProgressMs >= neededMs && silence.sinceBreakMs >= Math.min(neededMs, quietMs(pace));
      if (!(await this.#staysSilent(breaks, isOver))) continue;

      if (situation.debts.has('first request') && !script.fault) throw this.#neverConnected();
      if (look.seems === 'right') return look.state;
      // In so long a wait the cluster may have changed in ways that the operator does not watch.
      if (!(await this.#isClusterSettled())) continue;
      const { state, differences } = await script.look(observer);
      if (silence.breaks !== breaks) continue;
      pace.isBackOffRuledOut ||= mayBeBackingOff(situation);
      return differences.length === 0 ? state : troubleWith(differences);
    }
  }

  /** Lets the clock of silence run until `isOver`. False if the silence is broken first, or the operator goes down. */
  async #staysSilent(breaks: number, isOver: () => boolean): Promise<boolean> {
    const { silence } = this.#observer;
    while (silence.breaks === breaks && !this.#isDown) {
      if (isOver()) return true;
      const tickMs = tickAfter(silence.sinceBreakMs);
      await sleep(tickMs, undefined, { signal: this.#stage.signal });
      // After a stall a timer fires before the sockets are read, and what they hold comes first.
      await new Promise(setImmediate);
      if (silence.breaks === breaks) silence.nowMs += this.#silenceIn(tickMs);
    }
    return false;
  }

  #silenceIn(tickMs: number): number {
    const processes = this.#operator?.processes;
    const [cpuBeforeMs, isBusy] = [this.#cpuMs, this.#stage.proxy.isBusy || processes?.isBusy];
    this.#cpuMs = processes?.cpuMs ?? 0;
    if (!isBusy) return tickMs;
    // Before its first request it may be compiling, for as long as it likes.
    return this.#observer.debts.has('first request') ? 0 : Math.max(0, this.#cpuMs - cpuBeforeMs) * BUSY_SHARE;
  }

  /** Gives up now and then, since an operator that never rests keeps the cluster busy too. */
  async #isClusterSettled(): Promise<boolean> {
    try {
      await this.#stage.cluster.settled({ timeoutMs: 200, signal: this.#stage.signal });
      return true;
    } catch (error) {
      if (error instanceof NotSettledError) return false;
      throw error;
    }
  }

  get #isDown(): boolean {
    return this.#isKilled || this.#operator?.ending !== undefined;
  }

  async #start(): Promise<void> {
    this.#stage.proxy.interceptor = this.#saboteur;
    this.#observer.sawStart(this.#script.usualWatches);
    this.#isKilled = false;
    this.#operator = await startOperator(this.#stage.launch, (text) => this.#observer.trace.addOutput(text));
  }

  /** As a kubelet would. To exit at an error is a fair way to handle it. */
  async #restart(): Promise<void> {
    const cause = this.#isKilled ? '' : ` ${this.#operator?.ending}, and`;
    await this.#stop();
    await this.#saboteur.deleteLeases();
    this.#observer.trace.add('test', `the operator${cause} is started again`);
    await this.#start();
  }

  async #stop(): Promise<void> {
    const { proxy } = this.#stage;
    proxy.interceptor = undefined;
    await this.#operator?.stop();
    await proxy.drain();
  }

  #neverConnected(): ClusterError {
    const advice = 'It must use the kubeconfig that $KUBECONFIG names. If it only starts slowly, raise --patience.';
    return new ClusterError([`The operator makes no request. ${advice}`, ...this.#observer.trace.output].join('\n  '));
  }
}

function troubleWith(differences: Difference[]): Omit<Trouble, 'step'> {
  return differences.some(({ type }) => type === 'stuck')
    ? { type: 'hangs', reason: 'A deletion hangs.', differences }
    : { type: 'differs', reason: 'The state differs from that of an undisturbed run.', differences };
}
