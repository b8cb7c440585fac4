// A `NoExecute` taint drives pods off a node, and a pod's tolerations say how long it may stay. So each pod chooses
// between waiting for its node to return and being replaced elsewhere.
// Upstream: pkg/controller/tainteviction.
import { equalJson, isDeleting, Nodes, objectKey, type Pod, Pods, setCondition } from '@coracle/api';
import { onChange } from '@coracle/client';
import type { Context, Reconciler } from '../framework/context.ts';
import { keysOf, reconcileWoken, wakeAt, writeStatus } from '../framework/reconciling.ts';
import { evictionTime } from './eviction-time.ts';
import { podsByNode } from './pods-by-node.ts';

/**
 * Deletes the pods that do not tolerate their node's `NoExecute` taints, or no longer do. Never by force:
 * a silent node may still be running them.
 */
export function taintEvictionController(context: Context): Reconciler {
  const { informers, events } = context;
  const [nodes, pods] = [informers.of(Nodes), informers.of(Pods)];
  const podsOn = context.shared(podsByNode);
  const startedAt = Date.now();
  const dueAt = (pod: Pod) => {
    const taints = nodes.get(pod.spec.nodeName ?? '')?.spec.taints;
    return !taints || isDeleting(pod) ? Infinity : evictionTime(pod, taints, startedAt);
  };
  const doomed = (candidates: Pod[]) => keysOf(candidates.filter((pod) => dueAt(pod) < Infinity));
  const triggers = [
    onChange(pods, ({ object }) => doomed([object])),
    onChange(nodes, ({ object, previous }) =>
      equalJson(object.spec.taints, previous?.spec.taints) ? [] : doomed(podsOn(object.metadata.name)),
    ),
  ];

  return reconcileWoken(pods, triggers, async (pod, turn) => {
    const due = dueAt(pod);
    if (due > Date.now()) return wakeAt(turn, due);
    const why = { reason: 'DeletionByTaintManager', message: 'Taint manager: deleting due to NoExecute taint' };
    const conditions = setCondition(pod.status.conditions, {
      type: 'DisruptionTarget',
      status: 'True',
      observedGeneration: pod.metadata.generation,
      ...why,
    });
    await writeStatus(turn, pods, pod, { ...pod.status, conditions });
    events.normal(pod, 'TaintManagerEviction', `Marking for deletion Pod ${objectKey(pod.metadata)}`);
    await turn.client.delete(Pods, pod.metadata);
  });
}
