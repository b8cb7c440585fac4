import { findCondition, type Node, type NodeCondition, setCondition } from '@coracle/api';
import { UNREACHABLE } from './taints.ts';

const REPORTED = ['Ready', 'MemoryPressure', 'DiskPressure', 'PIDPressure'];

/** `True`, `False`, `Unknown`, or undefined for a node that has never reported. */
export const readiness = (node: Node | undefined): string | undefined =>
  findCondition(node?.status.conditions, 'Ready')?.status;

/** The node's conditions once it has been silent for too long. */
export function unknownConditions({ status, metadata }: Node, now: number): NodeCondition[] {
  return REPORTED.reduce((conditions, type) => {
    const last = findCondition(conditions, type);
    if (last?.status === 'Unknown') return conditions;
    const why = last
      ? { reason: 'NodeStatusUnknown', message: 'Kubelet stopped posting node status.' }
      : { reason: 'NodeStatusNeverUpdated', message: 'Kubelet never posted node status.' };
    const lastHeartbeatTime = last?.lastHeartbeatTime ?? metadata.creationTimestamp;
    return setCondition(conditions, { type, status: 'Unknown', ...why, lastHeartbeatTime }, now);
  }, status.conditions ?? []);
}

export const isEvicting = ({ spec }: Node): boolean =>
  spec.taints?.some(({ key, effect }) => key === UNREACHABLE && effect === 'NoExecute') ?? false;

/**
 * Pods leave a failed node only if another node is Ready. If all go silent at once, the fault is likelier here
 * than there. Their leases still run out one by one, so the witness must have been heard well after this node was.
 */
export function mayEvictFrom(
  node: Node,
  nodes: readonly Node[],
  heardAt: (node: Node) => number,
  grace: number,
): boolean {
  const after = readiness(node) === 'Unknown' && !isEvicting(node) ? heardAt(node) + grace / 2 : -Infinity;
  return nodes.some((other) => readiness(other) === 'True' && heardAt(other) > after);
}
