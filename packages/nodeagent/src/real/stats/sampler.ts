import { setTimeout as sleep } from 'node:timers/promises';
import type { CgroupDriver } from '../../model/host.ts';
import { yieldIfBusy } from '../../system/timing.ts';
import { readCgroup } from './cgroup-usage.ts';
import { readLinks, readMachine } from './machine-usage.ts';
import type { NodeSample, PodSample, RunningPod } from './sample.ts';
import type { StatsSources } from './sources.ts';

/** However many ask, the kernel's files are read once in this time. */
const REUSE_MS = 1000;
const MAX_WINDOW_MS = 120_000;

/** Samples only when asked, which keeps an idle node idle. */
export class Sampler {
  readonly #sources: StatsSources;
  #driver: CgroupDriver | undefined;
  #recent: { until: number; sample: Promise<NodeSample> } | undefined;
  /** The last two, newest first. */
  #history: NodeSample[] = [];

  constructor(sources: StatsSources) {
    this.#sources = sources;
  }

  sample(): Promise<NodeSample> {
    if (this.#recent && performance.now() < this.#recent.until) return this.#recent.sample;
    const sample = this.#take().finally(() => {
      recent.until = performance.now() + REUSE_MS;
    });
    const recent = { until: Number.POSITIVE_INFINITY, sample };
    this.#recent = recent;
    return sample;
  }

  /** A rate takes two samples. A steady caller is measured from its last call, and any other waits a second. */
  async pair(): Promise<{ before: NodeSample; now: NodeSample }> {
    const now = await this.sample();
    const before = this.#history[1];
    if (before && now.usage.at - before.usage.at < MAX_WINDOW_MS) return { before, now };
    await sleep(REUSE_MS + 10);
    return { before: now, now: await this.sample() };
  }

  async #take(): Promise<NodeSample> {
    const { runtime, runningPods, machine } = this.#sources;
    this.#driver ??= (await runtime.describe()).cgroupDriver;
    const pods: PodSample[] = [];
    for (const running of runningPods()) {
      const sample = await this.#samplePod(running, this.#driver);
      if (sample) pods.push(sample);
    }
    const sample = { ...readMachine(), cpus: machine.cpus, links: readLinks('self'), pods };
    this.#history = [sample, ...this.#history.slice(0, 1)];
    return sample;
  }

  async #samplePod({ pod, sandboxId, runs }: RunningPod, driver: CgroupDriver): Promise<PodSample | undefined> {
    const read = async (id?: string) => {
      await yieldIfBusy();
      const place = this.#sources.findCgroup(pod.metadata.uid, driver, id);
      return place && readCgroup(place);
    };
    const usage = await read();
    if (!usage) return undefined;
    const containers = [];
    for (const run of runs) {
      const ofRun = await read(run.id);
      if (ofRun) containers.push({ run, usage: ofRun });
    }
    const holder = pod.spec.hostNetwork ? undefined : (await read(sandboxId))?.processes[0];
    return { pod, usage, containers, links: holder ? readLinks(holder) : [] };
  }
}
