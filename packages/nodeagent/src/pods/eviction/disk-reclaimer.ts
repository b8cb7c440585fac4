import { isDeleting } from '@coracle/api';
import type { PulledImages } from '../../images/pulled-images.ts';
import type { NodeContext } from '../../model/context.ts';
import { type Housekeeping, type Observations, RESERVE_BYTES } from '../../model/host.ts';
import { isAlive } from '../decide/progress.ts';
import type { PodWorker } from '../worker.ts';
import type { BackgroundTasks } from './background-tasks.ts';
import type { DiskMeter } from './disk-meter.ts';
import { ImageCollector } from './image-collector.ts';
import { isBelow, isDiskShort, isWithinBrakingDistances, Mi } from './thresholds.ts';

export interface ReclaimerParts {
  housekeeping: Housekeeping;
  pulledImages: PulledImages;
  tasks: BackgroundTasks;
  pods: { readonly workers: PodWorker[]; readonly knowsAllPods: boolean };
  meterOf(worker: PodWorker): DiskMeter;
}

const SWEEP_INTERVAL_MS = 5000;

const isEnding = ({ pod, isActive, isEvicted, state }: PodWorker) =>
  isDeleting(pod) || ((isEvicted || !isActive) && state.containers.some(isAlive));

/** Frees the disk of what no running pod needs: evicted pods' files, exited containers' files, and unused images. */
export class DiskReclaimer {
  readonly #node: NodeContext;
  readonly #parts: ReclaimerParts;
  readonly #images: ImageCollector;
  readonly #cleared = new WeakSet<PodWorker>();
  #imageFolder: string | undefined;
  #nextSweepAt = 0;
  #freeBytes = 0;
  #wasShort = false;

  constructor(node: NodeContext, parts: ReclaimerParts) {
    this.#node = node;
    this.#parts = parts;
    this.#images = new ImageCollector(node, parts.pulledImages);
  }

  get isSweeping(): boolean {
    return this.#parts.tasks.isUnderWay('sweep');
  }

  observations(): Observations {
    return this.#parts.housekeeping.observations(this.#imageFolder);
  }

  turn(observations: Observations, now: number): void {
    const { housekeeping, tasks, pods, meterOf } = this.#parts;
    const { available } = observations['ephemeral-storage'];
    const isShort = isDiskShort(this.#node.settings.eviction.thresholds, observations);
    const lost = this.#freeBytes - available;
    if (isShort && lost > Mi) this.#node.images.callOff('the node is running out of disk');
    const hasBecomeShort = isShort && !this.#wasShort;
    [this.#freeBytes, this.#wasShort] = [available, isShort];

    for (const worker of pods.workers) {
      if (worker.isActive || !worker.isEvicted || this.#cleared.has(worker)) continue;
      tasks.begin(worker, async () => {
        await meterOf(worker).discardAll();
        this.#cleared.add(worker);
      });
    }
    if (available < Mi && lost <= 0) {
      // Half is for etcd, so that it can take a deletion. The rest waits for one, in case a writer takes that half.
      const kept = pods.workers.some(isEnding) ? 0 : RESERVE_BYTES / 2;
      tasks.begin('reserve', () => housekeeping.reserve.shrinkTo(kept));
    }

    if (now < this.#nextSweepAt && !hasBecomeShort) return;
    this.#nextSweepAt = now + SWEEP_INTERVAL_MS;
    if (available > 4 * RESERVE_BYTES) tasks.begin('reserve', () => housekeeping.reserve.hold());
    tasks.begin('sweep', () => this.#sweep(observations, isShort));
  }

  /** Two seconds of grace are gigabytes, and on a full disk the runtime stops nothing. */
  killAndClear(worker: PodWorker): void {
    const { housekeeping, tasks, meterOf } = this.#parts;
    tasks.begin(worker, async () => {
      await housekeeping.killPod(worker.pod.metadata.uid, this.#node.monitor.info.cgroupDriver);
      await meterOf(worker).discardAll();
    });
  }

  async #sweep(observations: Observations, isShort: boolean): Promise<void> {
    const { pods, meterOf } = this.#parts;
    const { thresholds, imageGcThreshold, minimumImageAge } = this.#node.settings.eviction;
    this.#imageFolder ??= await this.#node.runtime.imageFolder();
    if (isWithinBrakingDistances(1, thresholds, observations)) {
      for (const worker of pods.workers) await meterOf(worker).discardExited();
    }
    const needsRoom = (left = this.observations()) =>
      isBelow(imageGcThreshold, left['ephemeral-storage']) || isDiskShort(thresholds, left);
    if (pods.knowsAllPods && needsRoom())
      await this.#images.collect(pods.workers, isShort ? 0 : minimumImageAge, needsRoom);
  }
}
