import { FairLine } from './fair-line.ts';
import type { Candidate, Happening } from './plugins/plugin.ts';

interface Entry {
  candidate: Candidate;
  state: 'ready' | 'taken' | 'parked' | 'backingOff' | 'gone';
  attempts: number;
  /** The earliest time of the next attempt. */
  notBefore: number;
  timer?: NodeJS.Timeout;
}

/** Bare pods count as one workload for each namespace. */
const workloadOf = ({ candidate: { tenant } }: Entry) => tenant.traits.owner ?? tenant.traits.namespace;

const firstBackoff = 50;
const longestBackoff = 10_000;

/** After a decision that takes longer than this, the pod's workload rests for several times as long. */
const slowDecision = 250;
const restFactor = 4;

/** A parked pod is tried again after this long even if nothing that concerns it has happened. */
const longestParking = 5 * 60_000;

/** The pods without a node: by priority, and of equals each workload's in turn. It holds one entry for each such pod. */
export class PodQueue {
  readonly #entries = new Map<string, Entry>();
  readonly #ready = new FairLine<Entry>();
  readonly #parked = new Map<Happening, Set<Entry>>();
  readonly #onReady: () => void;

  constructor(onReady: () => void) {
    this.#onReady = onReady;
  }

  get size(): number {
    return this.#entries.size;
  }

  /** The latest version of a pod that is in the queue, or taken from it and not yet removed. */
  get(uid: string): Candidate | undefined {
    return this.#entries.get(uid)?.candidate;
  }

  /** Adds a pod, or notes its latest version without moving it. */
  set(candidate: Candidate): void {
    const known = this.#entries.get(candidate.tenant.uid);
    if (known) {
      known.candidate = candidate;
      return;
    }
    const entry: Entry = { candidate, state: 'taken', attempts: 0, notBefore: 0 };
    this.#entries.set(candidate.tenant.uid, entry);
    this.#makeReady(entry);
  }

  remove(uid: string): void {
    const entry = this.#entries.get(uid);
    if (!entry) return;
    this.#entries.delete(uid);
    this.#unpark(entry);
    entry.state = 'gone';
  }

  /** The pod stays out until it is parked or retried. */
  take(): Candidate | undefined {
    for (let entry = this.#ready.pop(); entry; entry = this.#ready.pop()) {
      if (entry.state !== 'ready') continue;
      entry.state = 'taken';
      entry.notBefore = Date.now() + Math.min(firstBackoff * 2 ** entry.attempts++, longestBackoff);
      return entry.candidate;
    }
    return undefined;
  }

  /** Notes how long the decision for a taken pod took, so that even at a high priority slow pods leave room for others. */
  charge(uid: string, milliseconds: number): void {
    const entry = this.#entries.get(uid);
    if (!entry || milliseconds < slowDecision) return;
    const resume = this.#ready.pause(workloadOf(entry));
    const wake = () => {
      resume();
      this.#onReady();
    };
    setTimeout(wake, Math.min(milliseconds * restFactor, longestBackoff)).unref();
  }

  /** Sets a taken pod aside until one of these happens. */
  park(uid: string, until: Iterable<Happening>): void {
    const entry = this.#entries.get(uid);
    if (entry?.state !== 'taken') return;
    entry.state = 'parked';
    for (const happening of until) this.#parked.set(happening, (this.#parked.get(happening) ?? new Set()).add(entry));
    entry.timer = setTimeout(() => this.#backOff(entry), longestParking).unref();
  }

  notify(happening: Happening): void {
    for (const entry of this.#parked.get(happening) ?? []) this.#backOff(entry);
  }

  /** For a parked pod that has itself changed. */
  wake(uid: string): void {
    const entry = this.#entries.get(uid);
    if (entry?.state === 'parked') this.#backOff(entry);
  }

  /** For a pod whose attempt has failed with an error. */
  retry(uid: string): void {
    const entry = this.#entries.get(uid);
    if (entry?.state === 'taken' || entry?.state === 'parked') this.#backOff(entry);
  }

  #backOff(entry: Entry): void {
    this.#unpark(entry);
    entry.state = 'backingOff';
    const delay = Math.min(entry.notBefore - Date.now(), longestBackoff);
    if (delay > 0) entry.timer = setTimeout(() => this.#makeReady(entry), delay).unref();
    else this.#makeReady(entry);
  }

  #unpark(entry: Entry): void {
    clearTimeout(entry.timer);
    for (const parked of this.#parked.values()) parked.delete(entry);
  }

  #makeReady(entry: Entry): void {
    entry.state = 'ready';
    this.#ready.push(entry, workloadOf(entry), entry.candidate.tenant.priority);
    this.#onReady();
  }
}
