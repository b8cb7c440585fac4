import { ApiError, messageOf, type Pod, Pods } from '@coracle/api';
import { backoff, busyWith, ConnectionError, pause } from '@coracle/client';
import type { Bind } from '../decide/decide.ts';
import { toPlacement } from '../decide/explain.ts';
import { withdrawNomination } from '../observe.ts';
import type { PendingPod } from '../plugins/plugin.ts';
import { bindClaims } from './claims.ts';
import type { AttemptContext } from './context.ts';
import { reportUnscheduled } from './wait.ts';

/** Assumes the pod to be on its node from now on, and takes that back only if the binding surely failed. */
export async function bind(context: AttemptContext, { pod, podInfo }: PendingPod, decision: Bind): Promise<void> {
  const { cluster, queue, events, placements, log } = context;
  const { namespace, name, uid } = pod.metadata;
  const { nodeName, claims } = decision;
  cluster.place(podInfo, nodeName);
  withdrawNomination(context, uid);
  queue.notify('assignedPodAdded');
  placements.add(toPlacement(pod, decision, cluster.nodeInfos.length));

  async function complete(claimsBound?: Promise<void>): Promise<void> {
    try {
      await Promise.all([claimsBound, context.earlierWrites]);
      await sendBinding(context, pod, nodeName);
      events.normal(pod, 'Scheduled', `Successfully assigned ${namespace}/${name} to ${nodeName}`);
    } catch (error) {
      // A pod that has left the queue is bound or gone, and the informer has put the state right.
      if (context.signal.aborted || !queue.get(uid)) return;
      cluster.remove(uid);
      queue.notify('assignedPodDeleted');
      log.warn({ namespace, pod: name, node: nodeName, error: messageOf(error) }, 'could not bind a pod');
      const message = `could not bind to ${nodeName}: ${messageOf(error)}`;
      await reportUnscheduled(context, pod, { reason: 'SchedulerError', message }).catch((failure) =>
        log.debug({ error: messageOf(failure) }, 'could not report a failed binding'),
      );
      queue.retry(uid, error);
    }
  }

  // Provisioning may take minutes, in which the pod must not count against the limit on writes in flight.
  if (claims.length > 0) void complete(bindClaims(context, pod, decision));
  else await complete();
}

/** Repeats until the outcome is certain. Giving the room away after a timeout could overcommit the node. */
async function sendBinding({ client, queue, signal }: AttemptContext, pod: Pod, nodeName: string): Promise<void> {
  const { namespace, name, uid } = pod.metadata;
  const target = { apiVersion: 'v1', kind: 'Node', name: nodeName };
  const body = { apiVersion: 'v1', kind: 'Binding', metadata: { namespace, name, uid }, target };

  async function send(mayHaveWorked: boolean): Promise<void> {
    try {
      await client.subresource('POST', Pods, pod.metadata, 'binding', { body });
    } catch (error) {
      const stored = mayHaveWorked && !isUncertain(error) ? await client.find(Pods, pod.metadata) : undefined;
      if (stored?.metadata.uid !== uid || stored.spec.nodeName !== nodeName) throw error;
    }
  }

  for (let failures = 0; ; failures++) {
    try {
      return await send(failures > 0);
    } catch (error) {
      if (!isUncertain(error) || signal.aborted || !queue.get(uid)) throw error;
      await busyWith(
        `the binding of pod ${namespace}/${name} will be repeated`,
        pause(backoff(failures, 50, 2000), signal),
      );
    }
  }
}

const isUncertain = (error: unknown) =>
  error instanceof ApiError ? error.code > 500 : error instanceof ConnectionError;
