import {
  ApiError,
  badRequest,
  cloneJson,
  conflict,
  type Eviction,
  isDeleting,
  isPodReady,
  isPodTerminal,
  type KubeObject,
  matchesSelector,
  type Pod,
  type PodDisruptionBudget,
  PodDisruptionBudgets,
  Pods,
  setCondition,
  timestamp,
} from '@coracle/api';
import type { ServerContext } from '../../core/request/context.ts';
import type { ApiRequest } from '../../core/request/request.ts';
import type { ActionSubresource } from '../../core/request/served-kind.ts';
import { failedPrecondition } from './binding.ts';

/** A budget lists the pods that it has let go until its controller sees them gone. */
const MAX_DISRUPTED_PODS = 2000;

/** A deletion that asks the pod's disruption budget first. It is what `kubectl drain` sends. */
export function evictionSubresource(context: ServerContext): ActionSubresource<Eviction & KubeObject> {
  return {
    type: 'action',
    kind: { resource: { apiVersion: 'policy/v1', kind: 'Eviction', plural: 'eviction', namespaced: true } },
    async create(eviction, request) {
      if (eviction.metadata.name !== request.attributes.name) {
        throw badRequest('name in URL does not match name in Eviction object');
      }
      await evict(context, eviction, request);
      return undefined;
    },
  };
}

async function evict({ objects, store }: ServerContext, { deleteOptions = {} }: Eviction, request: ApiRequest) {
  const { namespace, name } = request.attributes;
  const isDryRun = deleteOptions.dryRun?.length || request.query.has('dryRun');
  let spent = false;
  await store.catchUp();
  const pod = await objects.update(
    Pods,
    { namespace, name },
    async (pod) => {
      checkPreconditions(pod, deleteOptions.preconditions);
      const budgets = store.list(PodDisruptionBudgets, namespace).map((entry) => entry.object);
      // This function runs again if the pod changes meanwhile, and one eviction must not cost two disruptions.
      const budget = spent ? undefined : budgetToCharge(pod, budgets);
      if (budget) {
        await objects.update(
          PodDisruptionBudgets,
          budget.metadata,
          (fresh) => charge(isDryRun ? cloneJson(fresh) : fresh, name),
          request,
        );
        spent = true;
      }
      if (isDryRun) return;
      const target = {
        type: 'DisruptionTarget',
        status: 'True',
        reason: 'EvictionByEvictionAPI',
        message: 'Eviction API: evicting',
      };
      pod.status.conditions = setCondition(pod.status.conditions, target);
    },
    request,
  );
  if (isDryRun) return;
  await objects.delete(
    Pods,
    { namespace, name },
    { ...deleteOptions, preconditions: { uid: pod.metadata.uid } },
    request,
  );
}

function checkPreconditions({ metadata }: Pod, expected: { uid?: string; resourceVersion?: string } = {}): void {
  const failed = failedPrecondition(metadata, expected);
  if (failed) throw conflict({ group: '', resource: 'pods' }, metadata.name, failed);
}

/** The budget that this eviction would draw on. A pod that serves nobody costs nothing. */
export function budgetToCharge(pod: Pod, budgets: PodDisruptionBudget[]): PodDisruptionBudget | undefined {
  if (isPodTerminal(pod) || isDeleting(pod) || pod.status.phase === 'Pending') return undefined;
  const [budget, another] = budgets.filter(({ spec }) => matchesSelector(spec.selector, pod.metadata.labels));
  if (another) {
    throw new ApiError(
      500,
      '',
      'This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.',
    );
  }
  if (!budget || isPodReady(pod)) return budget;
  const { currentHealthy, desiredHealthy } = budget.status;
  const isHealthy = desiredHealthy > 0 && currentHealthy >= desiredHealthy;
  return isHealthy || budget.spec.unhealthyPodEvictionPolicy === 'AlwaysAllow' ? undefined : budget;
}

function charge({ metadata, status }: PodDisruptionBudget, podName: string): void {
  const budget = `The disruption budget ${metadata.name}`;
  const isBehind = (status.observedGeneration ?? 0) < (metadata.generation ?? 0);
  if (isBehind || Object.keys(status.disruptedPods ?? {}).length >= MAX_DISRUPTED_PODS) {
    throw refusal(`${budget} is still being processed by the server.`, 10);
  }
  if (status.disruptionsAllowed <= 0) {
    throw refusal(`${budget} needs ${status.desiredHealthy} healthy pods and has ${status.currentHealthy} currently`);
  }
  status.disruptionsAllowed--;
  status.disruptedPods = { ...status.disruptedPods, [podName]: timestamp() };
}

function refusal(message: string, retryAfterSeconds?: number): ApiError {
  const details = { causes: [{ reason: 'DisruptionBudget', message }], retryAfterSeconds };
  return new ApiError(
    429,
    'TooManyRequests',
    "Cannot evict pod as it would violate the pod's disruption budget.",
    details,
  );
}
