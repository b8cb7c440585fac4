import { equalJson, messageOf } from '@coracle/api';
import { trackActivity } from '@coracle/client';
import type { Image, Runtime, RuntimeInfo } from '../model/runtime.ts';
import { Wakeup } from '../system/timing.ts';

/** A runtime that is back within this time does not make the node NotReady. */
const TOLERATED_OUTAGE_MS = 10_000;
/** containerd announces an image a moment before CRI lists it. */
const IMAGE_LIST_DELAY_MS = 200;

const UNKNOWN_RUNTIME: RuntimeInfo = {
  name: 'containerd',
  version: 'unknown',
  networkProblem: 'the runtime has not answered yet',
  cgroupDriver: 'cgroupfs',
  features: { strictSupplementalGroups: false, recursiveReadOnlyMounts: false },
};

export interface MonitorListener {
  /** `info` or `problem` has changed. */
  runtimeChanged(): void;
  imagesChanged(): void;
}

/** Knows whether the runtime can run pods, and which images it has. */
export class RuntimeMonitor {
  info = UNKNOWN_RUNTIME;
  images: Image[] = [];
  /** Why the node is not ready, if it is not. */
  problem: string | undefined = 'container runtime status check may not have completed yet';
  readonly #runtime: Runtime;
  readonly #wakeup = new Wakeup();
  #failingSince: number | undefined;
  #imagesDueAt = 0;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  get hasAnswered(): boolean {
    return this.info !== UNKNOWN_RUNTIME;
  }

  imagesChanged(): void {
    this.#imagesDueAt = Date.now() + IMAGE_LIST_DELAY_MS;
    this.#wakeup.notify();
  }

  /** No event tells that the network is ready or the runtime hangs, so it asks: often at first, then once an `interval`. */
  async run(listener: MonitorListener, interval: number, signal: AbortSignal): Promise<void> {
    const isListDue = () => this.#imagesDueAt !== Number.POSITIVE_INFINITY && !this.#failingSince;
    trackActivity(signal, {
      unfinished: () => (isListDue() ? ["the node's images are yet to be listed"] : []),
      hurry: () => {
        if (this.info.name !== 'simulated' || !isListDue()) return;
        this.#imagesDueAt = 0;
        this.#wakeup.notify();
      },
    });
    for (let delay = 20; !signal.aborted; ) {
      await this.check(listener);
      delay = this.problem ? Math.min(delay * 1.05, 1000) : 20;
      const untilImages = Math.max(this.#imagesDueAt - Date.now(), this.#failingSince ? 1000 : 50);
      await this.#wakeup.wait(signal, Math.min(this.problem ? delay : interval, untilImages));
    }
  }

  async check(listener?: MonitorListener): Promise<void> {
    const before = [this.info, this.problem];
    try {
      this.info = await this.#runtime.describe();
      this.#failingSince = undefined;
      this.problem = this.info.networkProblem && `container runtime network not ready: ${this.info.networkProblem}`;
      if (Date.now() >= this.#imagesDueAt) await this.#listImages(listener);
    } catch (error) {
      this.#failingSince ??= Date.now();
      const isDown = !this.hasAnswered || Date.now() - this.#failingSince > TOLERATED_OUTAGE_MS;
      if (isDown) this.problem = `container runtime is down: ${messageOf(error)}`;
    }
    if (!equalJson(before, [this.info, this.problem])) listener?.runtimeChanged();
  }

  async #listImages(listener: MonitorListener | undefined): Promise<void> {
    const dueAt = this.#imagesDueAt;
    this.images = await this.#runtime.listImages();
    if (dueAt === this.#imagesDueAt) this.#imagesDueAt = Number.POSITIVE_INFINITY;
    listener?.imagesChanged();
  }
}
