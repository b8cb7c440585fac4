// What the node and its pods use at one moment. The kubelet's several formats are all views of this.
// A figure that the kernel does not keep is undefined, and no format shows it.
import type { Pod } from '@coracle/api';
import type { MountedClaim, ProbeCount } from '../../model/pod.ts';
import type { ContainerRun, DiskUsage } from '../../model/runtime.ts';

export interface Usage {
  /** Milliseconds since the epoch. */
  at: number;
  /** The times add up from the start. */
  cpu: { seconds?: number; userSeconds?: number; systemSeconds?: number };
  memory: {
    usage?: number;
    /** What is charged, less the file cache that the kernel would drop first. */
    workingSet?: number;
    rss?: number;
    cache?: number;
    limit?: number;
  };
}

export interface CgroupUsage extends Usage {
  /** The cgroup's path. */
  id: string;
  cpu: Usage['cpu'] & {
    periods?: number;
    throttledPeriods?: number;
    throttledSeconds?: number;
    shares?: number;
    periodMicroseconds?: number;
    quotaMicroseconds?: number;
  };
  memory: Usage['memory'] & { swap?: number; pageFaults?: number; majorPageFaults?: number; oomKills?: number };
  disks: DiskTraffic[];
  processes: number[];
  threads?: number;
}

export interface DiskTraffic {
  /** `MAJOR:MINOR` */
  device: string;
  reads?: number;
  writes?: number;
  readBytes?: number;
  writtenBytes?: number;
}

export type Traffic = Record<'bytes' | 'packets' | 'errors' | 'dropped', number>;

export interface Link {
  name: string;
  received: Traffic;
  sent: Traffic;
}

export interface FileSystem {
  capacityBytes: number;
  availableBytes: number;
  usedBytes: number;
  inodes: number;
  inodesFree: number;
  inodesUsed: number;
}

export interface ContainerSample {
  run: ContainerRun;
  usage: CgroupUsage;
}

export interface PodSample {
  pod: Pod;
  usage: CgroupUsage;
  /** None for a pod on the node's network. */
  links: Link[];
  containers: ContainerSample[];
}

export interface NodeSample {
  /** Of the whole machine, as the node's capacity is. */
  usage: Usage;
  bootedAt: number;
  cpus: number;
  links: Link[];
  pods: PodSample[];
}

/** What a pod has written, by the name of the container or the emptyDir. */
export interface PodFiles {
  at: number;
  layers: Map<string, DiskUsage>;
  logs: Map<string, DiskUsage>;
  emptyDirs: Map<string, DiskUsage>;
  /** Each with the whole file system that it is on, as the kubelet reports a `local` volume. */
  claims: (MountedClaim & { disk: FileSystem })[];
}

/** A pod that has a sandbox, and those of its containers that run. */
export interface RunningPod {
  pod: Pod;
  sandboxId: string;
  runs: ContainerRun[];
  probes: ProbeCount[];
  claims: MountedClaim[];
}
