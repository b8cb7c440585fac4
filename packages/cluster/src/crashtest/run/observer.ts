import { ANY_OBJECT, describeWrite, type Write } from '../faults/fault.ts';
import type { Conduct } from '../faults/plan.ts';
import { type Call, isBackground, isRead } from '../proxy/call.ts';
import { type Change, objectOf, targetOf } from '../proxy/change.ts';
import type { Watch } from '../proxy/watch.ts';
import type { State } from '../state/compare.ts';
import { Lineage } from '../state/lineage.ts';
import type { Debt } from './patience.ts';
import { Silence } from './silence.ts';
import { Trace } from './trace.ts';

/** An operator that asks without pause is never idle. A request that changes nothing counts as this much silence. */
const REQUEST_MS = 1;
const PATHS_SHOWN = 4;

/** What the operator has done in one run, and what it still owes. */
export class Observer implements Conduct {
  readonly silence = new Silence();
  readonly trace = new Trace();
  /** With the heartbeats, which come when they like and so are no target for a fault. */
  readonly changes: (Write & Change)[] = [];
  readonly watched = new Set<string>();
  readonly heardOf = new Set<string>();
  step = 0;
  lineage = new Lineage();
  /** Changes that it made with no event kept from it. While it lacks some, it may rightly go round in circles. */
  informedChangesInStep = 0;

  readonly #applied = new Set<string>();
  readonly #read = new Set<string>();
  #watches: Watch[] = [];
  #owesFirstRequest = false;
  #owedWatches = new Set<string>();
  #owedRetry: Omit<Write, 'step'> | undefined;
  #hasPolled = false;

  get watches(): Watch[] {
    this.#watches = this.#watches.filter((watch) => watch.isOpen);
    return this.#watches;
  }

  /** By the files or by the operator. */
  get written(): Set<string> {
    return new Set([...this.#applied, ...this.changes.map(({ resource }) => resource)]);
  }

  get writes(): (Write & Change)[] {
    return this.changes.filter(({ isHeartbeat }) => !isHeartbeat);
  }

  get changesInStep(): (Write & Change)[] {
    return this.changes.filter(({ step }) => step === this.step);
  }

  get debts(): Set<Debt> {
    const debts = new Set<Debt>();
    if (this.#owesFirstRequest) debts.add('first request');
    if (this.#owedWatches.size > 0) debts.add('watch');
    if (this.#owedRetry) debts.add('retry');
    if (this.#owedRetry?.verb === 'create' && this.#owedRetry.object === ANY_OBJECT) debts.add('nameless create');
    if (this.#polls && !this.#hasPolled) debts.add('poll');
    return debts;
  }

  /** It reads what the files hold and watches none of it, so it learns of a change only when it next asks. */
  get #polls(): boolean {
    const applied = [...this.#applied];
    return applied.some((each) => this.#read.has(each)) && !applied.some((each) => this.watched.has(each));
  }

  beginStep(step: number, title: string, state: State | undefined): void {
    this.lineage = new Lineage(state);
    this.step = step;
    this.informedChangesInStep = 0;
    this.#owedRetry = undefined;
    this.trace.add('test', `step ${step}: ${title}`);
  }

  sawApplied(resources: readonly string[]): void {
    for (const resource of resources) this.#applied.add(resource);
    this.#hasPolled = false;
    this.silence.restart();
  }

  /** It is up once it has opened the watches that it opens at every start. */
  sawStart(usualWatches: Iterable<string>): void {
    this.#owesFirstRequest = true;
    this.#owedWatches = new Set(usualWatches);
    this.#hasPolled = false;
    this.silence.restart();
  }

  expectWatch(resource: string): void {
    this.#owedWatches.add(resource);
  }

  expectRetry(write: Omit<Write, 'step'>): void {
    this.#owedRetry = write;
    this.#hasPolled = false;
    this.silence.restart();
  }

  sawRequest(call: Call): void {
    const owed = this.debts.size;
    this.#owesFirstRequest = false;
    if (!isBackground(call)) this.silence.nowMs += REQUEST_MS;
    if (isRead(call)) this.#read.add(call.resource);
    if (isRead(call) && this.#applied.has(call.resource)) this.#hasPolled = true;
    if (call.name) this.#sawRetry(targetOf(call), objectOf(call));
    if (this.debts.size < owed) this.silence.break();
  }

  sawWatch(watch: Watch): void {
    this.#watches.push(watch);
    this.watched.add(watch.resource);
    if (this.#owedWatches.delete(watch.resource)) this.silence.break();
  }

  sawEvent({ resource }: Watch): void {
    if (this.step > 0) this.heardOf.add(resource);
    this.silence.break();
  }

  sawWrite(call: Call, code: number, change: Change | undefined): void {
    const write = change ?? { verb: call.verb, resource: targetOf(call), object: objectOf(call) };
    this.#sawRetry(write.resource, write.object);
    if (code >= 300) this.trace.add('operator', `${describeWrite(write)} is refused with ${code}`);
    if (!change) return;

    const paths = [...change.paths.slice(0, PATHS_SHOWN), ...(change.paths.length > PATHS_SHOWN ? ['…'] : [])];
    this.trace.add('operator', describeWrite(change) + (paths.length > 0 ? `: ${paths.join(', ')}` : ''));
    this.changes.push({ ...change, step: this.step });
    const isInformed = this.#owedWatches.size === 0 && !this.watches.some((watch) => watch.heldEvents > 0);
    if (isInformed) this.informedChangesInStep++;
    if (change.isHeartbeat) {
      this.silence.break();
    } else {
      this.#hasPolled = false;
      this.silence.progress();
    }
  }

  #sawRetry(resource: string, object: string): void {
    const owed = this.#owedRetry;
    if (owed?.resource !== resource || !(owed.object === object || [owed.object, object].includes(ANY_OBJECT))) return;
    this.#owedRetry = undefined;
    this.silence.break();
  }
}
