import {
  controllerOf,
  equalJson,
  isDeleting,
  isPlainObject,
  type Job,
  Jobs,
  Nodes,
  objectKey,
  type Pod,
  Pods,
  type ReplicaSet,
  ReplicaSets,
  type ReplicationController,
  ReplicationControllers,
  type Resource,
  type StatefulSet,
  StatefulSets,
  setCondition,
  type Toleration,
} from '@coracle/api';
import { type Client, onChange } from '@coracle/client';
import type { Context, Reconciler } from '../context.ts';
import { keysOf, reconcileWoken, wakeAt, writeStatus } from '../reconciling.ts';
import { evictionTime } from './eviction-time.ts';
import { podsByNode } from './pods-by-node.ts';

type Templated = Job | ReplicaSet | ReplicationController | StatefulSet;
const TEMPLATED: Resource<Templated>[] = [Jobs, ReplicaSets, ReplicationControllers, StatefulSets];

/**
 * Deletes the pods that do not tolerate their node's `NoExecute` taints, or no longer do. Never by force:
 * a silent node may still be running them.
 */
export function taintEvictionController(context: Context): Reconciler {
  const { informers, events, settings } = context;
  const [nodes, pods] = [informers.of(Nodes), informers.of(Pods)];
  const podsOn = context.shared(podsByNode);
  const dueAt = (pod: Pod, written?: readonly Toleration[]) => {
    const taints = nodes.get(pod.spec.nodeName ?? '')?.spec.taints;
    return !taints || isDeleting(pod)
      ? Infinity
      : evictionTime(pod, taints, settings.defaultTolerationSeconds, written);
  };
  const doomed = (candidates: Pod[]) => keysOf(candidates.filter((pod) => dueAt(pod) < Infinity));
  const triggers = [
    onChange(pods, ({ object }) => doomed([object])),
    onChange(nodes, ({ object, previous }) =>
      equalJson(object.spec.taints, previous?.spec.taints) ? [] : doomed(podsOn(object.metadata.name)),
    ),
  ];

  return reconcileWoken(pods, triggers, async (pod, turn) => {
    const soonest = dueAt(pod);
    const due = soonest > Date.now() ? soonest : dueAt(pod, await writtenTolerations(context, turn.client, pod));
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

/** The tolerations that the pod's author asked for, as against those that admission added. */
async function writtenTolerations({ informers }: Context, client: Client, pod: Pod): Promise<Toleration[] | undefined> {
  const owner = controllerOf(pod);
  const resource = TEMPLATED.find(({ apiVersion, kind }) => apiVersion === owner?.apiVersion && kind === owner.kind);
  const name = { namespace: pod.metadata.namespace, name: owner?.name ?? '' };
  const template = resource && informers.existing<Templated>(resource)?.get(name)?.spec.template;
  if (template) return template.spec.tolerations;
  // A list is managed as a whole, so an author who gave any toleration is taken to have given all.
  const managers = (await client.find(Pods, pod.metadata))?.metadata.managedFields ?? [];
  const isAuthored = managers.some(({ fieldsV1 }) => {
    const spec = isPlainObject(fieldsV1) && fieldsV1['f:spec'];
    return isPlainObject(spec) && 'f:tolerations' in spec;
  });
  return isAuthored ? pod.spec.tolerations : undefined;
}
