// The node's usage in the kubelet's formats, which Prometheus, metrics-server and their kin read. Loaded on first use.
import { processMetrics } from '@coracle/component';
import { yieldIfBusy } from '../../system/timing.ts';
import { agentMetrics, probeMetrics, volumeMetrics } from './agent-metrics.ts';
import { cadvisorMetrics } from './cadvisor-metrics.ts';
import { type Family, formatFamily } from './exposition.ts';
import { FileMeter } from './file-meter.ts';
import { deviceName, readFileSystem } from './machine-usage.ts';
import { resourceMetrics } from './resource-metrics.ts';
import { Sampler } from './sampler.ts';
import type { StatsSources } from './sources.ts';
import { summarize } from './summary.ts';

export type Stats = ReturnType<typeof createStats>;

export function createStats(sources: StatsSources) {
  const { nodeName, rootDir, runtime, housekeeping, runningPods } = sources;
  const [sampler, files] = [new Sampler(sources), new FileMeter(sources)];

  async function beyondCpuAndMemory() {
    const imageFolder = await runtime.imageFolder();
    return {
      files: await files.read(),
      nodeFs: await readFileSystem(rootDir),
      imageFs: await readFileSystem(imageFolder ?? rootDir),
      pids: housekeeping.observations(imageFolder).pids,
    };
  }

  return {
    async summary(onlyCpuAndMemory: boolean) {
      const [samples, more] = await Promise.all([sampler.pair(), onlyCpuAndMemory ? undefined : beyondCpuAndMemory()]);
      return summarize({ nodeName, ...samples, more });
    },
    async agent() {
      const pods = runningPods();
      const volumes = pods.some(({ claims }) => claims.length > 0) ? volumeMetrics(pods, await files.read()) : [];
      return (await format([...agentMetrics(nodeName, pods), ...volumes])) + (await processMetrics());
    },
    probes: () => format(probeMetrics(runningPods())),
    resource: async () => format(resourceMetrics(await sampler.sample())),
    async cadvisor() {
      const written = await files.read();
      return format(cadvisorMetrics(await sampler.sample(), written, deviceName));
    },
  };
}

async function format(families: readonly Family[]): Promise<string> {
  let text = '';
  for (const family of families) {
    await yieldIfBusy();
    text += formatFamily(family);
  }
  return text;
}
