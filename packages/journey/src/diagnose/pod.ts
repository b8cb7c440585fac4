import { isConditionTrue, isDeleting, isPodReady, type Pod } from '@coracle/api';
import { type Finding, kubectl } from '../diagnosis.ts';
import { type Facts, topOwnerOf } from '../observe/facts.ts';
import { labelOfObject } from '../subject.ts';
import { examineContainers } from './container.ts';
import { examineDeletion } from './deletion.ts';
import { examineNode } from './nodes.ts';
import { examineScheduling } from './scheduling.ts';

/** What keeps each pod from being Ready, if anything. */
export function examinePods(pods: readonly Pod[], facts: Facts): Finding[] {
  return pods.flatMap((pod) => {
    const finding = obstacle(pod, facts);
    if (!finding) return [];
    const cause = finding.cause ?? { summary: `${labelOfObject(topOwnerOf(pod, facts))}: ${finding.reason}` };
    return { ...finding, cause, pods: [pod.metadata.name] };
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
  if (phase === 'Failed') return { ...((!reason && examineContainers(pod, facts)) || failed), isFinal: true };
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

function deadNode({ spec: { nodeName } }: Pod, facts: Facts): Finding | undefined {
  if (!nodeName || !facts.nodes) return undefined;
  const node = facts.nodes.get(nodeName);
  if (node) return examineNode(node, facts, `Its node ${nodeName}`);
  return {
    step: 'container',
    isStuck: true,
    reason: 'NoSuchNode',
    message: `Its node ${nodeName} does not exist.`,
    cause: { summary: `node/${nodeName} is missing`, isClusterWide: true },
    commands: [kubectl('', 'get', 'nodes')],
  };
}
