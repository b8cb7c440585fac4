import { findCondition, isConflict, isNotFound, type Pod, Pods, timestamp } from '@coracle/api';
import type { PodInfo } from '../cluster/pod-info.ts';
import type { Wait } from '../decide/decide.ts';
import { describeWait, toPlacement, worthRetryingOn } from '../decide/explain.ts';
import { withdrawNomination } from '../observe.ts';
import type { PendingPod } from '../plugins/plugin.ts';
import type { AttemptContext } from './context.ts';

const ON_STATUS = { subresource: 'status', strategic: true };

/** Parks the pod, says why, and makes room for it if the decision has a plan for that. */
export async function wait(context: AttemptContext, { pod, podInfo }: PendingPod, decision: Wait): Promise<void> {
  const { cluster, queue, nominations, placements } = context;
  const plan = typeof decision.preemption === 'object' ? decision.preemption : undefined;
  if (plan) {
    nominations.set(podInfo.uid, { podInfo, nodeName: plan.nodeName, victims: plan.victims.map(({ uid }) => uid) });
  } else if (decision.preemption !== 'underWay') {
    withdrawNomination(context, podInfo.uid);
  }
  queue.markUnschedulable(podInfo.uid, worthRetryingOn(decision));
  const message = describeWait(decision, cluster.nodeInfos.length);
  const nominatedNodeName = nominations.get(podInfo.uid)?.nodeName;
  placements.add(toPlacement(pod, decision, cluster.nodeInfos.length));

  try {
    // Whoever sees the condition and asks why should find the verdicts already there.
    await Promise.all([placements.flush(), context.earlierWrites]);
    await reportUnscheduled(context, pod, { reason: 'Unschedulable', message, nominatedNodeName });
    if (plan && queue.get(podInfo.uid))
      await Promise.all(plan.victims.map((victim) => evict(context, victim, pod, plan.nodeName)));
  } catch (error) {
    if (plan) withdrawNomination(context, podInfo.uid);
    throw error;
  }
}

interface Report {
  reason: string;
  message: string;
  nominatedNodeName?: string;
}

export async function reportUnscheduled(context: AttemptContext, pod: Pod, report: Report): Promise<void> {
  const { reason, message, nominatedNodeName } = report;
  const latest = context.queue.get(pod.metadata.uid)?.pod;
  if (!latest) return;
  context.events.warning(pod, 'FailedScheduling', message);
  const known = findCondition(latest.status.conditions, 'PodScheduled');
  const observedGeneration = pod.metadata.generation;
  if (
    known?.message === message &&
    known.observedGeneration === observedGeneration &&
    latest.status.nominatedNodeName === nominatedNodeName
  )
    return;

  const lastTransitionTime = known?.lastTransitionTime ?? timestamp();
  const conditions = [
    { type: 'PodScheduled', status: 'False', reason, message, lastTransitionTime, observedGeneration },
  ];
  const patch = {
    metadata: { uid: pod.metadata.uid },
    status: { conditions, nominatedNodeName: nominatedNodeName ?? null },
  };
  await context.client.patch(Pods, pod.metadata, patch, ON_STATUS).catch(ignoreGone);
}

async function evict(
  { client, events }: AttemptContext,
  victim: PodInfo,
  preemptor: Pod,
  nodeName: string,
): Promise<void> {
  if (victim.traits.presence === 'terminating') return;
  const metadata = { namespace: victim.traits.namespace, name: victim.name, uid: victim.uid };
  const condition = {
    type: 'DisruptionTarget',
    status: 'True',
    reason: 'PreemptionByScheduler',
    message: `${preemptor.spec.schedulerName}: preempting to accommodate a higher priority pod`,
    lastTransitionTime: timestamp(),
  };
  const patch = { metadata: { uid: victim.uid }, status: { conditions: [condition] } };
  await client.patch(Pods, metadata, patch, ON_STATUS).catch(ignoreGone);
  await client.delete(Pods, metadata).catch(ignoreGone);
  const subject = { apiVersion: 'v1', kind: 'Pod', metadata };
  events.normal(subject, 'Preempted', `Preempted by pod ${preemptor.metadata.uid} on node ${nodeName}`);
}

/** The pod is gone, or a namesake has taken its place. */
function ignoreGone(error: unknown): void {
  if (!isNotFound(error) && !isConflict(error)) throw error;
}
