// `/stats/summary`. Upstream's counterpart is the type Summary, in k8s.io/kubelet/pkg/apis/stats/v1alpha1.
import { timestamp } from '@coracle/api';
import type { Observation } from '../../model/host.ts';
import type { DiskUsage } from '../../model/runtime.ts';
import type { CgroupUsage, FileSystem, Link, NodeSample, PodFiles, PodSample, Usage } from './sample.ts';

export interface SummaryFacts {
  nodeName: string;
  before: NodeSample;
  now: NodeSample;
  /** Left out for `?only_cpu_and_memory=true`. */
  more?: { files: ReadonlyMap<string, PodFiles>; nodeFs: FileSystem; imageFs: FileSystem; pids: Observation };
}

export function summarize(facts: SummaryFacts) {
  const { nodeName, before, now, more } = facts;
  const time = timestamp(now.usage.at);
  const earlier = before.pods.flatMap((pod) => [pod, ...pod.containers]);
  const earlierById = new Map(earlier.map(({ usage }) => [usage.id, usage]));
  return {
    node: {
      nodeName,
      startTime: timestamp(now.bootedAt),
      cpu: cpuOf(now.usage, before.usage),
      memory: memoryOf(now.usage),
      ...(more && {
        network: networkOf(now.links, time),
        fs: { time, ...more.nodeFs },
        runtime: { imageFs: { time, ...more.imageFs } },
        rlimit: { time, maxpid: more.pids.capacity, curproc: more.pids.capacity - more.pids.available },
      }),
    },
    pods: now.pods.map((pod) => summarizePod(pod, earlierById, more)),
  };
}

function summarizePod(sample: PodSample, earlier: ReadonlyMap<string, Usage>, more: SummaryFacts['more']) {
  const { metadata, status } = sample.pod;
  const startTime = status.startTime ?? metadata.creationTimestamp;
  // A cgroup that the earlier sample lacks had used nothing when it started.
  const cpuSince = (usage: CgroupUsage, at: number) =>
    cpuOf(usage, earlier.get(usage.id) ?? { at, cpu: { seconds: 0 } });
  const files = more?.files.get(metadata.uid);
  const share = (disk: FileSystem | undefined, used: DiskUsage | undefined) =>
    files && used && { time: timestamp(files.at), ...disk, usedBytes: used.bytes, inodesUsed: used.inodes };
  return {
    podRef: { name: metadata.name, namespace: metadata.namespace, uid: metadata.uid },
    startTime,
    containers: sample.containers.map(({ run, usage }) => ({
      name: run.name,
      startTime: timestamp(run.startedAt),
      cpu: cpuSince(usage, run.startedAt),
      memory: memoryOf(usage),
      rootfs: share(more?.imageFs, files?.layers.get(run.name)),
      logs: share(more?.nodeFs, files?.logs.get(run.name)),
    })),
    cpu: cpuSince(sample.usage, Date.parse(startTime)),
    memory: memoryOf(sample.usage),
    ...(more && {
      network: networkOf(sample.links, timestamp(sample.usage.at)),
      volume: files && [
        ...[...files.emptyDirs].map(([name, used]) => ({ name, ...share(more.nodeFs, used) })),
        ...files.claims.map(({ volume, claim, disk }) => ({
          name: volume,
          pvcRef: { name: claim, namespace: metadata.namespace },
          time: timestamp(files.at),
          ...disk,
        })),
      ],
      'ephemeral-storage': share(more.nodeFs, files && totalOf(files)),
      process_stats: { process_count: sample.containers.flatMap(({ usage }) => usage.processes).length },
    }),
  };
}

function cpuOf({ at, cpu: { seconds } }: Usage, before: Pick<Usage, 'at' | 'cpu'>) {
  if (seconds === undefined) return undefined;
  const cores = at > before.at ? ((seconds - (before.cpu.seconds ?? 0)) * 1000) / (at - before.at) : 0;
  return {
    time: timestamp(at),
    usageNanoCores: Math.max(0, Math.round(cores * 1e9)),
    usageCoreNanoSeconds: Math.round(seconds * 1e9),
  };
}

function memoryOf({ at, memory }: Pick<CgroupUsage, 'at' | 'memory'>) {
  const { limit, usage, workingSet, rss, pageFaults, majorPageFaults } = memory;
  return {
    time: timestamp(at),
    availableBytes: limit && Math.max(0, limit - (workingSet ?? 0)),
    usageBytes: usage,
    workingSetBytes: workingSet,
    rssBytes: rss,
    pageFaults,
    majorPageFaults,
  };
}

/** The figures of the main link stand at the top too. */
function networkOf(links: readonly Link[], time: string) {
  const interfaces = links.map(({ name, received, sent }) => ({
    name,
    rxBytes: received.bytes,
    rxErrors: received.errors,
    txBytes: sent.bytes,
    txErrors: sent.errors,
  }));
  const main = interfaces.find(({ name }) => name === 'eth0') ?? interfaces[0];
  return main && { time, ...main, interfaces };
}

function totalOf({ layers, logs, emptyDirs }: PodFiles): DiskUsage {
  const parts = [...layers.values(), ...logs.values(), ...emptyDirs.values()];
  const sum = (key: keyof DiskUsage) => parts.reduce((all, part) => all + part[key], 0);
  return { bytes: sum('bytes'), inodes: sum('inodes') };
}
