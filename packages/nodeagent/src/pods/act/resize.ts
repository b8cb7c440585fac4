import type { PodContext } from '../../model/context.ts';
import type { ContainerRun } from '../../model/runtime.ts';
import { type Limits, NO_LIMIT } from '../../model/runtime-config.ts';
import { containerResources, podLimits } from '../../spec/resources.ts';
import type { Step } from '../decide/plan.ts';
import { resourcesThatDiffer } from '../decide/resize.ts';

type ResizeStep = Extract<Step, { action: 'resize' }>;

/**
 * Widens the pod's cgroup, changes its containers, and narrows the pod's cgroup to what is left. `onPodLimits` hears
 * what that cgroup holds, or that this is not known for the moment.
 */
export async function resizePod(
  context: PodContext,
  { updates, interim }: ResizeStep,
  onPodLimits: (limits: Limits | undefined) => void,
): Promise<void> {
  const { node, pod } = context;
  async function limitPod(limits: Limits): Promise<void> {
    onPodLimits(undefined);
    await node.host.limitPod(pod.metadata.uid, { ...limits, ...lifted(limits) }, node.monitor.info.cgroupDriver);
    onPodLimits(limits);
  }
  const changes = updates.map(({ spec, run }) => ({ run, wanted: containerResources(pod, spec, node.host.machine) }));
  // Those that give memory back come first, so that together they never pass the pod's limit.
  const growth = ({ run, wanted }: Change) => Number(!isLowered(run.limits, wanted));
  changes.sort((a, b) => growth(a) - growth(b));

  await limitPod(interim);
  checkMemoryUse(context, interim, changes);
  for (const { run, wanted } of changes) {
    const limits = lifted(wanted);
    const swap = wanted.memorySwapLimitInBytes === undefined ? undefined : limits.memoryLimitInBytes;
    await node.runtime.resizeContainer(run.id, { ...wanted, ...limits, memorySwapLimitInBytes: swap });
  }
  await confirm(context, changes);
  await limitPod(podLimits(pod));
}

interface Change {
  run: ContainerRun;
  wanted: Limits;
}

/** A limit of 0 would be left as it is, and a resize may take one away. */
const lifted = ({ cpuQuota, memoryLimitInBytes }: Limits) => ({
  cpuQuota: cpuQuota || NO_LIMIT,
  memoryLimitInBytes: memoryLimitInBytes || NO_LIMIT,
});

function isLowered(before: Limits | undefined, { memoryLimitInBytes: limit }: Limits): boolean {
  return limit > 0 && limit < (before?.memoryLimitInBytes || Number.POSITIVE_INFINITY);
}

/** The kernel would kill to get below the new limit. So the resize waits until the pod has let go of the memory. */
function checkMemoryUse({ node, pod }: PodContext, interim: Limits, changes: readonly Change[]): void {
  const complaint = (whose: string, before: Limits | undefined, wanted: Limits, containerId?: string) => {
    if (!isLowered(before, wanted)) return [];
    const { cgroupDriver } = node.monitor.info;
    const used = node.host.housekeeping?.cgroupUsage('memory', pod.metadata.uid, cgroupDriver, containerId) ?? 0;
    const limit = wanted.memoryLimitInBytes;
    return used < limit ? [] : [`attempting to set ${whose} memory limit (${limit}) below current usage (${used})`];
  };
  const complaints = [
    ...complaint('pod', interim, podLimits(pod)),
    ...changes.flatMap(({ run, wanted }) => complaint(`container "${run.name}"`, run.limits, wanted, run.id)),
  ];
  if (complaints.length === 0) return;
  const listed = complaints.length > 1 ? `[${complaints.join(', ')}]` : complaints.join();
  throw new Error(`cannot decrease memory limits: ${listed}`);
}

/** A change that the runtime does not show would be planned again at once, and for ever. */
async function confirm({ node, pod }: PodContext, changes: readonly Change[]): Promise<void> {
  const { containers } = await node.runtime.observe(pod.metadata.uid);
  for (const { run, wanted } of changes) {
    const now = containers.find(({ id, state }) => id === run.id && state === 'running');
    if (now && (!now.limits || resourcesThatDiffer(now.limits, wanted).length > 0))
      throw new Error(`the runtime does not report the new resources of container "${run.name}"`);
  }
}
