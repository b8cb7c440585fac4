import { messageOf, type Pod } from '@coracle/api';
import { childAbort, pause } from '@coracle/client';
import { containerEvents } from '../../model/container-events.ts';
import type { NodeContext } from '../../model/context.ts';
import { allContainers, bareId, type Health, type ProbeCount, reportedStatus } from '../../model/pod.ts';
import type { ContainerRun } from '../../model/runtime.ts';
import { Prober } from '../../probes/prober.ts';

const MAX_MESSAGE_BYTES = 4096;
const MAX_MESSAGE_BYTES_PER_POD = 12 * 1024;

/** Looks after the runs of one pod: probes and log rotation while they run, their last words when they exit. */
export class Supervision {
  readonly terminationMessages = new Map<string, string>();
  readonly failedProbes = new Set<string>();
  readonly #node: NodeContext;
  readonly #onChange: () => void;
  readonly #running = new Map<
    string,
    { prober: Prober; stop: AbortController; simulated?: ContainerRun['simulatedHealth'] }
  >();

  constructor(node: NodeContext, onChange: () => void) {
    this.#node = node;
    this.#onChange = onChange;
  }

  get health(): Map<string, Health> {
    const healthOf = (health: Health, simulated: ContainerRun['simulatedHealth']) =>
      simulated ? { ...health, started: health.started && simulated !== 'starting', ready: false } : health;
    return new Map([...this.#running].map(([id, { prober, simulated }]) => [id, healthOf(prober.health, simulated)]));
  }

  get probeCounts(): ProbeCount[] {
    return [...this.#running.values()].flatMap(({ prober }) => prober.counts);
  }

  /** For a container that is about to be stopped. The signal aborts when it has exited. */
  stopLivenessAndStartup(containerId: string): AbortSignal {
    const supervised = this.#running.get(containerId);
    supervised?.prober.stopLivenessAndStartup();
    return supervised?.stop.signal ?? AbortSignal.abort();
  }

  stop(): void {
    for (const { stop } of this.#running.values()) stop.abort();
  }

  async follow(pod: Pod, runs: readonly ContainerRun[], podIp: string | undefined): Promise<void> {
    for (const [id, { stop, prober }] of this.#running) {
      if (runs.some((run) => run.id === id && run.state === 'running')) continue;
      if (prober.health.failedProbe) this.failedProbes.add(id);
      stop.abort();
      this.#running.delete(id);
    }
    for (const notes of [this.terminationMessages, this.failedProbes]) {
      for (const id of notes.keys()) if (!runs.some((run) => run.id === id)) notes.delete(id);
    }
    for (const run of runs) {
      if (run.state === 'running' && !this.#running.has(run.id)) this.#begin(pod, run, podIp);
      this.#followSimulation(pod, run);
      if (run.state === 'exited' && !this.terminationMessages.has(run.id)) await this.#readMessage(pod, run);
    }
  }

  #followSimulation(pod: Pod, { id, name, simulatedHealth }: ContainerRun): void {
    const supervised = this.#running.get(id);
    if (!supervised || supervised.simulated === simulatedHealth) return;
    supervised.simulated = simulatedHealth;
    if (simulatedHealth === 'unready')
      containerEvents(this.#node.events, pod, name).warning('Unhealthy', 'Readiness probe failed: simulated failure');
  }

  #begin(pod: Pod, run: ContainerRun, podIp: string | undefined): void {
    const node = this.#node;
    const spec = allContainers(pod).find(({ name }) => name === run.name);
    if (!spec) return;
    const stop = childAbort(node.signal);
    const reported = reportedStatus(run.name, pod);
    const prober = new Prober({
      target: { node, spec, containerId: run.id, podIp },
      startedAt: run.startedAt,
      known: bareId(reported?.containerID) === run.id ? reported : undefined,
      events: containerEvents(node.events, pod, run.name),
      isFrozen: () => node.host.isFrozen?.(pod.metadata.uid, node.monitor.info.cgroupDriver) ?? false,
      onChange: this.#onChange,
      signal: stop.signal,
    });
    this.#running.set(run.id, { prober, stop });
    void keepLogRotated(node, run, stop.signal);
  }

  async #readMessage(pod: Pod, run: ContainerRun): Promise<void> {
    const containers = allContainers(pod);
    const policy = containers.find(({ name }) => name === run.name)?.terminationMessagePolicy;
    const maxBytes = Math.min(MAX_MESSAGE_BYTES, Math.floor(MAX_MESSAGE_BYTES_PER_POD / containers.length));
    const orLog = policy === 'FallbackToLogsOnError' && run.exitCode !== 0;
    const message = await this.#node.host
      .terminationMessage(pod.metadata.uid, run, { maxBytes, orLog })
      .catch((error) => `Error on reading termination message: ${messageOf(error)}`);
    this.terminationMessages.set(run.id, message);
  }
}

export async function keepLogRotated({ host, runtime, log }: NodeContext, run: ContainerRun, signal: AbortSignal) {
  for (let failures = 0; !signal.aborted; failures++) {
    try {
      return await host.rotateLog(run, () => runtime.reopenLog(run.id), signal);
    } catch (error) {
      await pause(1000, signal);
      if (!signal.aborted && failures % 60 === 5)
        log.warn({ file: run.logPath, error: messageOf(error) }, 'cannot rotate a log; retrying');
    }
  }
}
