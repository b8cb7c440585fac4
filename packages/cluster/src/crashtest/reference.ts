// The reference is what undisturbed runs have shown: the operator's writes, its pace, and the state after each step.
import { ClusterError } from '../system/cluster-error.ts';
import type { Fault } from './faults/fault.ts';
import { planFaults } from './faults/plan.ts';
import type { Observer } from './run/observer.ts';
import { quietMs } from './run/patience.ts';
import { play } from './run/run.ts';
import type { Step } from './run/scenario.ts';
import type { Look, Outcome, Script, Stage } from './run/script.ts';
import { compare, type Rules, type State, straysIn, stuckDeletions, unusualReplacements } from './state/compare.ts';
import { StateReader } from './state/reader.ts';

export interface Setting {
  stage: Stage;
  steps: readonly Step[];
  rules: Omit<Rules, 'written'>;
}

/** The operator fails with no fault at all, so there is nothing to hold other runs against. */
export class UndisturbedFailure extends Error {
  readonly outcome: Outcome;

  constructor(outcome: Outcome) {
    super(outcome.trouble?.reason);
    this.outcome = outcome;
  }
}

const MAX_WRITES_IN_STEP = 1000;

/** Any trouble is confirmed. A stall of the machine can make a sound operator that was up lose its Lease and exit. */
function triesFor({ trouble, observer }: Outcome): number {
  if (!trouble) return 1;
  return trouble.type === 'exits' && observer.watched.size > 0 ? 5 : 2;
}

export class Reference {
  readonly #setting: Setting;
  readonly #reader: StateReader;
  readonly #runs: Outcome[] = [];
  readonly #checkedSteps = new Set<number>();

  private constructor(setting: Setting) {
    this.#setting = setting;
    this.#reader = new StateReader(setting.stage.cluster.client);
  }

  /** Runs the scenario twice, which shows the values that differ anyway. */
  static async record(setting: Setting): Promise<Reference> {
    const reference = new Reference(setting);
    const lastApply = setting.steps.findLastIndex(({ action }) => action === 'apply');
    await reference.#add(setting.steps, ({ step, writes }) => step === lastApply && writes.length === 0);
    if (reference.#runs[0]?.observer.writes.length === 0) {
      const advice = 'Do the files hold objects that it acts on, in a namespace that it watches?';
      const output = reference.#runs[0].observer.trace.output;
      throw new ClusterError(
        [`The operator changes nothing, so there is nothing to test. ${advice}`, ...output].join('\n  '),
      );
    }
    await reference.#add(setting.steps, () => false);
    return reference;
  }

  get faults(): Fault[] {
    const [first, second] = this.#runs;
    return first && second ? planFaults(first.observer, second.observer) : [];
  }

  /** Objects that only some undisturbed runs made. No run can be judged while there are any. */
  get strays(): string[] {
    return this.#setting.steps.flatMap((_, step) => straysIn(this.#samplesAt(step), this.#rulesWith([])));
  }

  /**
   * Before a failure at `step` is believed, the reference must prove itself: one more undisturbed run waits there as
   * long as the failing run will. It may show that a value varies after all. Returns false if it shows more, namely that
   * the first runs had not waited for the operator to finish.
   */
  async holdsAt(step: number): Promise<boolean> {
    if (this.#checkedSteps.has(step)) return true;
    this.#checkedSteps.add(step);
    const waitedMs = quietMs(this.#setting.stage.pace);
    const { observer } = await this.#add(this.#setting.steps.slice(0, step + 1), (now) => now.step === step);
    return observer.silence.longestLullMs < waitedMs && this.strays.length === 0;
  }

  /** A run with `fault`, which ends at the first step whose state is not that of the undisturbed runs. */
  async playWith(fault: Fault, { isFinal }: { isFinal: boolean }): Promise<Outcome> {
    const { stage, steps } = this.#setting;
    const usualWrites = (step: number) =>
      this.#runs[0]?.observer.writes.filter((each) => each.step === step).length ?? 0;
    const outcome = await play(stage, {
      steps,
      fault,
      isFinal,
      usualWatches: this.#usualWatches,
      maxWrites: (step) => 50 + 5 * usualWrites(step),
      look: (observer) => this.#compare(observer),
    });
    stage.pace.recoveryMs = Math.max(stage.pace.recoveryMs, outcome.observer.silence.longestLullMs);
    return outcome;
  }

  async #compare({ step, written, lineage }: Observer): Promise<Look> {
    const rules = this.#rulesWith(written);
    const state = await this.#reader.read();
    const usuallyReplaced = this.#runs.flatMap(({ replaced }) => replaced[step] ?? []);
    const differences = [
      ...compare(this.#samplesAt(step), state, rules),
      ...unusualReplacements(lineage.replacementsIn(state), usuallyReplaced, rules),
    ];
    return { state, differences, seems: differences.length > 0 ? 'wrong' : 'right' };
  }

  /** Adds an undisturbed run. While `isDoubtful`, it waits as long as for a wrong state. */
  async #add(steps: readonly Step[], isDoubtful: (observer: Observer) => boolean): Promise<Outcome> {
    const { stage } = this.#setting;
    const script: Script = {
      steps,
      isFinal: true,
      usualWatches: this.#usualWatches,
      maxWrites: () => MAX_WRITES_IN_STEP,
      look: async (observer) => {
        const { written, silence } = observer;
        stage.pace.lullMs = Math.max(stage.pace.lullMs, silence.longestLullMs);
        stage.pace.reactionMs = Math.max(stage.pace.reactionMs, silence.longestReactionMs);
        const state = await this.#reader.read();
        const differences = stuckDeletions(state, { written });
        if (differences.length > 0 || isDoubtful(observer)) return { state, differences, seems: 'wrong' };
        return { state, differences, seems: this.#isFamiliar(state, observer) ? 'right' : 'unknown' };
      },
    };
    let outcome = await play(stage, script);
    for (let tries = 1; tries < triesFor(outcome); tries++) outcome = await play(stage, script);
    if (outcome.trouble) throw new UndisturbedFailure(outcome);
    this.#runs.push(outcome);
    return outcome;
  }

  /** An earlier run has waited in this very state, and nothing more came. */
  #isFamiliar(state: State, { step, written }: Observer): boolean {
    const samples = this.#samplesAt(step);
    return samples.length > 0 && compare(samples, state, this.#rulesWith(written)).length === 0;
  }

  get #usualWatches(): string[] {
    const [first = [], ...others] = this.#runs.map(({ watchedAtStart }) => watchedAtStart);
    return first.filter((resource) => others.every((watched) => watched.includes(resource)));
  }

  #samplesAt(step: number): State[] {
    return this.#runs.flatMap(({ states }) => states[step] ?? []);
  }

  #rulesWith(written: Iterable<string>): Rules {
    const usual = this.#runs.flatMap(({ observer }) => [...observer.written]);
    return { ...this.#setting.rules, written: new Set([...usual, ...written]) };
  }
}
