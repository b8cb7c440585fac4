import {
  controllerReference,
  type Draft,
  findCondition,
  generateName,
  isPodReady,
  isPodTerminal,
  type KubeObject,
  oldestFirst,
  type Pod,
  type PodTemplateSpec,
} from '@coracle/api';
import { deadline, nextMoment } from '../../framework/time.ts';

const DELETION_COST = 'controller.kubernetes.io/pod-deletion-cost';
const FAILED_POD_SECONDS = 5;
const PHASE_ORDER = ['Pending', 'Unknown', 'Running'];

/** The name is chosen here and not by the server, so that a retried request cannot make a second pod. */
export function podFromTemplate(
  owner: KubeObject,
  { metadata, spec }: PodTemplateSpec,
  prefix = `${owner.metadata.name}-`,
) {
  const { labels, annotations, finalizers } = metadata;
  const { namespace } = owner.metadata;
  const ownerReferences = [controllerReference(owner)];
  const name = generateName(prefix);
  return {
    metadata: { name, generateName: prefix, namespace, labels, annotations, finalizers, ownerReferences },
    spec,
  } satisfies Draft<Pod>;
}

const readySince = (pod: Pod) => findCondition(pod.status.conditions, 'Ready')?.lastTransitionTime;

/** When the pod will have been ready for `minReadySeconds`. */
export function availableAt(pod: Pod, minReadySeconds = 0): number {
  if (!isPodReady(pod)) return Infinity;
  return minReadySeconds === 0 ? 0 : deadline(readySince(pod), minReadySeconds);
}

/** When time alone will next make one of these pods available. */
export function nextAvailability(pods: readonly Pod[], minReadySeconds: number | undefined, now: number): number {
  return minReadySeconds
    ? nextMoment(
        pods.map((pod) => availableAt(pod, minReadySeconds)),
        now,
      )
    : Infinity;
}

/** A node that has rejected a pod would reject the next one too. Leaving it for a moment keeps that loop slow. */
export function removableAt(pod: Pod): number {
  return isPodTerminal(pod) ? deadline(pod.metadata.creationTimestamp, FAILED_POD_SECONDS) : 0;
}

export function countWhere<T>(items: readonly T[], test: (item: T) => unknown): number {
  return items.reduce((count, item) => (test(item) ? count + 1 : count), 0);
}

/** The order in which to delete pods: those that serve nobody, the cheap, those that crowd a node, the newest. */
export function leastUsefulFirst(pods: readonly Pod[]): Pod[] {
  const perNode = new Map<string | undefined, number>();
  const ranked = pods.toSorted(oldestFirst).map((pod) => {
    const crowding = (perNode.get(pod.spec.nodeName) ?? 0) + 1;
    perNode.set(pod.spec.nodeName, crowding);
    const rank = [
      Number(Boolean(pod.spec.nodeName)),
      PHASE_ORDER.indexOf(pod.status.phase ?? 'Pending'),
      Number(isPodReady(pod)),
      Number(pod.metadata.annotations?.[DELETION_COST]) || 0,
      -crowding,
      -(Date.parse(readySince(pod) ?? '') || 0),
      -Math.max(0, ...(pod.status.containerStatuses ?? []).map((status) => status.restartCount)),
    ];
    return { pod, rank };
  });
  return ranked
    .reverse()
    .sort((a, b) => compareRanks(a.rank, b.rank))
    .map(({ pod }) => pod);
}

function compareRanks(a: readonly number[], b: readonly number[]): number {
  const place = a.findIndex((value, index) => value !== b[index]);
  return (a[place] ?? 0) - (b[place] ?? 0);
}
