import { objectKey } from '@coracle/api';
import { type Activity, mayPass } from '@coracle/client';
import { FairLine } from './fair-line.ts';
import type { ClusterEvent, PendingPod } from './plugins/plugin.ts';

interface QueuedPod {
  pending: PendingPod;
  state: 'active' | 'inFlight' | 'unschedulable' | 'backoff' | 'gone';
  attempts: number;
  /** The earliest time of the next attempt. */
  notBefore: number;
  timer?: NodeJS.Timeout;
  /** Its last attempt was refused, as the next will be unless something changes. */
  isRefused?: boolean;
}

/** Bare pods count as one workload for each namespace. */
const workloadOf = ({ pending: { podInfo } }: QueuedPod) => podInfo.traits.owner ?? podInfo.traits.namespace;

const INITIAL_BACKOFF_MS = 50;
const MAX_BACKOFF_MS = 10_000;

/** After a decision that takes longer than this, the pod's workload rests for several times as long. */
const SLOW_DECISION_MS = 250;
const REST_FACTOR = 4;

/** An unschedulable pod is tried again after this long even if nothing that concerns it has happened. */
const MAX_UNSCHEDULABLE_MS = 5 * 60_000;

/**
 * The pods without a node. As in Kubernetes, each is active (due for a decision), in flight, unschedulable (waiting for
 * a cluster event) or in back-off. Active pods come out by priority, and of equals each workload's in turn.
 */
export class PodQueue {
  readonly #pods = new Map<string, QueuedPod>();
  readonly #active = new FairLine<QueuedPod>();
  readonly #unschedulable = new Map<ClusterEvent, Set<QueuedPod>>();
  readonly #onActive: () => void;

  constructor(onActive: () => void) {
    this.#onActive = onActive;
  }

  get size(): number {
    return this.#pods.size;
  }

  /** The latest version of a pod that is in the queue, or taken from it and not yet removed. */
  get(uid: string): PendingPod | undefined {
    return this.#pods.get(uid)?.pending;
  }

  /** Adds a pod, or notes its latest version without moving it. */
  set(pending: PendingPod): void {
    const known = this.#pods.get(pending.podInfo.uid);
    if (known) {
      known.pending = pending;
      return;
    }
    const queued: QueuedPod = { pending, state: 'inFlight', attempts: 0, notBefore: 0 };
    this.#pods.set(pending.podInfo.uid, queued);
    this.#activate(queued);
  }

  remove(uid: string): void {
    const queued = this.#pods.get(uid);
    if (!queued) return;
    this.#pods.delete(uid);
    this.#stopWaiting(queued);
    queued.state = 'gone';
  }

  /** The pod stays out until it is marked unschedulable or retried. */
  take(): PendingPod | undefined {
    for (let queued = this.#active.pop(); queued; queued = this.#active.pop()) {
      if (queued.state !== 'active') continue;
      queued.state = 'inFlight';
      queued.isRefused = false;
      queued.notBefore = Date.now() + Math.min(INITIAL_BACKOFF_MS * 2 ** queued.attempts++, MAX_BACKOFF_MS);
      return queued.pending;
    }
    return undefined;
  }

  /** Notes how long the decision for a taken pod took, so that even at a high priority slow pods leave room for others. */
  charge(uid: string, milliseconds: number): void {
    const queued = this.#pods.get(uid);
    if (!queued || milliseconds < SLOW_DECISION_MS) return;
    const resume = this.#active.pause(workloadOf(queued));
    const wake = () => {
      resume();
      this.#onActive();
    };
    setTimeout(wake, Math.min(milliseconds * REST_FACTOR, MAX_BACKOFF_MS)).unref();
  }

  /** Sets a taken pod aside until one of these happens. */
  markUnschedulable(uid: string, until: Iterable<ClusterEvent>): void {
    const queued = this.#pods.get(uid);
    if (queued?.state !== 'inFlight') return;
    queued.state = 'unschedulable';
    for (const event of until)
      this.#unschedulable.set(event, (this.#unschedulable.get(event) ?? new Set()).add(queued));
    queued.timer = setTimeout(() => this.#backOff(queued), MAX_UNSCHEDULABLE_MS).unref();
  }

  notify(event: ClusterEvent): void {
    for (const queued of this.#unschedulable.get(event) ?? []) this.#backOff(queued);
  }

  /** For an unschedulable pod that has itself changed. */
  wake(uid: string): void {
    const queued = this.#pods.get(uid);
    if (queued?.state === 'unschedulable') this.#backOff(queued);
  }

  /** For a pod whose attempt has failed with an error. */
  retry(uid: string, error?: unknown): void {
    const queued = this.#pods.get(uid);
    if (queued?.state !== 'inFlight' && queued?.state !== 'unschedulable') return;
    queued.isRefused = !mayPass(error);
    this.#backOff(queued);
  }

  /** The pods that are due for a decision. Those in flight are the caller's to report. */
  get activity(): Activity {
    const where = (holds: (queued: QueuedPod) => boolean | undefined) => [...this.#pods.values()].filter(holds);
    const endBackOff = (queued: QueuedPod) => {
      this.#stopWaiting(queued);
      this.#activate(queued);
    };
    return {
      unfinished: () =>
        where(({ state, isRefused }) => state === 'active' || (state === 'backoff' && !isRefused)).map(
          ({ pending }) => `pod ${objectKey(pending.pod.metadata)} is in the queue`,
        ),
      hurry: () => where(({ state, isRefused }) => state === 'backoff' && !isRefused).forEach(endBackOff),
      retry: () => where(({ state }) => state === 'backoff').forEach(endBackOff),
    };
  }

  #backOff(queued: QueuedPod): void {
    this.#stopWaiting(queued);
    queued.state = 'backoff';
    const delay = Math.min(queued.notBefore - Date.now(), MAX_BACKOFF_MS);
    if (delay > 0) queued.timer = setTimeout(() => this.#activate(queued), delay).unref();
    else this.#activate(queued);
  }

  #stopWaiting(queued: QueuedPod): void {
    clearTimeout(queued.timer);
    for (const unschedulable of this.#unschedulable.values()) unschedulable.delete(queued);
  }

  #activate(queued: QueuedPod): void {
    queued.state = 'active';
    this.#active.push(queued, workloadOf(queued), queued.pending.podInfo.priority);
    this.#onActive();
  }
}
