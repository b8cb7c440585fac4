// Before a node is switched off, its pods get their preStop hooks, stop signals and grace periods. The kubelet then
// marks them Failed. Here a shutdown is a pause: the API hears nothing of it, and the same pods run again afterwards.

import { existsSync, renameSync, watch, writeFileSync } from 'node:fs';
import { appendFile, mkdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { messageOf, objectKey, type Pod } from '@coracle/api';
import { type Environment, pause } from '@coracle/client';
import type { ShutdownPaths } from '../model/settings.ts';
import { readIfPresent } from '../system/files.ts';
import { Wakeup } from '../system/timing.ts';

interface PodWorkers {
  resync(): void;
  readonly workers: readonly { pod: Pod; isShutDown: boolean }[];
}

const REPORT_INTERVAL_MS = 50;

export class NodeShutdown {
  /** There is no way back from this. It holds from the start for an agent that restarts during a shutdown. */
  hasBegun: boolean;
  readonly #paths: ShutdownPaths | undefined;

  /** Without paths, the node is never shut down. */
  constructor(paths: ShutdownPaths | undefined) {
    this.#paths = paths;
    this.hasBegun = !!paths && existsSync(paths.requestFile);
  }

  /** Waits for the request, and from then on reports the pods that still run. */
  async run({ log, signal }: Environment, pods: PodWorkers): Promise<void> {
    if (!this.#paths) return;
    const { requestFile } = this.#paths;
    writeFileSync(`${requestFile}.listening`, '');
    const changed = new Wakeup();
    const watcher = watch(dirname(requestFile), changed.notify);
    while (!existsSync(requestFile) && !signal.aborted) await changed.wait(signal);
    watcher.close();
    if (signal.aborted) return;
    log.info({}, 'the node is shutting down');
    this.hasBegun = true;
    pods.resync();
    while (!signal.aborted) {
      const running = pods.workers.filter(({ isShutDown }) => !isShutDown).map(({ pod }) => describe(pod));
      try {
        writeFileSync(`${requestFile}.draft`, JSON.stringify(running));
        renameSync(`${requestFile}.draft`, `${requestFile}.pods`);
      } catch (error) {
        return log.warn({ error: messageOf(error) }, "cannot report the shutdown's progress");
      }
      await pause(REPORT_INTERVAL_MS, signal);
    }
  }

  interruptedRuns(podUid: string): Set<string> {
    const record = this.#paths ? readIfPresent(join(this.#paths.recordDir, podUid)) : '';
    return new Set(record.split('\n').filter(Boolean));
  }

  async recordInterrupted(podUid: string, runIds: readonly string[]): Promise<void> {
    if (!this.#paths) return;
    await mkdir(this.#paths.recordDir, { recursive: true });
    await appendFile(join(this.#paths.recordDir, podUid), `\n${runIds.join('\n')}`, { flush: true });
  }

  async forget(podUid: string): Promise<void> {
    if (this.#paths) await rm(join(this.#paths.recordDir, podUid), { force: true });
  }
}

function describe({ metadata, spec }: Pod) {
  const graceSeconds = metadata.deletionGracePeriodSeconds ?? spec.terminationGracePeriodSeconds ?? 30;
  return { name: objectKey(metadata), graceSeconds: Number(graceSeconds) };
}
