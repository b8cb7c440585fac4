// What keeps a controller from making an object's children.
import { Deployments, type KubeObject, ReplicaSets, ReplicationControllers } from '@coracle/api';
import { type Finding, kubectl } from '../diagnosis.ts';
import { type Facts, isLeaseHeld, timeOf, topOwnerOf } from '../observe/facts.ts';
import { is, labelOfObject } from '../subject.ts';
import { statusCommand } from './nodes.ts';
import { explainAdmission, gateOf } from './request.ts';

export function waitingForController(facts: Facts, message: string): Finding {
  if (isLeaseHeld('kube-controller-manager', facts) !== false)
    return { step: 'controllers', isStuck: false, reason: 'Progressing', message };
  return {
    step: 'controllers',
    isStuck: true,
    reason: 'NoControllerManager',
    cause: { summary: 'no controller manager runs', isClusterWide: true },
    message: 'No controller manager holds the Lease kube-system/kube-controller-manager, so nothing acts on it.',
    commands: [...statusCommand(facts), kubectl('kube-system', 'get', 'leases')],
  };
}

/** The object was accepted, but what its controller makes from it is not. */
export function refusedChildren(maker: KubeObject, facts: Facts, children = 'pods'): Finding[] {
  const message = lastRefusal(maker, facts)?.replace(/^Error creating( job)?: /, '');
  if (!message) return [];
  const { namespace = '' } = maker.metadata;
  const step = gateOf(message);
  const commands = [kubectl(namespace, 'describe', labelOfObject(maker))];
  const finding: Finding =
    step === 'admission'
      ? explainAdmission(message, namespace)
      : { step, isStuck: true, isFinal: step === 'validation', reason: 'FailedCreate', message, commands };
  const cause = finding.cause ?? { summary: `${labelOfObject(topOwnerOf(maker, facts))}: ${finding.reason}` };
  const event = facts.eventsOf(maker).find(({ reason }) => reason === 'FailedCreate');
  const failedAt = event ? timeOf(event) : Date.parse(maker.metadata.creationTimestamp);
  return [
    {
      ...finding,
      cause,
      failedAt,
      message: `${labelOfObject(maker)} cannot create its ${children}. ${finding.message}`,
    },
  ];
}

function lastRefusal(maker: KubeObject, facts: Facts): string | undefined {
  if (is(Deployments, maker) || is(ReplicaSets, maker) || is(ReplicationControllers, maker)) {
    const conditions: { type: string; reason?: string; message?: string }[] = maker.status.conditions ?? [];
    const failure =
      conditions.find(({ reason }) => reason === 'ReplicaSetCreateError') ??
      conditions.find(({ type }) => type === 'ReplicaFailure');
    return failure?.message;
  }
  const lastMade = Math.max(
    0,
    ...facts.childrenOf(maker).map(({ metadata }) => Date.parse(metadata.creationTimestamp)),
  );
  return facts.eventsOf(maker).find((event) => event.reason === 'FailedCreate' && timeOf(event) >= lastMade)?.message;
}

/** Without the pods, a status can say that something is amiss but not what. */
export function podsUnseen(object: KubeObject, known: string): Finding {
  return {
    step: 'controllers',
    isStuck: false,
    isUnknown: true,
    reason: 'PodsUnseen',
    message: `${known} You may not list its pods, so the step at which they are is unknown.`,
    commands: [kubectl(object.metadata.namespace, 'auth', 'can-i', '--list')],
  };
}
