import { isDeleting, isNodeReady, isPodTerminal, Nodes, oldestFirst, type Pod, Pods, setCondition } from '@coracle/api';
import { onChange } from '@coracle/client';
import type { Context, Reconciler } from '../framework/context.ts';
import { keysOf, reconcileWoken, wakeAt, writeStatus } from '../framework/reconciling.ts';
import { deadline } from '../framework/time.ts';
import { podsByNode } from '../nodes/pods-by-node.ts';
import { slowStart } from '../workloads/pods/slow-start.ts';

/** A pod may be made a little before the node that it names registers. */
const NODE_ARRIVAL_SECONDS = 40;

/** Removes the pods that no node agent ever will: their Node was deleted, or declared out of service. */
export function strandedPodCollector(context: Context): Reconciler {
  const [nodes, pods] = [context.informers.of(Nodes), context.informers.of(Pods)];
  const podsOn = context.shared(podsByNode);

  function strandedAt(pod: Pod): number {
    // Deleting a pod that has no node removes it at once, unless a finalizer waits to see it end.
    if (!pod.spec.nodeName)
      return isDeleting(pod) && !isPodTerminal(pod) && pod.metadata.finalizers?.length ? 0 : Infinity;
    const node = nodes.get(pod.spec.nodeName);
    // A pod that has a start time has been on the node, so the node is gone and not yet to come.
    if (!node) return pod.status.startTime ? 0 : deadline(pod.metadata.creationTimestamp, NODE_ARRIVAL_SECONDS);
    const isOutOfService = node.spec.taints?.some(({ key }) => key === 'node.kubernetes.io/out-of-service');
    return isOutOfService && isDeleting(pod) && !isNodeReady(node) ? 0 : Infinity;
  }
  const stranded = (candidates: Pod[]) => keysOf(candidates.filter((pod) => strandedAt(pod) < Infinity));
  const triggers = [
    onChange(pods, ({ object }) => stranded([object])),
    onChange(nodes, ({ object }) => stranded(podsOn(object.metadata.name))),
  ];

  return reconcileWoken(pods, triggers, async (pod, turn) => {
    const due = strandedAt(pod);
    if (due > Date.now()) return wakeAt(turn, due);
    const { nodeName: name } = pod.spec;
    const isOrphaned = name && !nodes.get(name);
    if (isOrphaned && (await turn.client.find(Nodes, { name }))) return;
    const why = {
      type: 'DisruptionTarget',
      status: 'True',
      observedGeneration: pod.metadata.generation,
      reason: 'DeletionByPodGC',
      message: 'PodGC: node no longer exists',
    };
    const conditions = isOrphaned ? setCondition(pod.status.conditions, why) : pod.status.conditions;
    // A Job that waits for its pod to end learns of it from the phase.
    if (!isPodTerminal(pod)) await writeStatus(turn, pods, pod, { ...pod.status, phase: 'Failed', conditions });
    if (pod.metadata.deletionGracePeriodSeconds !== 0)
      await turn.client.delete(Pods, pod.metadata, { gracePeriodSeconds: 0 });
  });
}

/** Deletes the oldest finished pods beyond the threshold. */
export function finishedPodCollector({ informers, settings }: Context): Reconciler | undefined {
  const threshold = settings.terminatedPodGcThreshold;
  if (threshold === 0) return undefined;
  const pods = informers.of(Pods);
  const finishedPods = pods.index((pod) => (isPodTerminal(pod) && !isDeleting(pod) ? [''] : []));
  return {
    triggers: [onChange(pods, ({ object }) => (pods.size > threshold && isPodTerminal(object) ? ['finished'] : []))],
    async reconcile(_, { client }) {
      const finished = finishedPods('');
      if (finished.length <= threshold) return;
      await slowStart(finished.sort(oldestFirst).slice(0, -threshold), (pod) => client.delete(Pods, pod.metadata));
    },
  };
}
