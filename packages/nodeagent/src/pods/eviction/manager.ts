// When a machine runs out of memory, disk or process ids, everything on it suffers, etcd included. So a node ends pods
// before that happens: those that exceed their own storage limits, and in a shortage those that cause it.

import type { PulledImages } from '../../images/pulled-images.ts';
import type { Housekeeping, NodeResource, Observations } from '../../model/host.ts';
import { isCritical } from '../../model/pod.ts';
import { Wakeup } from '../../system/timing.ts';
import type { AgentContext } from '../context.ts';
import { isAlive } from '../decide/progress.ts';
import type { PodWorker } from '../worker.ts';
import { BackgroundTasks } from './background-tasks.ts';
import { DiskMeter } from './disk-meter.ts';
import { DiskReclaimer } from './disk-reclaimer.ts';
import {
  brakingLevel,
  DISK_RESOURCES,
  type DiskResource,
  Gi,
  isOnDisk,
  isWithinBrakingDistances,
  levelOf,
  shortagesOf,
} from './thresholds.ts';
import { type Consumer, chooseVictim, evictionMessage, findRunaway } from './victims.ts';

export interface EvictionParts {
  housekeeping: Housekeeping;
  pulledImages: PulledImages;
  pods: { readonly workers: PodWorker[]; readonly knowsAllPods: boolean };
  conditionsChanged(): void;
}

type EvictionCandidate = Consumer & { worker: PodWorker };

/** The disk is looked at several times in the span that a very fast writer would need to fill it. */
const FASTEST_BYTES_PER_MILLISECOND = (8 * Gi) / 1000;
const [MIN_INTERVAL_MS, MAX_INTERVAL_MS] = [50, 1000];
/** Pods are measured from this many braking distances on, so that their growth is known by the last one. */
const WATCHED_DISTANCES = 8;
const MAX_CLEANUP_MS = 30_000;

export class EvictionManager {
  readonly #node: AgentContext;
  readonly #parts: EvictionParts;
  readonly #tasks: BackgroundTasks;
  readonly #reclaimer: DiskReclaimer;
  readonly #wakeup = new Wakeup();
  readonly #meters = new WeakMap<PodWorker, DiskMeter>();
  #shortSince = new Map<NodeResource, number>();
  #lastVictim: { worker: PodWorker; at: number } | undefined;
  #nextChoiceAt = 0;

  constructor(node: AgentContext, parts: EvictionParts) {
    this.#node = node;
    this.#parts = parts;
    this.#tasks = new BackgroundTasks(node);
    const meterOf = (worker: PodWorker) => this.#meterOf(worker);
    this.#reclaimer = new DiskReclaimer(node, { ...parts, tasks: this.#tasks, meterOf });
  }

  async run(): Promise<void> {
    const { signal, shutdown } = this.#node;
    while (!signal.aborted && !shutdown.hasBegun) {
      let interval = MAX_INTERVAL_MS;
      try {
        const observations = this.#reclaimer.observations();
        this.#turn(observations, Date.now());
        if (this.#active().length > 0)
          interval = observations['ephemeral-storage'].available / FASTEST_BYTES_PER_MILLISECOND;
      } catch (error) {
        this.#tasks.complain(error);
      }
      await this.#wakeup.wait(signal, Math.min(Math.max(interval, MIN_INTERVAL_MS), MAX_INTERVAL_MS));
    }
  }

  /** It never waits: not for a pod's files, nor for the runtime, nor for the API server. */
  #turn(observations: Observations, now: number): void {
    const shortages = shortagesOf(this.#node.settings.eviction.thresholds, observations);
    this.#shortSince = new Map(shortages.map((resource) => [resource, this.#shortSince.get(resource) ?? now]));
    const overrun = DISK_RESOURCES.filter((resource) => this.#stopRunaway(resource, observations, now));
    if (this.#node.pressures.observe([...shortages, ...overrun], now)) this.#parts.conditionsChanged();

    this.#enforceLimits(observations, now);
    this.#reclaimer.turn(observations, now);
    if (shortages.length === 0 || now < this.#nextChoiceAt) return;
    this.#nextChoiceAt = now + MAX_INTERVAL_MS;
    for (const resource of shortages) this.#relieve(resource, observations, now);
  }

  #enforceLimits(observations: Observations, now: number): void {
    const isScarce = isWithinBrakingDistances(WATCHED_DISTANCES, this.#node.settings.eviction.thresholds, observations);
    for (const worker of this.#active()) {
      const meter = this.#meterOf(worker);
      const limit = meter.exceededLimit;
      if (limit && !isCritical(worker.pod)) worker.evict({ message: limit.message, underPressure: false });
      meter.measureIfDue(observations, isScarce, now)?.then(this.#wakeup.notify, this.#tasks.complain);
    }
  }

  #stopRunaway(resource: DiskResource, observations: Observations, now: number): boolean {
    const observation = observations[resource];
    const level = brakingLevel(resource, this.#node.settings.eviction.thresholds, observation);
    const runaway =
      observation.available < level && findRunaway(resource, observation, this.#candidates(resource, now));
    if (runaway) this.#evict(runaway, resource, level, observation.available);
    return Boolean(runaway);
  }

  /** One pod at a time, and for the disk only after all that is unused has gone. */
  #relieve(resource: NodeResource, observations: Observations, now: number): void {
    const last = this.#lastVictim;
    const isClearing = last && (last.worker.isActive || this.#tasks.isUnderWay(last.worker));
    if (isClearing && now - last.at < MAX_CLEANUP_MS) return;
    const lasted = now - Math.max(this.#shortSince.get(resource) ?? now, last?.at ?? 0);
    if (isOnDisk(resource) && this.#reclaimer.isSweeping && lasted < MAX_CLEANUP_MS) return;

    const observation = observations[resource];
    const candidates = this.#candidates(resource, now).filter(({ worker }) => !worker.isEvicted);
    const victim = chooseVictim(resource, observation, candidates, lasted);
    const level = levelOf(this.#node.settings.eviction.thresholds[resource], observation);
    if (victim) this.#evict(victim, resource, level, observation.available);
  }

  #evict(victim: EvictionCandidate, resource: NodeResource, level: number, available: number): void {
    const { worker } = victim;
    this.#node.events.warning(this.#node.object(), 'EvictionThresholdMet', `Attempting to reclaim ${resource}`);
    worker.evict({ message: evictionMessage(resource, level, available, victim), underPressure: true });
    this.#lastVictim = { worker, at: Date.now() };
    if (isOnDisk(resource)) this.#reclaimer.killAndClear(worker);
  }

  #candidates(resource: NodeResource, now: number): EvictionCandidate[] {
    const workers = this.#active().filter((worker) => !this.#tasks.isUnderWay(worker));
    return workers.map((worker) => ({
      worker,
      pod: worker.pod,
      ...(isOnDisk(resource) ? this.#diskUsage(resource, worker, now) : this.#cgroupUsage(resource, worker)),
    }));
  }

  #diskUsage(resource: DiskResource, worker: PodWorker, now: number): Omit<Consumer, 'pod'> {
    const meter = this.#meterOf(worker);
    const unit = resource === 'inodes' ? 'inodes' : 'bytes';
    const containers = (unit === 'bytes' && meter.latest?.containers) || new Map<string, number>();
    return { usage: meter.latest?.own[unit] ?? 0, containers, growth: meter.growth(now)[unit] };
  }

  #cgroupUsage(resource: 'memory' | 'pids', { pod, state }: PodWorker): Omit<Consumer, 'pod'> {
    const usageOf = (containerId?: string) =>
      this.#parts.housekeeping.cgroupUsage(
        resource,
        pod.metadata.uid,
        this.#node.monitor.info.cgroupDriver,
        containerId,
      );
    const runs = resource === 'memory' ? state.containers.filter(isAlive) : [];
    return { usage: usageOf(), containers: new Map(runs.map(({ name, id }) => [name, usageOf(id)])), growth: 0 };
  }

  #active(): PodWorker[] {
    return this.#parts.pods.workers.filter(({ isActive }) => isActive);
  }

  #meterOf(worker: PodWorker): DiskMeter {
    const meter = this.#meters.get(worker) ?? new DiskMeter(this.#node, this.#parts.housekeeping, worker);
    this.#meters.set(worker, meter);
    return meter;
  }
}
