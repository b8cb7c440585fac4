import { setTimeout as sleep } from 'node:timers/promises';
import type { ClientDuplexStream } from '@grpc/grpc-js';
import type * as Rpc from 'etcd3/lib/rpc.js';
import { FORMAT_KEY } from '../format/format.ts';
import { setDeadline } from './deadline.ts';
import { connect, EtcdError, type EtcdOptions, invoke, type Member, requireLeader } from './etcd-member.ts';
import { type Method, method } from './etcd-protocol.ts';

const DEFAULT_DEADLINE_MS = 2500;
/** A call whose work grows with the database gets this many deadlines. */
const BULK_FACTOR = 12;
/** A call that waits this long starts a search for a member that answers. */
const SUSPICION_MS = 500;
/** Long enough for an election. */
const SEARCH_MS = 1200;
/** In a search, the current member keeps its place if it answers about as soon as the others. */
const HEAD_START_MS = 50;

export type WatchStream = ClientDuplexStream<Rpc.IWatchRequest, Rpc.IWatchResponse>;

const txn = method<Rpc.ITxnRequest, Rpc.ITxnResponse>('KV', 'Txn');
const range = method<Rpc.IRangeRequest, Rpc.IRangeResponse>('KV', 'Range');
const compact = { ...method<Rpc.ICompactionRequest, unknown>('KV', 'Compaction'), path: '/etcdserverpb.KV/Compact' };
const defragment = method<object, unknown>('Maintenance', 'Defragment');
const alarm = method<Rpc.IAlarmRequest, Rpc.IAlarmResponse>('Maintenance', 'Alarm');
const watch = method<Rpc.IWatchRequest, Rpc.IWatchResponse>('Watch', 'Watch');

/** Talks to one member at a time, and moves on to one that answers when that one does not. */
export class Etcd {
  readonly deadlineMs: number;
  readonly #members: Member[];
  #current = 0;
  #search: Promise<void> | undefined;
  /** False once a search has failed, so that calls then fail without waiting for the next. */
  #expectsQuorum = true;
  #isClosed = false;
  /** Called when calls move to another member, so that the watch can follow. */
  onSwitch: () => void = () => {};

  constructor({ servers, tls, deadlineMs = DEFAULT_DEADLINE_MS }: EtcdOptions) {
    this.deadlineMs = deadlineMs;
    this.#members = servers.map((server) => connect(new URL(server), tls));
  }

  /** Goes to another member only if this one is known not to have taken it. */
  transact(request: Rpc.ITxnRequest): Promise<Rpc.ITxnResponse> {
    return this.#call(txn, request, this.deadlineMs);
  }

  /** Linearizable, like every range. */
  async get(key: string): Promise<Rpc.IRangeResponse> {
    return this.#call(range, { key: Buffer.from(key) }, this.deadlineMs);
  }

  scan(request: Rpc.IRangeRequest): Promise<Rpc.IRangeResponse> {
    return this.#call(range, request, this.deadlineMs * BULK_FACTOR);
  }

  async compact(revision: number, { physical } = { physical: false }): Promise<void> {
    await this.#call(compact, { revision, physical }, this.deadlineMs * BULK_FACTOR);
  }

  /** Gives back the space that compaction freed. If a member is away this rejects, but only after the others. */
  async defragment(): Promise<void> {
    const failures: unknown[] = [];
    for (const member of this.#members) {
      await invoke(member, defragment, {}, this.deadlineMs * BULK_FACTOR).catch((error) => failures.push(error));
    }
    if (failures.length > 0) throw failures[0];
  }

  /** Lifts the alarm that makes etcd refuse puts. If there is still no room, the next put raises it again. */
  async liftSpaceAlarm(): Promise<void> {
    const { alarms } = await this.#call(alarm, { action: 'Get' }, this.deadlineMs);
    for (const { memberID } of alarms.filter((each) => each.alarm === 'Nospace')) {
      await this.#call(alarm, { action: 'Deactivate', memberID, alarm: 'Nospace' }, this.deadlineMs);
    }
  }

  /** Opens a stream on the current member. `abandon` moves on from that member. */
  watch(): { stream: WatchStream; abandon(): void } {
    const member = this.#member();
    const stream = member.watches.makeBidiStreamRequest(watch.path, watch.encode, watch.decode, requireLeader());
    return { stream, abandon: () => this.#abandon(member) };
  }

  close(): void {
    this.#isClosed = true;
    for (const { calls, watches } of this.#members) for (const client of [calls, watches]) client.close();
  }

  async #call<Request, Response>(call: Method<Request, Response>, request: Request, deadlineMs: number) {
    for (let attempt = 1; ; attempt++) {
      // A write that is sent during an election is lost, and costs its client a whole deadline.
      if (this.#search && this.#expectsQuorum) await this.#search;
      const member = this.#member();
      const isWatchful = this.#members.length > 1 && deadlineMs === this.deadlineMs;
      const trust = isWatchful ? setDeadline(SUSPICION_MS, () => this.#findAnother()) : undefined;
      try {
        const response = await invoke(member, call, request, deadlineMs);
        this.#expectsQuorum = true;
        return response;
      } catch (error) {
        const outcome = error instanceof EtcdError ? error.outcome : 'refused';
        if (outcome === 'unreachable') this.#abandon(member);
        if (outcome === 'unanswered') this.#findAnother();
        if (outcome !== 'unreachable' || attempt >= this.#members.length) throw error;
      } finally {
        trust?.();
      }
    }
  }

  #member(): Member {
    const member = this.#members[this.#current];
    if (!member) throw new Error('--etcd-servers names no server');
    return member;
  }

  #abandon(member: Member): void {
    if (member !== this.#member()) return;
    this.#moveTo((this.#current + 1) % this.#members.length);
    this.#findAnother();
  }

  #moveTo(index: number): void {
    if (index === this.#current) return;
    this.#current = index;
    this.onSwitch();
  }

  /** Simply taking the next could lead from a follower to the very leader that hangs. */
  #findAnother(): void {
    if (this.#members.length === 1) return;
    this.#search ??= this.#firstToAnswer().then((index) => {
      this.#search = undefined;
      this.#expectsQuorum = index !== undefined;
      if (index !== undefined) this.#moveTo(index);
    });
  }

  /** A read needs a quorum, as a write does, and is safe to repeat. */
  async #firstToAnswer(): Promise<number | undefined> {
    for (const deadline = performance.now() + SEARCH_MS; performance.now() < deadline && !this.#isClosed; ) {
      const answers = this.#members.map(async (member, index) => {
        if (index !== this.#current) await sleep(HEAD_START_MS);
        await invoke(member, range, { key: Buffer.from(FORMAT_KEY) }, SUSPICION_MS);
        return index;
      });
      const found = await Promise.any(answers).catch(() => undefined);
      if (found !== undefined) return found;
    }
    return undefined;
  }
}
