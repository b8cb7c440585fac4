import { isConditionTrue, isDeleting, isNodeReady, isPodReady, type KubeObject, type Pod } from '@coracle/api';
import { command, type Finding, kubectl } from '../diagnosis.ts';
import type { Facts } from '../observe/facts.ts';
import { labelOfObject } from '../subject.ts';
import { examineContainers } from './container.ts';
import { examineScheduling } from './scheduling.ts';

/** What keeps a pod from being Ready, if anything. */
export function examinePod(pod: Pod, facts: Facts): Finding | undefined {
  const finding = obstacle(pod, facts);
  return finding && { ...finding, pods: [pod.metadata.name] };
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

function deadNode({ spec: { nodeName } }: Pod, { nodes }: Facts): Finding | undefined {
  const node = nodeName ? nodes?.get(nodeName) : undefined;
  if (!nodeName || !nodes || (node && isNodeReady(node))) return undefined;
  return {
    step: 'container',
    isStuck: true,
    reason: node ? 'NodeNotReady' : 'NoSuchNode',
    message: `Its node ${nodeName} ${node ? 'is not Ready' : 'does not exist'}.`,
    commands: node
      ? [kubectl('', 'describe', 'node', nodeName), command('coracle', 'node', 'start', nodeName)]
      : [kubectl('', 'get', 'nodes')],
  };
}

/** Whoever put a finalizer there has had time to act by then. */
const patienceMs = 3000;

/** For an object of any kind that is being deleted. */
export function examineDeletion(object: KubeObject, { now }: Facts): Finding {
  const { namespace, finalizers = [], deletionTimestamp = '' } = object.metadata;
  const [first] = finalizers;
  if (!first) return { step: 'controllers', isStuck: false, reason: 'Terminating', message: 'It is being deleted.' };
  const path = '/metadata/finalizers/0';
  const removal = JSON.stringify([
    { op: 'test', path, value: first },
    { op: 'remove', path },
  ]);
  return {
    step: 'controllers',
    isStuck: now - Date.parse(deletionTimestamp) > patienceMs,
    reason: 'Finalizer',
    message: `Its deletion is held up by the finalizer ${finalizers.join(', ')}. Removing one by hand skips the clean-up that it stands for.`,
    commands: [kubectl(namespace, 'patch', labelOfObject(object), '--type=json', '-p', removal)],
  };
}
