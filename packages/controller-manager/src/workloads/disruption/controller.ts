import {
  ApiError,
  controllerOf,
  Deployments,
  isConflict,
  matchesSelector,
  messageOf,
  type OwnerReference,
  type Pod,
  PodDisruptionBudgets,
  Pods,
  ReplicaSets,
  type Scale,
  splitApiVersion,
} from '@coracle/api';
import { type Client, onChange } from '@coracle/client';
import { catalogOf } from '../../framework/catalog.ts';
import type { Context, Reconciler } from '../../framework/context.ts';
import { afterSync, keysOf, reconcileEach, wakeAt, writeStatus } from '../../framework/reconciling.ts';
import { nextMoment } from '../../framework/time.ts';
import { budgetStatus, evictionExpiry, failedBudgetStatus, needsOwners } from './budget.ts';

/** Keeps each budget's count of the pods that may be evicted. The API server spends it. */
export function disruptionController(context: Context): Reconciler {
  const { informers, events } = context;
  const [budgets, pods, sets] = [informers.of(PodDisruptionBudgets), informers.of(Pods), informers.of(ReplicaSets)];
  const catalog = context.shared(catalogOf);
  const budgetsOf = (pod: Pod | undefined) =>
    pod && budgets.size > 0
      ? budgets
          .inNamespace(pod.metadata.namespace)
          .filter(({ spec }) => matchesSelector(spec.selector, pod.metadata.labels))
      : [];
  const onPod = onChange(pods, ({ object, previous }) => keysOf([...budgetsOf(object), ...budgetsOf(previous)]));

  /** During a rollout a pod's ReplicaSet has only a part of the size that its Deployment asks for. */
  function workloadOf(pod: Pod): OwnerReference | undefined {
    const owner = controllerOf(pod);
    const set =
      owner?.kind === ReplicaSets.kind ? sets.get({ namespace: pod.metadata.namespace, name: owner.name }) : undefined;
    const above = set && controllerOf(set);
    return above?.kind === Deployments.kind ? above : owner;
  }

  async function expectedPods(client: Client, namespace: string, selected: readonly Pod[]): Promise<number> {
    const workloads = new Map(selected.flatMap((pod) => workloadOf(pod) ?? []).map((owner) => [owner.uid, owner]));
    let expected = 0;
    for (const { name, ...reference } of workloads.values()) {
      const resource = catalog.byReference(reference)?.resource;
      if (!resource) throw new Error(`the kind ${reference.kind} of the pods' owner ${name} is not served`);
      const scale = await client.subresource<Scale>('GET', resource, { namespace, name }, 'scale').catch((cause) => {
        const type = [resource.plural, splitApiVersion(resource.apiVersion).group].filter(Boolean).join('.');
        const hasNoScale = cause instanceof ApiError && cause.code === 404 && !cause.details?.name;
        throw hasNoScale ? new Error(`${type} does not implement the scale subresource`, { cause }) : cause;
      });
      expected += scale.spec.replicas ?? 0;
    }
    return expected;
  }

  return reconcileEach(budgets, [onPod, afterSync(sets), afterSync(catalog)], async (budget, turn) => {
    const { namespace } = budget.metadata;
    const selected = pods
      .inNamespace(namespace)
      .filter((pod) => matchesSelector(budget.spec.selector, pod.metadata.labels));
    const now = Date.now();
    if (selected.length === 0) events.normal(budget, 'NoPods', 'No matching pods found');
    if (needsOwners(budget) && !selected.every(controllerOf)) {
      events.warning(
        budget,
        'UnmanagedPods',
        'Some selected pods have no controller, so only a whole number in minAvailable can count them',
      );
    }
    try {
      const counted = budget.spec.minAvailable === undefined ? 0 : selected.length;
      const expected = needsOwners(budget) ? await expectedPods(turn.client, namespace, selected) : counted;
      const { status } = await writeStatus(turn, budgets, budget, budgetStatus(budget, selected, expected, now));
      wakeAt(turn, nextMoment(Object.values(status.disruptedPods ?? {}).map(evictionExpiry), now));
    } catch (error) {
      if (isConflict(error)) throw error;
      events.warning(
        budget,
        'CalculateExpectedPodCountFailed',
        `Failed to calculate the number of expected pods: ${messageOf(error)}`,
      );
      await writeStatus(turn, budgets, budget, failedBudgetStatus(budget, messageOf(error), now));
      throw error;
    }
  });
}
