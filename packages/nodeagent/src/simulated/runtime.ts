import { randomUUID } from 'node:crypto';
import { type Cidr, cidrAddress } from '@coracle/api';
import { trackActivity, untilAborted } from '@coracle/client';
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

const newId = () => `${randomUUID()}${randomUUID()}`.replaceAll('-', '');

/**
 * A runtime in memory. Every image can be pulled and every command succeeds. A container that is meant
 * to finish (an init container, or a Job's) does so at once, and any other runs until it is stopped.
 */
export class SimulatedRuntime implements Runtime {
  readonly #podRange: () => Cidr;
  readonly #pods = new Map<string, PodState>();
  /** The pod of each sandbox and container. */
  readonly #owners = new Map<string, string>();
  readonly #images = new Map<string, Image>();
  readonly #addresses = new Set<string>();
  #lastOffset = 0;

  constructor(podRange: () => Cidr) {
    this.#podRange = podRange;
  }

  async describe(): Promise<RuntimeInfo> {
    const features = { strictSupplementalGroups: true, recursiveReadOnlyMounts: true };
    return { name: 'simulated', version: '1', cgroupDriver: 'cgroupfs', features };
  }

  /** Nothing here changes unasked. */
  watch(listener: RuntimeListener, signal: AbortSignal): Promise<void> {
    trackActivity(signal, {
      forget: () => {
        this.#lastOffset = 0;
        this.#images.clear();
        listener.imagesChanged();
      },
    });
    return untilAborted(signal);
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
        containers: containers.map((run) => (run.sandboxId === id ? exited(run) : run)),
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
    this.#changeRun(id, (run) => {
      const started: ContainerRun = { ...run, state: 'running', startedAt: Date.now() };
      return run.annotations[RUN_ANNOTATIONS.restartPolicy] === 'Always' ? started : exited(started);
    });
  }

  async resizeContainer(id: string, resources: Resources): Promise<void> {
    this.#changeRun(id, (run) => ({ ...run, limits: limitsIn(resources) }));
  }

  async stopContainer(id: string): Promise<void> {
    this.#changeRun(id, exited);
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

function exited(run: ContainerRun): ContainerRun {
  return run.state === 'running' ? { ...run, state: 'exited', finishedAt: Date.now(), reason: 'Completed' } : run;
}
