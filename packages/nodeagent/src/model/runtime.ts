// Kubernetes does not run containers itself. It asks a container runtime, through the Container Runtime Interface
// (CRI), so that runtimes can be exchanged and containers outlive the agent. The runtime knows a pod as a sandbox,
// which holds the network namespace and the address, and the containers that join it.
// Upstream's counterparts are RuntimeService and ImageManagerService in k8s.io/cri-api.
import type { ContainerConfig, Limits, Resources, SandboxConfig } from './runtime-config.ts';

/**
 * All that the agent asks of a container runtime. containerd provides it over CRI, and a simulated node
 * in memory. Stopping or removing what is already gone succeeds. Times are milliseconds since 1970.
 */
export interface Runtime {
  describe(): Promise<RuntimeInfo>;
  /** Reports changes until the signal aborts, reconnecting as needed. */
  watch(listener: RuntimeListener, signal: AbortSignal): Promise<void>;

  listPodUids(): Promise<string[]>;
  /** What exists for one pod. Entries of `known` whose state has not changed are reused. */
  observe(podUid: string, known?: PodState): Promise<PodState>;

  runSandbox(config: SandboxConfig, handler: string): Promise<void>;
  /** Kills whatever still runs in the sandbox and gives its address back. */
  stopSandbox(id: string): Promise<void>;
  /** Removes its containers too. */
  removeSandbox(id: string): Promise<void>;

  createContainer(sandboxId: string, config: ContainerConfig, sandbox: SandboxConfig): Promise<string>;
  startContainer(id: string): Promise<void>;
  /** Changes its cgroup while it runs. */
  resizeContainer(id: string, resources: Resources): Promise<void>;
  /** Sends the stop signal, and SIGKILL once the grace period is over. */
  stopContainer(id: string, graceSeconds: number): Promise<void>;
  removeContainer(id: string): Promise<void>;
  reopenLog(id: string): Promise<void>;
  /** Runs a command to its end. A timeout of 0 means none. */
  run(id: string, command: readonly string[], timeoutSeconds: number, signal: AbortSignal): Promise<CommandResult>;
  containerFiles(run: ContainerRun): Promise<ContainerFiles | undefined>;

  listImages(): Promise<Image[]>;
  findImage(name: string): Promise<Image | undefined>;
  pullImage(name: string, credentials: RegistryCredentials | undefined, signal: AbortSignal): Promise<void>;
  /** When one of the image's names was last pulled, imported or tagged. */
  imageWrittenAt(image: Image): Promise<number>;
  removeImage(id: string): Promise<void>;
  /** A folder on the disk that holds images and writable layers. */
  imageFolder(): Promise<string | undefined>;
}

export interface RuntimeInfo {
  name: string;
  version: string;
  /** Why pods cannot get an address yet. */
  networkProblem?: string;
  cgroupDriver: 'cgroupfs' | 'systemd';
  features: { strictSupplementalGroups: boolean; recursiveReadOnlyMounts: boolean };
}

export interface RuntimeListener {
  /** A container or sandbox has exited, and `observe` now shows it. */
  podChanged(podUid: string): void;
  imagesChanged(): void;
  /** The connection was made or lost, so changes may have been missed. */
  connectionChanged(): void;
}

/** Both lists have the newest attempt first. */
export interface PodState {
  sandboxes: readonly Sandbox[];
  containers: readonly ContainerRun[];
}

export interface Sandbox {
  id: string;
  attempt: number;
  ready: boolean;
  /** Absent on the node's network, and once the sandbox is stopped. */
  ip?: string;
}

/** One run of a pod's container. A restart makes a new one, with the next attempt. */
export interface ContainerRun {
  id: string;
  sandboxId: string;
  name: string;
  attempt: number;
  state: 'created' | 'running' | 'exited' | 'unknown';
  image: string;
  imageId: string;
  /** 0 if it never started. */
  startedAt: number;
  finishedAt: number;
  exitCode: number;
  reason: string;
  message: string;
  logPath: string;
  annotations: Readonly<Record<string, string>>;
  /** What its cgroup holds, if the runtime tells. */
  limits?: Limits;
  /** What probes would find in a simulated container that has been told to fail them. */
  simulatedHealth?: 'starting' | 'unready';
}

export interface DiskUsage {
  bytes: number;
  inodes: number;
}

/** Where the runtime keeps what a container writes. */
export interface ContainerFiles {
  /** Its root file system's changes. The folder may also hold a copy of the image. */
  layer?: { path: string; ofImage: DiskUsage };
  /** The volumes that its image declares, /etc/hostname and /etc/resolv.conf. */
  others: string[];
}

export type CommandResult = { timedOut: true } | { timedOut: false; exitCode: number; output: string };

export interface Image {
  id: string;
  names: string[];
  sizeBytes: number;
  /** The user it runs as by default: a number, or a name that only the image can resolve. */
  user: number | string;
}

export interface RegistryCredentials {
  username?: string;
  password?: string;
  identityToken?: string;
  registryToken?: string;
}
