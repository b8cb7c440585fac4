import { type Operator, startOperator } from '../operator/operator.ts';
import { Observer } from './observer.ts';
import { Saboteur } from './saboteur.ts';
import type { Script, Stage } from './script.ts';

/** An operator that computes without pause is never idle. A tenth of its CPU time counts as silence. */
const BUSY_SHARE = 0.1;

/** The operator under test, through all its lives in one run. */
export class Subject {
  readonly observer = new Observer();
  readonly saboteur: Saboteur;

  readonly #stage: Stage;
  readonly #usualWatches: Iterable<string>;
  #operator: Operator | undefined;
  #isKilled = false;
  #cpuMs = 0;

  constructor(stage: Stage, { fault, usualWatches }: Script) {
    this.#stage = stage;
    this.#usualWatches = usualWatches;
    this.saboteur = new Saboteur(fault, this.observer, stage.cluster.client, () => {
      this.#isKilled = true;
      this.#operator?.processes.kill();
    });
  }

  /** How it went down, if it is down. */
  get ending(): string | undefined {
    return this.#isKilled ? 'was killed' : this.#operator?.ending;
  }

  /** How much of the tick that has just passed counts as silence. */
  silenceIn(tickMs: number): number {
    const processes = this.#operator?.processes;
    const isBusy = this.#stage.proxy.isBusy || processes?.isBusy;
    const cpuBeforeMs = this.#cpuMs;
    this.#cpuMs = processes?.cpuMs ?? 0;
    if (!isBusy) return tickMs;
    // Before its first request it may be compiling, for as long as it likes.
    if (this.observer.debts.has('first request')) return 0;
    return Math.max(0, this.#cpuMs - cpuBeforeMs) * BUSY_SHARE;
  }

  async start(): Promise<void> {
    this.#stage.proxy.interceptor = this.saboteur;
    this.observer.sawStart(this.#usualWatches);
    this.#isKilled = false;
    this.#operator = await startOperator(this.#stage.launch, (text) => this.observer.trace.addOutput(text));
  }

  /** As a kubelet would. To exit at an error is a fair way to handle it. */
  async restart(): Promise<void> {
    const cause = this.#isKilled ? '' : ` ${this.ending}, and`;
    await this.stop();
    await this.saboteur.deleteLeases();
    this.observer.trace.add('test', `the operator${cause} is started again`);
    await this.start();
  }

  async stop(): Promise<void> {
    const { proxy } = this.#stage;
    proxy.interceptor = undefined;
    await this.#operator?.stop();
    await proxy.drain();
  }
}
