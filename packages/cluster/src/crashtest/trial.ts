// The order of a crash test: record the reference, plan the faults, try each, and confirm what fails.
import { ClusterError } from '../system/cluster-error.ts';
import { describeFault, type Fault, idOf, isWriteFault } from './faults/fault.ts';
import { type CrashTestOptions, commandLineOf } from './options.ts';
import { Reference, type Setting, UndisturbedFailure } from './reference.ts';
import type { CrashTestFailure, CrashTestRun } from './report.ts';
import { quietMs } from './run/patience.ts';
import type { Outcome } from './run/script.ts';

type Result = Pick<CrashTestRun, 'outcome' | 'note' | 'failure'>;

const TRIES_TO_FIRE = 3;
const TRIES_TO_CONFIRM = 2;
const TRIES_TO_RECORD = 3;

export class Trial {
  /** Filled in as the test goes, so that one that is cut short still tells what it has found. */
  runs: CrashTestRun[] = [];

  readonly #setting: Setting;
  readonly #options: CrashTestOptions;

  constructor(setting: Setting, options: CrashTestOptions) {
    this.#setting = setting;
    this.#options = options;
  }

  /** Tries one fault, or all. Throws if that gives no answer. */
  async hold(only: Fault | undefined): Promise<void> {
    try {
      for (let tries = 1; ; tries++) {
        this.runs = [];
        this.#tell('run the operator undisturbed');
        const reference = await Reference.record(this.#setting);
        if (reference.strays.length === 0 && (await this.#tryAll(reference, only))) return;
        if (tries === TRIES_TO_RECORD) throw unsteady(reference.strays);
        // Runs that disagree may have been cut off at different points.
        if (reference.strays.length > 0) this.#setting.stage.pace.quietMs *= 2;
      }
    } catch (error) {
      if (!(error instanceof UndisturbedFailure)) throw error;
      this.#failUndisturbed(error.outcome);
    }
  }

  /** Returns false if the reference turns out not to hold. */
  async #tryAll(reference: Reference, only: Fault | undefined): Promise<boolean> {
    const plan = (only ? [only] : reference.faults).map((fault) => ({ fault, run: pendingRun(fault) }));
    this.runs = plan.map(({ run }) => run);
    if (plan.length === 0) throw new ClusterError('The two undisturbed runs have no write and no watch in common.');
    for (const { fault, run } of plan) {
      const began = performance.now();
      this.#tell(run.description);
      const result = await this.#try(reference, fault);
      if (!result) return false;
      Object.assign(run, result, { seconds: Math.round(performance.now() - began) / 1000 });
    }

    // How often an operator writes to one object depends on timing. That it writes to it at all should not.
    const missed = plan.find(({ fault, run }) => run.outcome === 'not fired' && (only || !isRepeat(fault)));
    if (missed) throw new ClusterError(`This fault did not fire: ${missed.run.description}.`);
    return true;
  }

  async #try(reference: Reference, fault: Fault): Promise<Result | undefined> {
    for (let tries = 0; tries < TRIES_TO_FIRE; tries++) {
      const outcome = await reference.playWith(fault, { isFinal: false });
      if (outcome.trouble) return this.#confirm(reference, fault, outcome.trouble.step);
      if (outcome.hasFired) return { outcome: 'passed' };
    }
    return notFired;
  }

  async #confirm(reference: Reference, fault: Fault, step: number): Promise<Result | undefined> {
    this.#tell(`confirm: ${describeFault(fault)}`);
    if (!(await reference.holdsAt(step))) return undefined;
    let result = notFired;
    for (let tries = 0; tries < TRIES_TO_CONFIRM; tries++) {
      const outcome = await reference.playWith(fault, { isFinal: true });
      if (outcome.trouble && !(await reference.holdsAt(outcome.trouble.step))) return undefined;
      // What goes wrong before the fault is not the fault's doing.
      if (outcome.trouble && !outcome.hasFired) throw unsteady(outcome.trouble.differences.map(({ object }) => object));
      if (outcome.trouble) return { outcome: 'failed', failure: this.#failureOf(outcome, idOf(fault)) };
      if (!outcome.hasFired) continue;
      const wasOnlySlow = outcome.observer.silence.longestLullMs > quietMs(this.#setting.stage.pace);
      if (wasOnlySlow) return { outcome: 'passed' };
      result = { outcome: 'passed', note: 'The first try ended differently, and that did not happen again.' };
    }
    return result;
  }

  #failUndisturbed(outcome: Outcome): void {
    const failure = this.#failureOf(outcome, undefined);
    if (failure?.type === 'exits') {
      throw new ClusterError(
        [`${failure.reason} It must keep running, and use $KUBECONFIG.`, ...failure.output].join('\n  '),
      );
    }
    this.runs = [
      { fault: 'none', description: 'run the operator undisturbed', outcome: 'failed', seconds: 0, failure },
    ];
  }

  #failureOf({ trouble, observer: { trace } }: Outcome, fault: string | undefined): CrashTestFailure | undefined {
    if (!trouble) return undefined;
    const step = `step ${trouble.step}: ${this.#setting.steps[trouble.step]?.title}`;
    return {
      ...trouble,
      step,
      trace: trace.entries,
      output: trace.output,
      replay: commandLineOf(this.#options, fault),
    };
  }

  #tell(doing: string): void {
    const done = this.runs.filter(({ outcome }) => outcome !== 'not run').length;
    const failed = this.runs.filter(({ outcome }) => outcome === 'failed').length;
    this.#options.onProgress?.({ done, total: this.runs.length, failed, doing });
  }
}

const notFired: Result = { outcome: 'not fired', note: 'The operator did not get that far this time.' };

const isRepeat = (fault: Fault) => isWriteFault(fault) && fault.nth > 1;

function pendingRun(fault: Fault): CrashTestRun {
  return { fault: idOf(fault), description: describeFault(fault), outcome: 'not run', seconds: 0 };
}

function unsteady(objects: readonly string[]): ClusterError {
  const examples = objects.length > 0 ? `, in ${[...new Set(objects)].slice(0, 5).join(', ')}` : '';
  return new ClusterError(
    `Even undisturbed runs end differently${examples}. If the operator keeps anything outside the cluster, make its ` +
      'command clear that. If it pauses in its work, raise --quiet.',
  );
}
