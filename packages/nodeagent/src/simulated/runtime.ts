import { randomUUID } from 'node:crypto';
import { type Cidr, cidrAddress } from '@coracle/api';
import { onAbort, trackActivity, untilAborted } from '@coracle/client';
import type {
  CommandResult,
  ContainerRun,
  Image,
  PodState,
  Runtime,
  RuntimeInfo,
  RuntimeListener,
  Sandbox,
} from '../model/runtime.ts';
import {
  type ContainerConfig,
  limitsIn,
  type Resources,
  RUN_ANNOTATIONS,
  type SandboxConfig,
} from '../model/runtime-config.ts';
import { MAX_TIMER_MS } from '../system/timing.ts';
import { act, exited } from './acting.ts';
import type { Scripts } from './scripts.ts';

const newId = () => `${randomUUID()}${randomUUID()}`.replaceAll('-', '');

/**
 * A runtime in memory. Every image can be pulled and every command succeeds. `act` says what a container does.
 */
export class SimulatedRuntime implements Runtime {
  readonly #podRange: () => Cidr;
  readonly #pods = new Map<string, PodState>();
  /** The pod of each sandbox and container. */
  readonly #owners = new Map<string, string>();
  readonly #images = new Map<string, Image>();
  readonly #addresses = new Set<string>();
  readonly #scripts: Scripts | undefined;
  /** By run: when its script changes it next. */
  readonly #timers = new Map<string, NodeJS.Timeout>();
  #listener: RuntimeListener | undefined;
  #lastOffset = 0;

  constructor(podRange: () => Cidr, scripts?: Scripts) {
    this.#scripts = scripts;
    this.#podRange = podRange;
  }

  async describe(): Promise<RuntimeInfo> {
    const features = { strictSupplementalGroups: true, recursiveReadOnlyMounts: true };
    return { name: 'simulated', version: '1', cgroupDriver: 'cgroupfs', features };
  }

  watch(listener: RuntimeListener, signal: AbortSignal): Promise<void> {
    this.#listener = listener;
    onAbort(signal, () => {
      this.#listener = undefined;
    });
    trackActivity(signal, {
      forget: () => {
        this.#lastOffset = 0;
        this.#images.clear();
        listener.imagesChanged();
      },
    });
    return untilAborted(signal);
  }

  /** These containers follow their new scripts at once, so one that has crashed need not wait out its back-off. */
  scriptsChanged(podUid: string, containers: readonly string[]): void {
    for (const { id, name } of this.#pods.get(podUid)?.containers ?? []) {
      if (!containers.includes(name)) continue;
      this.#changeRun(id, (run) => ({
        ...run,
        annotations: { ...run.annotations, [RUN_ANNOTATIONS.backOffStep]: '0' },
      }));
      this.#play(id);
    }
    this.#listener?.podChanged(podUid);
  }

  async listPodUids(): Promise<string[]> {
    return [...this.#pods.keys()];
  }

  async observe(podUid: string): Promise<PodState> {
    return this.#pods.get(podUid) ?? { sandboxes: [], containers: [] };
  }

  async runSandbox({ metadata, linux }: SandboxConfig): Promise<void> {
    const { sandboxes, containers } = await this.observe(metadata.uid);
    const ip = linux.securityContext.namespaceOptions.network === 'NODE' ? undefined : this.#takeAddress();
    const sandbox: Sandbox = { id: newId(), attempt: metadata.attempt, ready: true, ip };
    this.#owners.set(sandbox.id, metadata.uid);
    this.#pods.set(metadata.uid, { sandboxes: [sandbox, ...sandboxes], containers });
  }

  async stopSandbox(id: string): Promise<void> {
    this.#change(id, ({ sandboxes, containers }) => {
      this.#addresses.delete(sandboxes.find((each) => each.id === id)?.ip ?? '');
      return {
        sandboxes: sandboxes.map((each) => (each.id === id ? { ...each, ready: false, ip: undefined } : each)),
        containers: containers.map((run) => (run.sandboxId === id ? exited(run, Date.now()) : run)),
      };
    });
  }

  async removeSandbox(id: string): Promise<void> {
    this.#change(id, ({ sandboxes, containers }) => {
      for (const run of containers) if (run.sandboxId === id) this.#owners.delete(run.id);
      return {
        sandboxes: sandboxes.filter((each) => each.id !== id),
        containers: containers.filter((run) => run.sandboxId !== id),
      };
    });
    this.#owners.delete(id);
  }

  async createContainer(
    sandboxId: string,
    { metadata, image, annotations, linux }: ContainerConfig,
    sandbox: SandboxConfig,
  ): Promise<string> {
    const run: ContainerRun = {
      ...metadata,
      id: newId(),
      sandboxId,
      state: 'created',
      image: annotations[RUN_ANNOTATIONS.image] ?? '',
      imageId: image.image,
      startedAt: 0,
      finishedAt: 0,
      exitCode: 0,
      reason: '',
      message: '',
      logPath: '',
      annotations,
      limits: limitsIn(linux.resources),
    };
    this.#owners.set(run.id, sandbox.metadata.uid);
    this.#change(run.id, (state) => ({ ...state, containers: [run, ...state.containers] }));
    return run.id;
  }

  async startContainer(id: string): Promise<void> {
    this.#changeRun(id, (run) => ({ ...run, state: 'running', startedAt: Date.now() }));
    this.#play(id);
  }

  async resizeContainer(id: string, resources: Resources): Promise<void> {
    this.#changeRun(id, (run) => ({ ...run, limits: limitsIn(resources) }));
  }

  async stopContainer(id: string): Promise<void> {
    this.#changeRun(id, (run) => exited(run, Date.now()));
    this.#play(id);
  }

  async removeContainer(id: string): Promise<void> {
    this.#change(id, (state) => ({ ...state, containers: state.containers.filter((run) => run.id !== id) }));
    this.#owners.delete(id);
  }

  async reopenLog(): Promise<void> {}

  async run(): Promise<CommandResult> {
    return { timedOut: false, exitCode: 0, output: '' };
  }

  async containerFiles(): Promise<undefined> {}

  async listImages(): Promise<Image[]> {
    return [...this.#images.values()];
  }

  async findImage(name: string): Promise<Image | undefined> {
    return this.#images.get(name);
  }

  async pullImage(name: string): Promise<void> {
    // An image's user is unknown here, and taken not to be root so that runAsNonRoot lets it start.
    if (!this.#images.has(name))
      this.#images.set(name, { id: `sha256:${newId()}`, names: [name], sizeBytes: 50 * 2 ** 20, user: 1000 });
  }

  async imageWrittenAt(): Promise<number> {
    return 0;
  }

  async removeImage(id: string): Promise<void> {
    for (const [name, image] of this.#images) if (image.id === id) this.#images.delete(name);
  }

  async imageFolder(): Promise<undefined> {}

  /** Brings a run up to date with its script. */
  #play(id: string): void {
    const podUid = this.#owners.get(id) ?? '';
    clearTimeout(this.#timers.get(id));
    this.#timers.delete(id);
    this.#changeRun(id, (before) => {
      const script = this.#scripts?.of(podUid, before.name);
      const { run, isScriptedExit, changesAt } = act(before, script, Date.now());
      if (script && isScriptedExit) script.exits++;
      if (changesAt === undefined) return run;
      const playOn = () => {
        this.#play(id);
        this.#listener?.podChanged(podUid);
      };
      this.#timers.set(id, setTimeout(playOn, Math.min(changesAt - Date.now(), MAX_TIMER_MS)));
      return run;
    });
  }

  #change(id: string, change: (state: PodState) => PodState): void {
    const podUid = this.#owners.get(id) ?? '';
    const state = this.#pods.get(podUid);
    if (!state) return;
    const next = change(state);
    if (next.sandboxes.length > 0) this.#pods.set(podUid, next);
    else this.#pods.delete(podUid);
  }

  #changeRun(id: string, change: (run: ContainerRun) => ContainerRun): void {
    this.#change(id, (state) => ({
      ...state,
      containers: state.containers.map((run) => (run.id === id ? change(run) : run)),
    }));
  }

  /** In turn, as CNI's host-local does, and never the range's first two addresses or its last. */
  #takeAddress(): string {
    const range = this.#podRange();
    for (let tries = 0; tries < range.size - 3; tries++) {
      const address = cidrAddress(range, 2 + (this.#lastOffset++ % (range.size - 3)));
      if (this.#addresses.has(address)) continue;
      this.#addresses.add(address);
      return address;
    }
    throw new Error("no IP addresses available in the node's range");
  }
}
