import { setTimeout as sleep } from 'node:timers/promises';
import type { NodeUsage, Pod, PodUsage } from '@coracle/api';
import type { Backend, ContainerSample } from './backend.ts';
import { containerStatuses, runtimeId } from './containers.ts';

type Samples = ReadonlyMap<string, ContainerSample>;

const REUSE_MS = 5000;
const MIN_WINDOW_MS = 1000;
const MAX_WINDOW_MS = 60_000;

/**
 * CPU use is a rate, so it takes two samples. The meter samples only when asked, which keeps an idle node idle:
 * a steady caller is measured from its last call, and any other waits a second.
 */
export function createUsageMeter({ pods, runtime }: Backend): () => Promise<NodeUsage> {
  let last: { at: number; samples: Samples } = { at: 0, samples: new Map() };
  let recent: { until: number; report: Promise<NodeUsage> } | undefined;
  const sample = async () => new Map((await runtime.usage()).map((each) => [each.containerId, each]));

  async function measure(): Promise<NodeUsage> {
    let before = last;
    last = { samples: await sample(), at: Date.now() };
    const hasNewcomer = [...last.samples.keys()].some((id) => !before.samples.has(id));
    if (hasNewcomer || last.at - before.at > MAX_WINDOW_MS) {
      before = last;
      await sleep(MIN_WINDOW_MS);
      last = { samples: await sample(), at: Date.now() };
    }
    return {
      timestamp: new Date(last.at).toISOString(),
      windowSeconds: (last.at - before.at) / 1000,
      pods: pods.list().flatMap((pod) => podUsage(pod, before.samples, last.samples) ?? []),
    };
  }

  return () => {
    if (!recent || Date.now() > recent.until) recent = { until: Date.now() + REUSE_MS, report: measure() };
    return recent.report;
  };
}

/** Nothing unless every running container was measured: a part of a pod would mislead the autoscaler. */
export function podUsage(pod: Pod, before: Samples, after: Samples): PodUsage | undefined {
  const containers = [];
  for (const { name, state, containerID = '' } of containerStatuses(pod)) {
    if (!state?.running) continue;
    const first = before.get(runtimeId(containerID));
    const second = after.get(runtimeId(containerID));
    if (!first || !second || second.at <= first.at) return undefined;
    const nanocores = ((second.cpuNanoseconds - first.cpuNanoseconds) * 1000) / (second.at - first.at);
    containers.push({ name, nanocores: Math.max(0, Math.round(nanocores)), memoryBytes: second.memoryBytes });
  }
  const { namespace, name } = pod.metadata;
  return containers.length > 0 ? { namespace, name, containers } : undefined;
}
