import type { LocalVolumeFolder, Pod } from '@coracle/api';
import type { ContainerFiles, ContainerRun, DiskUsage, RuntimeInfo } from './runtime.ts';
import type { DnsConfig, Limits } from './runtime-config.ts';

export type CgroupDriver = RuntimeInfo['cgroupDriver'];

/** All that the agent does to its machine without the runtime: files, mounts, cgroups and connections to pods. */
export interface Host {
  readonly machine: Machine;
  readonly seccompDirectory: string;
  /** A simulated node has none, because nothing runs out there. */
  readonly housekeeping?: Housekeeping;
  resolver(): DnsConfig;
  hostsFile(): string;

  /** Makes or updates a volume, and returns its path on the node. */
  mountVolume(podUid: string, name: string, source: VolumeSource, ownership?: GroupOwnership): Promise<string>;
  /** A path to a volume, or to a part of it, that no pod can redirect. */
  pinMount(mount: MountPlace, volumePath: string, subPath: string): Promise<MountSource>;
  /** Whether what is pinned for the pod, or for one of its containers, has the /proc of a node that shares its machine. */
  showsProcesses(podUid: string, container?: string): boolean;
  writeHostsFile(podUid: string, text: string): string;

  /** Makes the folder for a run's log, and returns the file in which it may leave its last words. */
  prepareRun(pod: Pod, name: string, attempt: number): string;
  /** Gives a run's log the name by which log shippers find it. */
  linkLog(pod: Pod, name: string, containerId: string, logPath: string): void;
  terminationMessage(podUid: string, run: ContainerRun, options: { maxBytes: number; orLog: boolean }): Promise<string>;
  rotateLog(run: ContainerRun, reopen: () => Promise<void>, signal: AbortSignal): Promise<void>;
  removeRun(podUid: string, run: ContainerRun): Promise<void>;
  logDirectory(pod: Pod): string;

  cgroupParent(podUid: string, driver: CgroupDriver): string;
  countOomKills(podUid: string, driver: CgroupDriver): number;
  /** Whether someone has paused the pod's processes, as a snapshot of its volumes does. */
  isFrozen?(podUid: string, driver: CgroupDriver): boolean;
  limitPod(podUid: string, limits: Limits, driver: CgroupDriver): Promise<void>;

  /** Resolves to what went wrong, or to nothing if the check passed. */
  check(check: NetworkCheck, signal: AbortSignal): Promise<string | undefined>;

  /** The pods that have anything on the machine. */
  listPodUids(): string[];
  /** Removes the volumes and cgroups of a pod in which nothing runs. */
  releasePod(podUid: string, driver: CgroupDriver): Promise<void>;
  /** Removes what is left after that: its logs and other files. */
  removePod(podUid: string): Promise<void>;
}

/** What eviction needs: how much the machine has left, who has the rest, and ways to take it back. */
export interface Housekeeping {
  observations(imageFolder: string | undefined): Observations;
  pathsOf(pod: Pod): { emptyDirs: Map<string, string>; logsOf(container: string): string; others: string[] };
  measure(path: string, signal: AbortSignal): Promise<DiskUsage>;
  /** A claim may lie on another disk, where it takes nothing from the node's. */
  isOnOwnDisk(path: string): Promise<boolean>;
  /** The files that the pod has deleted but keeps open. */
  measureDeleted(podUid: string, driver: CgroupDriver): Promise<DiskUsage>;
  /** Of the pod, or of one of its containers. */
  cgroupUsage(resource: 'memory' | 'pids', podUid: string, driver: CgroupDriver, containerId?: string): number;

  /** These three work on a full disk, where neither the runtime nor the API server may. */
  killPod(podUid: string, driver: CgroupDriver): Promise<void>;
  discardPodFiles(podUid: string, signal: AbortSignal): Promise<void>;
  discardRun(podUid: string, run: ContainerRun, files: ContainerFiles | undefined, signal: AbortSignal): Promise<void>;
  readonly reserve: { hold(): Promise<void>; shrinkTo(bytes: number): Promise<void> };
  /** Where the node notes which images it has pulled. */
  readonly pulledImagesFile: string;
}

export type NodeResource = 'memory' | 'ephemeral-storage' | 'inodes' | 'pids';

export interface Observation {
  available: number;
  capacity: number;
}

export type Observations = Record<NodeResource, Observation>;

export interface Machine {
  simulated: boolean;
  cpus: number;
  memoryBytes: number;
  diskBytes: number;
  architecture: string;
  kernelVersion: string;
  osImage: string;
  machineId: string;
  bootId: string;
  cgroupVersion: 1 | 2;
  limitsSwap: boolean;
  appArmor: boolean;
}

export type VolumeSource =
  | { type: 'files'; files: VolumeFile[]; mountPoints: string[] }
  | { type: 'scratch' }
  | { type: 'memory'; sizeBytes: number }
  | { type: 'hostPath'; path: string; expected: string }
  | { type: 'local'; path: string; create?: LocalVolumeFolder };

/** One of a container's `volumeMounts`. */
export interface MountPlace {
  podUid: string;
  container: string;
  index: number;
}

export interface MountSource {
  path: string;
  /** Whatever the pod asks for. */
  isReadOnly?: boolean;
}

export interface VolumeFile {
  path: string;
  data: Buffer;
  mode: number;
  owner?: number;
}

/** A pod's `fsGroup`. */
export interface GroupOwnership {
  group: number;
  onlyOnRootMismatch: boolean;
}

export type NetworkCheck = { host: string; port: number; timeoutSeconds: number } & (
  | { type: 'tcp' }
  | {
      type: 'http';
      secure: boolean;
      anyStatus?: boolean;
      path: string;
      headers: readonly { name: string; value: string }[];
    }
  | { type: 'grpc'; service: string }
);

export const RESERVE_BYTES = 4 * 2 ** 20;

/** Kubernetes uses Go's names. */
export const architecture = process.arch.replace('x64', 'amd64').replace('ia32', '386').replace('ppc64', 'ppc64le');
