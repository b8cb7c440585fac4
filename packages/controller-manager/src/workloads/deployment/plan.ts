// A Deployment replaces pods of one template with pods of another, without a gap in service. It never touches a pod
// itself. It keeps one ReplicaSet for each template that it has had, and a rollout is a series of small steps that grow
// the newest ReplicaSet and shrink the old ones. Since each step is worked out from the ReplicaSets as they are, a
// rollout survives a restart, and a rollback is only a rollout to an earlier template.
//
// Upstream: pkg/controller/deployment. To see it at work, read test/transcripts/deployment.
import { controllerReference, type Deployment, equalJson, isDeleting, type ReplicaSet } from '@coracle/api';
import { templateHash, withLabels } from '../pods/template.ts';
import { DESIRED_REPLICAS, MAX_REPLICAS, newestAnnotations, type Revisions, TEMPLATE_HASH } from './revisions.ts';
import { grownSize, proportionalSizes, rollingSizes, rolloutBounds, type Sizes } from './sizes.ts';

export interface SetChange {
  readonly from: ReplicaSet;
  readonly to: ReplicaSet;
}

export type NewReplicaSet = ReturnType<typeof newReplicaSet>;

export type RolloutPlan = { action: 'create'; set: NewReplicaSet } | { action: 'update'; changes: SetChange[] };

const MAX_NAME_PREFIX = 242;

/** The next step of a rollout. `oldPodsRemain` counts terminating pods too, which Recreate waits for. */
export function planRollout(deployment: Deployment, revisions: Revisions, oldPodsRemain: boolean): RolloutPlan {
  const { newest, old } = revisions;
  const resize = (sizes: Sizes): RolloutPlan => ({
    action: 'update',
    changes: changesFor(deployment, revisions, sizes),
  });

  if (isDeleting(deployment)) return { action: 'update', changes: [] };
  if (deployment.spec.paused || wasRescaled(deployment, revisions)) {
    return resize(proportionalSizes(deployment, newest, old));
  }
  if (deployment.spec.strategy.type === 'Recreate') {
    const running = old.filter(
      (set) => set.spec.replicas > 0 || set.status.observedGeneration !== set.metadata.generation,
    );
    if (running.length > 0 || oldPodsRemain) return resize(new Map(running.map((set) => [set, 0])));
    if (newest) return resize(new Map([[newest, deployment.spec.replicas]]));
    return { action: 'create', set: newReplicaSet(deployment, revisions, deployment.spec.replicas) };
  }
  if (newest) return resize(rollingSizes(deployment, newest, old));
  return { action: 'create', set: newReplicaSet(deployment, revisions, grownSize(deployment, 0, old)) };
}

function wasRescaled({ spec }: Deployment, { newest, old }: Revisions): boolean {
  return [newest, ...old].some((set) => {
    const desired = set?.metadata.annotations?.[DESIRED_REPLICAS];
    return set && set.spec.replicas > 0 && desired !== undefined && Number(desired) !== spec.replicas;
  });
}

/** Records what the Deployment wanted when a set was sized, which proportional scaling starts from. */
function sizeAnnotations(deployment: Deployment): Record<string, string> {
  const { replicas } = deployment.spec;
  return { [DESIRED_REPLICAS]: `${replicas}`, [MAX_REPLICAS]: `${replicas + rolloutBounds(deployment).surge}` };
}

function changesFor(deployment: Deployment, revisions: Revisions, sizes: Sizes): SetChange[] {
  const { newest, old } = revisions;
  return (newest ? [newest, ...old] : old).flatMap((from) => {
    const { minReadySeconds } = (from === newest ? deployment : from).spec;
    const replicas = sizes.get(from) ?? from.spec.replicas;
    const kept = from === newest ? newestAnnotations(deployment, revisions) : from.metadata.annotations;
    const annotations = sizes.has(from) ? { ...kept, ...sizeAnnotations(deployment) } : kept;
    const to = {
      ...from,
      metadata: { ...from.metadata, annotations },
      spec: { ...from.spec, replicas, minReadySeconds },
    };
    return equalJson(from, to) ? [] : [{ from, to }];
  });
}

function newReplicaSet(deployment: Deployment, revisions: Revisions, replicas: number) {
  const { metadata, spec, status } = deployment;
  const hash = templateHash(spec.template, status.collisionCount);
  const template = withLabels(spec.template, { [TEMPLATE_HASH]: hash });
  const selector = { ...spec.selector, matchLabels: { ...spec.selector.matchLabels, [TEMPLATE_HASH]: hash } };
  return {
    metadata: {
      name: `${metadata.name.slice(0, MAX_NAME_PREFIX)}-${hash}`,
      namespace: metadata.namespace,
      labels: template.metadata.labels,
      annotations: { ...newestAnnotations(deployment, revisions), ...sizeAnnotations(deployment) },
      ownerReferences: [controllerReference(deployment)],
    },
    spec: { replicas, minReadySeconds: spec.minReadySeconds, selector, template },
  };
}
