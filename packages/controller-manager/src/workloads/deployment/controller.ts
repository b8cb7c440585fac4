import {
  controllerOf,
  DEPLOYMENT_REVISION,
  type Deployment,
  Deployments,
  isAlreadyExists,
  isDeleting,
  isPodTerminal,
  matchesSelector,
  messageOf,
  objectKey,
  Pods,
  ReplicaSets,
  setCondition,
} from '@coracle/api';
import { onChange, type Turn } from '@coracle/client';
import type { Context, Reconciler } from '../../framework/context.ts';
import { reconcileEach, sameContent, wakeAt, writeStatus } from '../../framework/reconciling.ts';
import { ownership } from '../pods/ownership.ts';
import { type NewReplicaSet, planRollout, type SetChange } from './plan.ts';
import { expiredRevisions, type Revisions, sortRevisions } from './revisions.ts';
import { deploymentStatus, hasDeadline, isComplete, progressDeadline, statusOnCreation } from './status.ts';

export function deploymentController(context: Context): Reconciler {
  const { informers } = context;
  const [deployments, sets, pods] = [informers.of(Deployments), informers.of(ReplicaSets), informers.of(Pods)];
  const { triggers, claim } = ownership(deployments, sets, (deployment, set) =>
    matchesSelector(deployment.spec.selector, set.metadata.labels),
  );

  // Recreate waits for terminating pods, which no ReplicaSet's status counts.
  const onPodEnded = onChange(pods, ({ type, object }) => {
    if (type !== 'deleted' && !isPodTerminal(object)) return [];
    const { namespace } = object.metadata;
    const set = sets.get({ namespace, name: controllerOf(object)?.name ?? '' });
    const name = set?.spec.replicas === 0 && controllerOf(set)?.name;
    return name ? [objectKey({ namespace, name })] : [];
  });

  return reconcileEach(deployments, [...triggers, onPodEnded], async (deployment, turn) => {
    const owned = await claim(deployment, turn.client);
    if (!owned) return;
    const revisions = sortRevisions(deployment, owned);
    const oldPodsRemain = revisions.old.some((set) => !pods.controlledBy(set).every(isPodTerminal));
    const plan = planRollout(deployment, revisions, oldPodsRemain);
    if (plan.action === 'create') await createSet(context, turn, deployment, plan.set);
    else if (plan.changes.length > 0) await changeSets(context, turn, deployment, plan.changes);
    else await report(turn, deployment, revisions);
  });
}

async function createSet({ events, informers }: Context, turn: Turn, deployment: Deployment, draft: NewReplicaSet) {
  const { name } = draft.metadata;
  const { status } = deployment;
  const amend = (change: typeof status) =>
    writeStatus(turn, informers.of(Deployments), deployment, { ...status, ...change });
  try {
    await turn.client.create(ReplicaSets, draft);
    if (draft.spec.replicas > 0)
      events.normal(deployment, 'ScalingReplicaSet', `Scaled up replica set ${name} from 0 to ${draft.spec.replicas}`);
  } catch (error) {
    if (isAlreadyExists(error)) {
      const namesake = await turn.client.get(ReplicaSets, draft.metadata);
      const isOurs =
        controllerOf(namesake)?.uid === deployment.metadata.uid && sortRevisions(deployment, [namesake]).newest;
      if (!isOurs) return amend({ collisionCount: (status.collisionCount ?? 0) + 1 });
    } else {
      const [reason, message] = [
        'ReplicaSetCreateError',
        `Failed to create new replica set "${name}": ${messageOf(error)}`,
      ];
      events.warning(deployment, reason, message);
      await amend({
        conditions: setCondition(status.conditions, { type: 'Progressing', status: 'False', reason, message }),
      });
    }
    throw error;
  }
  if (hasDeadline(deployment)) await amend(statusOnCreation(status, name, Date.now()));
}

async function changeSets({ events }: Context, { client }: Turn, deployment: Deployment, changes: SetChange[]) {
  for (const { from, to } of changes) {
    await client.update(ReplicaSets, to);
    const [before, after] = [from.spec.replicas, to.spec.replicas];
    const scaled = `Scaled ${after > before ? 'up' : 'down'} replica set ${to.metadata.name} from ${before} to ${after}`;
    if (before !== after) events.normal(deployment, 'ScalingReplicaSet', scaled);
  }
}

async function report(turn: Turn, deployment: Deployment, revisions: Revisions): Promise<void> {
  const status = deploymentStatus(deployment, revisions, Date.now());
  const revision = revisions.newest?.metadata.annotations?.[DEPLOYMENT_REVISION];
  const annotations = { ...deployment.metadata.annotations, ...(revision && { [DEPLOYMENT_REVISION]: revision }) };
  // The annotation travels with the status, where it does not raise the generation.
  if (!sameContent([status, annotations], [deployment.status, deployment.metadata.annotations])) {
    await turn.client.updateStatus(Deployments, {
      ...deployment,
      metadata: { ...deployment.metadata, annotations },
      status,
    });
  }
  if (isDeleting(deployment)) return;
  wakeAt(turn, progressDeadline(deployment, status));
  if (deployment.spec.paused || isComplete(deployment, status)) {
    for (const set of expiredRevisions(deployment, revisions.old)) await turn.client.delete(ReplicaSets, set.metadata);
  }
}
