// The wait after a step. It goes in rounds: let the cluster settle, see the operator fall silent, look at the state, and
// sit out as much more silence as that state calls for. Whatever breaks the silence begins a new round.
import { childAbort, pause } from '@coracle/client';
import { ClusterError } from '../../system/cluster-error.ts';
import { NotSettledError } from '../../testing/settling.ts';
import { isWriteFault } from '../faults/fault.ts';
import { briefMs, mayBeBackingOff, quietMs, type Situation, silenceNeededMs } from './patience.ts';
import type { Look, Script, Stage, Trouble } from './script.ts';
import type { Silence } from './silence.ts';
import type { Subject } from './subject.ts';

const MAX_RESTARTS_IN_STEP = 5;
const MAX_CHANGES_IN_STEP = 5000;
/** A step may take this many of its longest waits. */
const MAX_WAITS_IN_STEP = 6;

/** The longer a silence has lasted, the less often the operator's processes are looked at. */
const tickAfter = (silenceMs: number) => Math.min(25 + silenceMs / 8, 250);

export class Rest {
  readonly #stage: Stage;
  readonly #script: Script;
  readonly #subject: Subject;
  readonly #silence: Silence;
  readonly #beganMs: number;
  /** Silence that passed while the cluster was at work. */
  #excusedMs = 0;
  #longestWaitMs: number;
  #restarts = 0;
  /** The count of breaks at the start of this round. */
  #breaks = 0;

  constructor(stage: Stage, script: Script, subject: Subject) {
    this.#stage = stage;
    this.#script = script;
    this.#subject = subject;
    this.#silence = subject.observer.silence;
    this.#beganMs = this.#silence.nowMs;
    this.#longestWaitMs = script.isFinal ? stage.pace.patienceMs : quietMs(stage.pace);
  }

  /** The state at rest, or the reason that there will be none. */
  async reach(): Promise<Look | Trouble> {
    for (;;) {
      this.#stage.signal.throwIfAborted();
      const trouble = this.#reasonToGiveUp();
      if (trouble) return trouble;
      if (this.#subject.ending) {
        this.#restarts++;
        await this.#subject.restart();
      }
      const look = await this.#round();
      if (look) return look;
    }
  }

  async #round(): Promise<Look | undefined> {
    const [{ pace }, { observer, saboteur }, silence] = [this.#stage, this.#subject, this.#silence];
    this.#breaks = silence.breaks;
    if (!(await this.#listenWhile(this.#isClusterSettled()))) return undefined;
    if (this.#needsNoSilence) {
      const look = await this.#script.look(observer);
      if (look.seems === 'right') return look;
    }
    if (!(await this.#staysSilent(() => briefMs(pace) - silence.sinceBreakMs))) return undefined;
    if (saboteur.letGo()) return undefined;

    const look = await this.#script.look(observer);
    const situation = this.#situationAt(look);
    const neededMs = silenceNeededMs(situation, pace);
    this.#longestWaitMs = Math.max(this.#longestWaitMs, neededMs);
    // Heartbeats and events do not make a long wait start over.
    const leftMs = () =>
      Math.max(neededMs - silence.sinceProgressMs, Math.min(neededMs, quietMs(pace)) - silence.sinceBreakMs);
    if (!(await this.#staysSilent(leftMs))) return undefined;

    if (situation.debts.has('first request') && !this.#script.fault) throw this.#neverConnected();
    if (look.seems === 'right') return look;
    // In so long a wait the cluster may have changed in ways that the operator does not watch.
    if (!(await this.#isClusterSettled())) return undefined;
    const last = await this.#script.look(observer);
    if (this.#isDisturbed) return undefined;
    pace.isBackOffRuledOut ||= mayBeBackingOff(situation);
    return last;
  }

  /** A fault that waits for a write in a later step strikes whenever that comes, so the operator need only be up. */
  get #needsNoSilence(): boolean {
    const [{ fault, isFinal }, { step, debts }] = [this.#script, this.#subject.observer];
    return !isFinal && step === 0 && debts.size === 0 && fault !== undefined && isWriteFault(fault) && fault.step > 0;
  }

  #situationAt({ seems }: Look): Situation {
    const { debts, changesInStep } = this.#subject.observer;
    const isTicking = changesInStep.at(-1)?.isHeartbeat ?? false;
    return { state: seems, debts, isTicking, hasRestarted: this.#restarts > 0, isFinal: this.#script.isFinal };
  }

  #reasonToGiveUp(): Trouble | undefined {
    const { ending, observer } = this.#subject;
    const { step, informedChangesInStep, changesInStep } = observer;
    if (ending && (!this.#script.fault || this.#restarts === MAX_RESTARTS_IN_STEP)) {
      return { step, type: 'exits', reason: `The operator ${ending}.`, differences: [] };
    }
    const isEndless =
      informedChangesInStep > this.#script.maxWrites(step) ||
      changesInStep.length > MAX_CHANGES_IN_STEP ||
      this.#silence.nowMs - this.#beganMs - this.#excusedMs > MAX_WAITS_IN_STEP * this.#longestWaitMs;
    if (!isEndless) return undefined;
    const reason = `The operator never comes to rest: it has made ${changesInStep.length} writes, and goes on.`;
    return { step, type: 'restless', reason, differences: [] };
  }

  get #isDisturbed(): boolean {
    return this.#silence.breaks !== this.#breaks || this.#subject.ending !== undefined;
  }

  /** Lets the clock of silence run until none is left. False if the round is disturbed first. */
  async #staysSilent(leftMs: () => number): Promise<boolean> {
    while (!this.#isDisturbed) {
      this.#stage.signal.throwIfAborted();
      if (leftMs() <= 0) return true;
      await this.#tick(Math.min(tickAfter(this.#silence.sinceBreakMs), Math.ceil(leftMs())));
    }
    return false;
  }

  /**
   * The operator can react to its last event while the cluster goes on with work that it does not watch, so the brief
   * silence may pass meanwhile. No longer one may, and none of it counts against the step, since the cluster may be slow.
   */
  async #listenWhile<T>(work: Promise<T>): Promise<T> {
    const done = childAbort(this.#stage.signal);
    const result = work.finally(() => done.abort());
    const listen = async () => {
      while (!done.signal.aborted) {
        if (this.#silence.sinceBreakMs >= briefMs(this.#stage.pace)) await pause(tickAfter(0), done.signal);
        else this.#excusedMs += await this.#tick(tickAfter(0), done.signal);
      }
    };
    return (await Promise.all([result, listen()]))[0];
  }

  /** Waits, and returns how much silence that has put on the clock. */
  async #tick(milliseconds: number, signal = this.#stage.signal): Promise<number> {
    const { breaks } = this.#silence;
    await pause(milliseconds, signal);
    if (signal.aborted) return 0;
    // After a stall a timer fires before the sockets are read, and what they hold comes first.
    await new Promise(setImmediate);
    if (this.#silence.breaks !== breaks || this.#subject.ending) return 0;
    const silentMs = this.#subject.silenceIn(milliseconds);
    this.#silence.nowMs += silentMs;
    return silentMs;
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

  #neverConnected(): ClusterError {
    const advice =
      'It must use the kubeconfig that $KUBECONFIG names, and may have used another cluster. If it only starts slowly, raise --patience.';
    const { output } = this.#subject.observer.trace;
    return new ClusterError([`The operator makes no request. ${advice}`, ...output].join('\n  '));
  }
}
