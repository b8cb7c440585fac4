import { ApiError, conflict, internalError, Leases, messageOf, objectKey, splitKey } from '@coracle/api';
import { type Client, type JsonPatchOperation, Semaphore } from '@coracle/client';
import { describeWrite, type Fault, fits, isWriteFault, type WriteFault } from '../faults/fault.ts';
import { type Call, isBackground } from '../proxy/call.ts';
import { type Before, type Change, changeOf, isDeletion, objectIn, targetOf } from '../proxy/change.ts';
import type { Answer, Interceptor, Send } from '../proxy/proxy.ts';
import type { Watch } from '../proxy/watch.ts';
import { nameOf } from '../state/reader.ts';
import type { Observer } from './observer.ts';

/** An operator that lacks its events may write without end. It gets them after this many writes, at rest or not. */
const MAX_WRITES_WHILE_HOLDING = 20;

/** Tells the observer of all that passes the proxy, and causes the run's one fault, if it has one. */
export class Saboteur implements Interceptor {
  hasFired = false;

  readonly #fault: Fault | undefined;
  readonly #observer: Observer;
  readonly #client: Client;
  readonly #kill: () => void;
  readonly #oneAtATime = new Semaphore(1);
  readonly #leases = new Set<string>();
  #isHolding = false;
  #writesWhileHolding = 0;

  constructor(fault: Fault | undefined, observer: Observer, client: Client, kill: () => void) {
    this.#fault = fault;
    this.#observer = observer;
    this.#client = client.with({ onWarning() {} });
    this.#kill = kill;
  }

  onRequest(call: Call): void {
    this.#observer.sawRequest(call);
  }

  onFailure(error: unknown): void {
    this.#observer.trace.add('test', `a request could not be passed on: ${messageOf(error)}`);
  }

  onWatch(call: Call, watch: Watch): () => void {
    if (isBackground(call)) return () => {};
    watch.isHolding = this.#isHolding && watch.resource === this.#fault?.resource;
    this.#observer.sawWatch(watch);
    return () => this.#observer.sawEvent(watch);
  }

  async onWrite(call: Call, send: Send): Promise<Answer | undefined> {
    if (isBackground(call)) return this.#noteLease(call, await send());
    const fault = this.#faultFor(call);
    // Which write is the second can only be told once the first has been answered.
    const release = fault && (await this.#oneAtATime.take());
    try {
      return await this.#write(call, send, fault);
    } finally {
      release?.();
    }
  }

  async #write(call: Call, send: Send, fault: WriteFault | undefined): Promise<Answer | undefined> {
    const before = await this.#lookUp(call);
    if (fault?.type === 'conflict' || fault?.type === 'error') {
      const intended = changeOf(call, before, isDeletion(call) ? undefined : await send({ dryRun: true }));
      if (intended && this.#isTarget(fault, intended)) return this.#refuse(fault, call, intended);
    }

    const answer = await send();
    const change = changeOf(call, before, answer);
    if (change && !call.subresource) {
      const objects = call.verb === 'deletecollection' ? before?.items : [before ?? objectIn(answer)];
      for (const object of objects ?? []) if (object) this.#observer.lineage.saw(call.resource, object);
    }
    const isStruck =
      change && (fault?.type === 'crash' || fault?.type === 'lost-answer') && this.#isTarget(fault, change);
    this.#observer.sawWrite(call, answer.code, change);
    if (change && ++this.#writesWhileHolding > MAX_WRITES_WHILE_HOLDING) this.letGo();
    if (!isStruck) return answer;

    this.#fire(fault.type === 'crash' ? 'the operator is killed' : 'the answer is dropped');
    if (fault.type === 'crash') this.#kill();
    else this.#observer.expectRetry(fault);
    return undefined;
  }

  async #refuse(fault: WriteFault, call: Call, intended: Change): Promise<Answer> {
    const error =
      fault.type === 'conflict'
        ? conflict({ group: '', resource: call.resource }, call.name, 'the object has been modified')
        : internalError('a fault of coracle crashtest');
    this.#fire(`${describeWrite(intended)} is answered with ${error.code}`);
    if (fault.type === 'conflict') await this.#touch(call);
    this.#observer.expectRetry(fault);
    return answerWith(error);
  }

  /** Begins to hold back events, if that is the fault. */
  hold(): void {
    this.#setHolding(this.#fault !== undefined && !isWriteFault(this.#fault));
  }

  /** Called once the operator has done what it would without the held events. Returns whether it now has news. */
  letGo(): boolean {
    this.#writesWhileHolding = 0;
    const holding = this.#observer.watches.filter((watch) => watch.isHolding);
    const events = holding.reduce((sum, watch) => sum + watch.heldEvents, 0);
    const resource = holding[0]?.resource;
    if (!resource || (this.#fault?.type === 'late-events' && events === 0)) return false;

    const held = `${events} ${events === 1 ? 'event' : 'events'}`;
    if (this.#fault?.type === 'late-events') {
      this.#fire(`the watch of ${resource} delivers ${held} late`);
      for (const watch of holding) watch.release();
    } else {
      this.#fire(`the watch of ${resource} loses ${held}, and ends with 410 Gone`);
      this.#setHolding(false);
      this.#observer.expectWatch(resource);
      for (const watch of holding) watch.expire();
    }
    this.#observer.silence.restart();
    return true;
  }

  /** Spares a restarted operator the wait for the Leases of its last life to run out. */
  async deleteLeases(): Promise<void> {
    await Promise.all([...this.#leases].map((key) => this.#client.delete(Leases, splitKey(key))));
  }

  #setHolding(isHolding: boolean): void {
    this.#isHolding = isHolding;
    for (const watch of this.#observer.watches) watch.isHolding = isHolding && watch.resource === this.#fault?.resource;
  }

  #fire(text: string): void {
    this.hasFired = true;
    this.#observer.trace.add('fault', text);
  }

  #faultFor(call: Call): WriteFault | undefined {
    const fault = this.#fault;
    if (!fault || this.hasFired || !isWriteFault(fault)) return undefined;
    return fault.verb === call.verb && fault.resource === targetOf(call) ? fault : undefined;
  }

  #isTarget(fault: WriteFault, change: Change): boolean {
    const { writes, step } = this.#observer;
    if (this.hasFired || change.isHeartbeat || !fits({ ...change, step }, fault)) return false;
    return (
      (fault.type !== 'conflict' || change.isUpdate) && writes.filter((w) => fits(w, fault)).length >= fault.nth - 1
    );
  }

  /** What the server will not show, it will not let be written either. */
  async #lookUp(call: Call): Promise<Before> {
    if (call.verb === 'create') return undefined;
    const path = call.subresource === 'scale' ? call.path : objectPathOf(call);
    const query = call.verb === 'deletecollection' ? Object.fromEntries(call.query) : {};
    return this.#client
      .request<Before>('GET', path, { query })
      .catch((error) => (error instanceof ApiError ? undefined : Promise.reject(error)));
  }

  /**
   * A real conflict comes from another's write, and an operator may rightly wait for that write's event. So this makes
   * one, where no operator looks.
   */
  async #touch(call: Call): Promise<void> {
    const objectPath = objectPathOf(call);
    const { apiVersion, metadata } = await this.#client.request<NonNullable<Before>>('GET', objectPath);
    const fieldsV1 = { 'f:metadata': { 'f:annotations': { 'f:coracle.dev/conflict': {} } } };
    const entry = { manager: 'coracle-crashtest', operation: 'Update', apiVersion, fieldsType: 'FieldsV1', fieldsV1 };
    const body: JsonPatchOperation[] = metadata.managedFields
      ? [{ op: 'add', path: '/metadata/managedFields/-', value: entry }]
      : [{ op: 'add', path: '/metadata/managedFields', value: [entry] }];
    await this.#client.request('PATCH', objectPath, { body, contentType: 'application/json-patch+json' });
  }

  #noteLease(call: Call, answer: Answer): Answer {
    const lease = call.resource === nameOf(Leases) && objectIn(answer);
    if (lease) this.#leases.add(objectKey(lease.metadata));
    return answer;
  }
}

const objectPathOf = ({ path, subresource }: Call) => (subresource ? path.slice(0, path.lastIndexOf('/')) : path);

function answerWith({ code, status }: ApiError): Answer {
  return { code, headers: { 'content-type': 'application/json' }, body: Buffer.from(JSON.stringify(status)) };
}
