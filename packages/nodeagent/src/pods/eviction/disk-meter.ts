import type { NodeContext } from '../../model/context.ts';
import type { Housekeeping, Observations } from '../../model/host.ts';
import type { ContainerFiles, ContainerRun, DiskUsage } from '../../model/runtime.ts';
import { isAlive } from '../decide/progress.ts';
import type { PodWorker } from '../worker.ts';
import { type LimitedUsage, type StorageLimit, storageLimits } from './storage-limits.ts';

export interface Measurement extends LimitedUsage {
  /** All that an eviction would free. */
  own: DiskUsage;
  /** That, and what it has added to its claims. */
  total: DiskUsage;
  /** Whether it includes what counts toward no limit. */
  isWhole: boolean;
  at: number;
}

const USUAL_INTERVAL_MS = 10_000;
const GROWTH_WINDOW_MS = 60_000;
/** Growth that was measured longer ago says nothing of who is writing now. */
const GROWTH_KNOWN_FOR_MS = 2000;

const NOTHING: DiskUsage = { bytes: 0, inodes: 0 };
const add = (a: DiskUsage, b: DiskUsage) => ({ bytes: a.bytes + b.bytes, inodes: a.inodes + b.inodes });
const subtract = (a: DiskUsage, b: DiskUsage) => ({ bytes: a.bytes - b.bytes, inodes: a.inodes - b.inodes });

/**
 * Follows what one pod takes on the disk. Measuring is costly, but the disk's free space is known for nothing. So a
 * pod is measured every ten seconds, and in between only when the disk has lost enough to make a difference.
 */
export class DiskMeter {
  readonly #node: NodeContext;
  readonly #housekeeping: Housekeeping;
  readonly #worker: PodWorker;
  readonly #limits: StorageLimit[];
  readonly #files = new Map<string, ContainerFiles | undefined>();
  readonly #discarded = new Set<string>();
  readonly #claimsAsFound = new Map<string, DiskUsage>();
  /** Oldest first. */
  #history: Measurement[] = [];
  /** The most that the disk has had free since the last measurement began. */
  #mostFree = NOTHING;
  #last = { endedAt: 0, took: 0 };
  #isMeasuring = false;

  constructor(node: NodeContext, housekeeping: Housekeeping, worker: PodWorker) {
    this.#node = node;
    this.#housekeeping = housekeeping;
    this.#worker = worker;
    this.#limits = storageLimits(worker.pod);
  }

  get latest(): Measurement | undefined {
    return this.#history.at(-1);
  }

  get exceededLimit(): StorageLimit | undefined {
    const { latest } = this;
    return latest && this.#limits.find(({ bytes, usedBy }) => usedBy(latest) > bytes);
  }

  growth(now: number): DiskUsage {
    const [{ latest }, [first]] = [this, this.#history];
    if (!latest || !first || now - latest.at > GROWTH_KNOWN_FOR_MS) return NOTHING;
    const isNew = now - Date.parse(this.#worker.pod.status.startTime ?? '') < GROWTH_WINDOW_MS;
    return subtract(latest.total, isNew ? NOTHING : first.total);
  }

  /** Begins a measurement if one is due. While the disk has plenty of room, only a pod with limits needs any. */
  measureIfDue(observations: Observations, isScarce: boolean, now: number): Promise<void> | undefined {
    if (!isScarce && this.#limits.length === 0) return void this.#history.splice(0);
    const free = { bytes: observations['ephemeral-storage'].available, inodes: observations.inodes.available };
    this.#mostFree = {
      bytes: Math.max(this.#mostFree.bytes, free.bytes),
      inodes: Math.max(this.#mostFree.inodes, free.inodes),
    };
    const { endedAt, took } = this.#last;
    if (this.#isMeasuring || now - endedAt < (isScarce ? took : 5 * took)) return undefined;

    const { latest } = this;
    const lost = subtract(this.#mostFree, free);
    const mayBeOver = latest && this.#limits.some(({ bytes, usedBy }) => usedBy(latest) + lost.bytes > bytes);
    const isFilling = isScarce && (lost.bytes > free.bytes / 4 || lost.inodes > free.inodes / 4);
    if (!mayBeOver && !isFilling && now - endedAt < Math.max(USUAL_INTERVAL_MS, 20 * took)) return undefined;

    this.#mostFree = free;
    this.#isMeasuring = true;
    return this.#measure(isScarce).finally(() => {
      this.#isMeasuring = false;
      this.#last = { endedAt: Date.now(), took: Date.now() - now };
    });
  }

  /** Frees what the containers that have exited wrote. None of them can run again. Their last log files stay. */
  async discardExited(): Promise<void> {
    await this.#discard(this.#worker.state.containers.filter(({ state }) => state === 'exited'));
  }

  /** For a pod in which nothing runs any more, though the runtime may not know that yet. */
  async discardAll(): Promise<void> {
    await this.#housekeeping.discardPodFiles(this.#worker.pod.metadata.uid, this.#node.signal);
    await this.#discard(await this.#runs());
    this.#history = [];
  }

  async #discard(runs: readonly ContainerRun[]): Promise<void> {
    for (const run of runs.filter(({ id }) => !this.#discarded.has(id))) {
      const files = await this.#filesOf(run);
      await this.#housekeeping.discardRun(this.#worker.pod.metadata.uid, run, files, this.#node.signal);
      if (run.state === 'exited') this.#discarded.add(run.id);
    }
  }

  /** One path at a time, so that a pod with many keeps no more programs busy than a pod with one. */
  async #measure(isScarce: boolean): Promise<void> {
    const { pod } = this.#worker;
    const { signal, monitor } = this.#node;
    const paths = this.#housekeeping.pathsOf(pod);
    let own = NOTHING;
    const count = async (path: string, inherited = NOTHING) => {
      const usage = subtract(await this.#housekeeping.measure(path, signal), inherited);
      own = add(own, usage);
      return usage.bytes;
    };

    const [emptyDirs, containers] = [new Map<string, number>(), new Map<string, number>()];
    for (const [name, path] of paths.emptyDirs) emptyDirs.set(name, await count(path));
    const others = new Set(paths.others);
    for (const run of await this.#runs()) {
      if (this.#discarded.has(run.id)) continue;
      const { layer, others: mounted = [] } = (await this.#filesOf(run)) ?? {};
      const written = layer ? await count(layer.path, layer.ofImage) : 0;
      if (isAlive(run)) containers.set(run.name, written + (await count(paths.logsOf(run.name))));
      for (const path of mounted) others.add(path);
    }

    // The rest counts toward no limit in Kubernetes, but can fill a disk all the same.
    let claimed = NOTHING;
    if (isScarce) {
      for (const path of others) await count(path);
      own = add(own, await this.#housekeeping.measureDeleted(pod.metadata.uid, monitor.info.cgroupDriver));
      for (const { path, isReadOnly } of this.#worker.claims) {
        if (isReadOnly || !(await this.#housekeeping.isOnOwnDisk(path))) continue;
        const usage = await this.#housekeeping.measure(path, signal);
        const found = this.#claimsAsFound.get(path) ?? usage;
        this.#claimsAsFound.set(path, found);
        claimed = add(claimed, subtract(usage, found));
      }
    }
    const at = Date.now();
    // One that left the rest out is no ground for comparison. The one before stays, however slow this one was.
    const earlier = this.#history.filter((each) => at - each.at < GROWTH_WINDOW_MS || each === this.latest);
    const comparable = earlier.filter(({ isWhole }) => isWhole);
    this.#history = [...comparable, { emptyDirs, containers, own, total: add(own, claimed), isWhole: isScarce, at }];
  }

  /** The worker does not know of a container whose postStart hook is still running. */
  async #runs(): Promise<readonly ContainerRun[]> {
    const { containers } = await this.#node.runtime.observe(this.#worker.pod.metadata.uid, this.#worker.state);
    for (const notes of [this.#files, this.#discarded]) {
      for (const id of notes.keys()) if (!containers.some((run) => run.id === id)) notes.delete(id);
    }
    return containers;
  }

  async #filesOf(run: ContainerRun): Promise<ContainerFiles | undefined> {
    if (!this.#files.has(run.id)) this.#files.set(run.id, await this.#node.runtime.containerFiles(run));
    return this.#files.get(run.id);
  }
}
