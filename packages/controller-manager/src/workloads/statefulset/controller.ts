import {
  type ControllerRevision,
  equalJson,
  isAlreadyExists,
  isDeleting,
  matchesLabels,
  matchesSelector,
  messageOf,
  PersistentVolumeClaims,
  type Pod,
  Pods,
  type StatefulSet,
  StatefulSets,
} from '@coracle/api';
import type { Turn } from '@coracle/client';
import type { Context, Reconciler } from '../../framework/context.ts';
import { afterSync, reconcileEach, wakeAt, writeStatus } from '../../framework/reconciling.ts';
import { nextMoment } from '../../framework/time.ts';
import { roomForPods } from '../pods/backlog.ts';
import { historyKeeper } from '../pods/history.ts';
import { ownership, setOwners } from '../pods/ownership.ts';
import { podWriter } from '../pods/pod-writer.ts';
import { nextAvailability, removableAt } from '../pods/pods.ts';
import { templateOf } from '../pods/revisions.ts';
import { slowStart } from '../pods/slow-start.ts';
import { claimOwners, claimsOf, identityLabels, ordinalOf, podName, statefulPod } from './identity.ts';
import { isHeldBack, planStatefulSet, statefulSetStatus } from './plan.ts';

export function statefulSetController(context: Context): Reconciler {
  const { informers, events } = context;
  const sets = informers.of(StatefulSets);
  const history = historyKeeper(context, sets);
  const owned = ownership(
    sets,
    informers.of(Pods),
    (set, pod) => matchesSelector(set.spec.selector, pod.metadata.labels) && ordinalOf(set, pod) !== undefined,
  );
  const triggers = [...owned.triggers, ...history.triggers, afterSync(informers.of(PersistentVolumeClaims))];

  return reconcileEach(sets, triggers, async (observed, turn) => {
    const pods = await owned.claim(observed, turn.client);
    const revisions = pods && (await history.record(observed, pods, turn));
    if (!pods || !revisions) return;
    const { latest, all } = revisions;
    const now = Date.now();
    // The status goes first: it holds the current revision, which a pod below the partition is made from.
    const set = await writeStatus(turn, sets, observed, statefulSetStatus(observed, pods, latest.metadata.name, now));
    const current = all.find(({ metadata }) => metadata.name === set.status.currentRevision) ?? latest;
    const podAt = (ordinal: number, revision: ControllerRevision) =>
      statefulPod(set, ordinal, revision.metadata.name, templateOf(revision) ?? set.spec.template);

    const plan = planStatefulSet(set, pods, latest.metadata.name, now);
    const writer = podWriter(turn.client, events, set);
    await applyRetention(context, turn, set, pods);
    await restoreIdentities(turn, set, pods);
    await writer.delete(plan.remove.filter((pod) => removableAt(pod) <= now));
    const room = roomForPods(set, pods, now);
    if (room === 0 && plan.create.length > 0) writer.refuseBacklog();
    await slowStart(plan.create.slice(0, room), async (ordinal) => {
      await createClaims(context, turn, set, podName(set, ordinal));
      await writer.create([podAt(ordinal, isHeldBack(set, ordinal) ? current : latest)]);
    });
    wakeAt(
      turn,
      nextMoment([nextAvailability(pods, set.spec.minReadySeconds, now), ...plan.remove.map(removableAt)], now),
    );
  });
}

async function createClaims({ informers, events }: Context, { client }: Turn, set: StatefulSet, pod: string) {
  for (const draft of claimsOf(set, pod)) {
    const { name } = draft.metadata;
    const existing = informers.of(PersistentVolumeClaims).get(draft.metadata);
    const isDoomed = existing?.metadata.ownerReferences?.some((owner) => owner.kind === 'Pod' && owner.name === pod);
    if (existing && (isDoomed || isDeleting(existing)))
      throw new Error(`pod ${pod} waits until its old claim ${name} is gone`);
    if (existing) continue;
    const attempt = `create Claim ${name} Pod ${pod} in StatefulSet ${set.metadata.name}`;
    try {
      await client.create(PersistentVolumeClaims, draft);
      events.normal(set, 'SuccessfulCreate', `${attempt} success`);
    } catch (error) {
      if (!isAlreadyExists(error)) events.warning(set, 'FailedCreate', `${attempt} failed error: ${messageOf(error)}`);
      throw error;
    }
  }
}

async function applyRetention({ informers }: Context, { client }: Turn, set: StatefulSet, pods: readonly Pod[]) {
  for (const pod of pods) {
    for (const { metadata } of claimsOf(set, pod.metadata.name)) {
      const claim = informers.of(PersistentVolumeClaims).get(metadata);
      const present = claim?.metadata.ownerReferences ?? [];
      const owners = claimOwners(set, present, pod);
      if (claim && !equalJson(present, owners)) await setOwners(client, PersistentVolumeClaims, claim, owners);
    }
  }
}

/** An adopted or relabelled pod gets the labels by which a Service can select it alone. */
async function restoreIdentities({ client }: Turn, set: StatefulSet, pods: readonly Pod[]) {
  for (const pod of pods.filter((each) => !isDeleting(each))) {
    const labels = identityLabels(set, ordinalOf(set, pod) ?? 0);
    if (!matchesLabels(labels, pod.metadata.labels))
      await client.patch(Pods, pod.metadata, { metadata: { uid: pod.metadata.uid, labels } });
  }
}
