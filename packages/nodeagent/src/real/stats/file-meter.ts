import { messageOf } from '@coracle/api';
import { atMost } from '../../system/timing.ts';
import { readFileSystem } from './machine-usage.ts';
import type { PodFiles, RunningPod } from './sample.ts';
import type { StatsSources } from './sources.ts';

const REUSE_MS = 60_000;
const WAIT_MS = 1000;

/** What pods have written. To find that out may take long, so an answer has what is known after a second. */
export class FileMeter {
  readonly #sources: StatsSources;
  readonly #known = new Map<string, PodFiles>();
  #round: Promise<void> | undefined;

  constructor(sources: StatsSources) {
    this.#sources = sources;
  }

  /** By the pod's uid. */
  async read(): Promise<ReadonlyMap<string, PodFiles>> {
    this.#round ??= this.#measureStale().finally(() => {
      this.#round = undefined;
    });
    await atMost(WAIT_MS, this.#round);
    return this.#known;
  }

  async #measureStale(): Promise<void> {
    const pods = new Map(this.#sources.runningPods().map((running) => [running.pod.metadata.uid, running]));
    for (const uid of this.#known.keys()) if (!pods.has(uid)) this.#known.delete(uid);
    for (const [uid, running] of pods) {
      const known = this.#known.get(uid);
      if (known && Date.now() - known.at < REUSE_MS && running.runs.every(({ name }) => known.logs.has(name))) continue;
      try {
        this.#known.set(uid, await this.#measure(running));
      } catch (error) {
        this.#sources.log.debug(
          { pod: running.pod.metadata.name, error: messageOf(error) },
          "cannot measure a pod's files",
        );
      }
    }
  }

  async #measure({ pod, runs, claims }: RunningPod): Promise<PodFiles> {
    const { housekeeping, runtime, signal } = this.#sources;
    const paths = housekeeping.pathsOf(pod);
    const files: PodFiles = { at: Date.now(), layers: new Map(), logs: new Map(), emptyDirs: new Map(), claims: [] };
    for (const [name, path] of paths.emptyDirs) files.emptyDirs.set(name, await housekeeping.measure(path, signal));
    for (const claim of claims) {
      // Its folder may have been deleted under the pod.
      const disk = await readFileSystem(claim.path).catch(() => undefined);
      if (disk) files.claims.push({ ...claim, disk });
    }
    for (const run of runs) {
      files.logs.set(run.name, await housekeeping.measure(paths.logsOf(run.name), signal));
      const layer = (await runtime.containerFiles(run))?.layer;
      if (!layer) continue;
      const { bytes, inodes } = await housekeeping.measure(layer.path, signal);
      files.layers.set(run.name, {
        bytes: Math.max(0, bytes - layer.ofImage.bytes),
        inodes: Math.max(0, inodes - layer.ofImage.inodes),
      });
    }
    return files;
  }
}
