import { isConditionTrue, isDeleting, isNodeReady, isPodReady, type Pod } from '@coracle/api';
import { command, type Finding, kubectl } from '../diagnosis.ts';
import type { Facts } from '../observe/facts.ts';
import { examineContainers } from './container.ts';
import { examineDeletion } from './deletion.ts';
import { examineScheduling } from './scheduling.ts';

/** What keeps each pod from being Ready, if anything. */
export function examinePods(pods: readonly Pod[], facts: Facts): Finding[] {
  return pods.flatMap((pod) => {
    const finding = obstacle(pod, facts);
    return finding ? { ...finding, pods: [pod.metadata.name] } : [];
  });
}

function obstacle(pod: Pod, facts: Facts): Finding | undefined {
  const { phase, reason, message } = pod.status;
  const describe = [kubectl(pod.metadata.namespace, 'describe', 'pod', pod.metadata.name)];
  const failed: Finding = {
    step: 'container',
    isStuck: true,
    reason: reason ?? 'Failed',
    message: message ?? 'The pod has failed.',
    commands: describe,
  };
  if (isDeleting(pod)) return deadNode(pod, facts) ?? examineDeletion(pod, facts);
  if (phase === 'Succeeded') return undefined;
  if (phase === 'Failed') return reason ? failed : (examineContainers(pod, facts) ?? failed);
  if (!pod.spec.nodeName) return examineScheduling(pod, facts);

  const found = deadNode(pod, facts) ?? examineContainers(pod, facts);
  if (found || isPodReady(pod)) return found;
  if (!pod.status.containerStatuses) {
    return {
      step: 'image',
      isStuck: false,
      reason: 'Pending',
      message: 'Waiting for the node to take it up.',
      commands: describe,
    };
  }
  const gate = pod.spec.readinessGates?.find(
    ({ conditionType }) => !isConditionTrue(pod.status.conditions, conditionType),
  );
  const waitsFor = gate ? `Waiting for its readiness gate ${gate.conditionType}.` : 'It is not Ready yet.';
  return {
    step: 'readiness',
    isStuck: false,
    reason: gate ? 'ReadinessGate' : 'NotReady',
    message: waitsFor,
    commands: describe,
  };
}

export const nodeRemedies = (name: string): string[] => [
  kubectl('', 'describe', 'node', name),
  command('coracle', 'node', 'start', name),
];

function deadNode({ spec: { nodeName } }: Pod, { nodes }: Facts): Finding | undefined {
  const node = nodeName ? nodes?.get(nodeName) : undefined;
  if (!nodeName || !nodes || (node && isNodeReady(node))) return undefined;
  return {
    step: 'container',
    isStuck: true,
    reason: node ? 'NodeNotReady' : 'NoSuchNode',
    message: `Its node ${nodeName} ${node ? 'is not Ready' : 'does not exist'}.`,
    commands: node ? nodeRemedies(nodeName) : [kubectl('', 'get', 'nodes')],
  };
}
