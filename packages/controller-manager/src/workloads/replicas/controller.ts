// The ReplicaSet controller observes the pods that a set selects, asks plan.ts what is missing, and writes that. It
// finds its pods by label and owner reference and remembers none, so it can restart at any moment.
// Upstream: pkg/controller/replicaset/replica_set.go.
import {
  matchesLabels,
  matchesSelector,
  messageOf,
  type Pod,
  Pods,
  ReplicaSets,
  ReplicationControllers,
  type Resource,
} from '@coracle/api';
import type { Context, Reconciler } from '../../framework/context.ts';
import { isNamespaceTerminating, reconcileEach, wakeAt, writeStatus } from '../../framework/reconciling.ts';
import { roomForPods } from '../pods/backlog.ts';
import { ownership } from '../pods/ownership.ts';
import { podWriter } from '../pods/pod-writer.ts';
import { nextAvailability, podFromTemplate } from '../pods/pods.ts';
import { MAX_WRITES } from '../pods/slow-start.ts';
import { planReplicas, type Replicated, replicaStatus } from './plan.ts';

export const replicaSetController = (context: Context): Reconciler =>
  keepReplicas(context, ReplicaSets, (set, pod) => matchesSelector(set.spec.selector, pod.metadata.labels));

export const replicationController = (context: Context): Reconciler =>
  keepReplicas(context, ReplicationControllers, (set, pod) => matchesLabels(set.spec.selector, pod.metadata.labels));

function keepReplicas<T extends Replicated>(
  { informers, events }: Context,
  resource: Resource<T>,
  selects: (set: T, pod: Pod) => boolean,
): Reconciler {
  const sets = informers.of(resource);
  const { triggers, claim } = ownership(sets, informers.of(Pods), selects);

  const reconciler = reconcileEach(sets, triggers, async (set, turn) => {
    const pods = await claim(set, turn.client);
    const { template, minReadySeconds } = set.spec;
    if (!pods || !template) return;
    const now = Date.now();
    const plan = planReplicas(set, pods, now);
    // After a create or a delete the status can wait: the pods' own changes bring the next turn.
    if (plan.action === 'wait') {
      wakeAt(turn, Math.min(plan.until, nextAvailability(pods, minReadySeconds, now)));
      return writeStatus(turn, sets, set, replicaStatus(set, pods, now));
    }

    const writer = podWriter(turn.client, events, set);
    try {
      if (plan.action === 'delete') await writer.delete(plan.pods);
      else {
        const length = Math.min(plan.count, MAX_WRITES, roomForPods(set, pods, now));
        if (length === 0) writer.refuseBacklog();
        await writer.create(Array.from({ length }, () => podFromTemplate(set, template)));
      }
    } catch (error) {
      const failure = {
        reason: plan.action === 'create' ? 'FailedCreate' : 'FailedDelete',
        message: messageOf(error),
      } as const;
      if (!isNamespaceTerminating(error)) await writeStatus(turn, sets, set, replicaStatus(set, pods, now, failure));
      throw error;
    }
  });
  // A slow start is mostly waiting, and the first small batches of many sets can share the API server's transactions.
  return { ...reconciler, concurrency: 32 };
}
