// Kinds that run no pods themselves: claims, nodes, and whatever reports conditions or owns workloads.
import { isDeleting, isNodeReady, isPlainObject, type KubeObject, Nodes, PersistentVolumeClaims } from '@coracle/api';
import { type Finding, kubectl } from '../diagnosis.ts';
import type { Facts } from '../observe/facts.ts';
import { is, labelOfObject } from '../subject.ts';
import { examineDeletion } from './deletion.ts';
import { nodeRemedies } from './pod.ts';
import { aboutClaim } from './scheduling.ts';
import { examineWorkload } from './workload.ts';

export function examineOtherKind(object: KubeObject, facts: Facts): Finding[] {
  if (isDeleting(object)) return [examineDeletion(object, facts)];
  if (is(Nodes, object) && !isNodeReady(object)) {
    const commands = nodeRemedies(object.metadata.name);
    return [{ step: 'container', isStuck: true, reason: 'NodeNotReady', message: 'The node is not Ready.', commands }];
  }
  if (is(PersistentVolumeClaims, object) && object.status.phase !== 'Bound') {
    const [message, more] = aboutClaim(object, facts);
    const isStuck = facts.eventsOf(object)[0]?.type === 'Warning';
    return [{ step: 'scheduling', isStuck, reason: 'UnboundClaim', message, ...more }];
  }
  const ofChildren = facts.childrenOf(object).flatMap((child) => examineWorkload(child, facts));
  return ofChildren.length > 0 ? ofChildren : unmetConditions(object);
}

/** By convention, a controller sums up in one of these. */
const summaries = new Set<unknown>(['Ready', 'Available', 'Established']);

function unmetConditions(object: KubeObject): Finding[] {
  const { conditions } = 'status' in object && isPlainObject(object.status) ? object.status : { conditions: [] };
  return (Array.isArray(conditions) ? conditions : [])
    .filter((condition) => isPlainObject(condition) && summaries.has(condition.type) && condition.status !== 'True')
    .map(({ type, status, reason, message }) => ({
      step: 'controllers',
      isStuck: status === 'False',
      reason: `Not${type}`,
      message: [`Its controller reports that ${type} is ${status}`, reason, message].filter(Boolean).join(': '),
      commands: [kubectl(object.metadata.namespace, 'describe', labelOfObject(object))],
    }));
}
