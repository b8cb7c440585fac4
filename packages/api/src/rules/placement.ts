// Whether a pod may be on a node. The scheduler, the DaemonSet controller and the node agent all ask.
import { isConditionTrue } from '../objects/conditions.ts';
import type { Node, NodeSelector, NodeSelectorTerm, PodSpec, Taint, Toleration } from '../objects/kinds.generated.ts';
import { matchesLabels, matchesRequirements } from '../selectors/label-selector.ts';

export const isNodeReady = (node: Node): boolean => isConditionTrue(node.status.conditions, 'Ready');

export function nodeInternalIp(node: Node): string | undefined {
  return node.status.addresses?.find((address) => address.type === 'InternalIP')?.address;
}

export function tolerates(toleration: Toleration, taint: Taint): boolean {
  if (toleration.effect && toleration.effect !== taint.effect) return false;
  if (toleration.key && toleration.key !== taint.key) return false;
  return toleration.operator === 'Exists' || (toleration.value ?? '') === (taint.value ?? '');
}

/** The taints with one of these effects that no toleration covers. */
export function untoleratedTaints(
  taints: readonly Taint[] | undefined,
  tolerations: readonly Toleration[] | undefined,
  effects: readonly string[] = ['NoSchedule', 'NoExecute'],
): Taint[] {
  const covered = (taint: Taint) => tolerations?.some((toleration) => tolerates(toleration, taint));
  return taints?.filter((taint) => effects.includes(taint.effect) && !covered(taint)) ?? [];
}

/** An empty term matches no node. */
export function matchesNodeTerm({ matchExpressions = [], matchFields = [] }: NodeSelectorTerm, node: Node): boolean {
  return (
    matchExpressions.length + matchFields.length > 0 &&
    matchesRequirements(matchExpressions, node.metadata.labels) &&
    matchesRequirements(matchFields, { 'metadata.name': node.metadata.name })
  );
}

export function matchesNodeSelector(selector: NodeSelector, node: Node): boolean {
  return selector.nodeSelectorTerms.some((term) => matchesNodeTerm(term, node));
}

/** Both the pod's `nodeSelector` and its required node affinity. */
export function matchesNodeAffinity(spec: PodSpec, node: Node): boolean {
  const required = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  return matchesLabels(spec.nodeSelector, node.metadata.labels) && (!required || matchesNodeSelector(required, node));
}
