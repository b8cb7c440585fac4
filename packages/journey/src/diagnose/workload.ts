import {
  CronJobs,
  compareInt64,
  type Deployment,
  Deployments,
  deploymentRevision,
  findCondition,
  isDeleting,
  isPodActive,
  isPodReady,
  Jobs,
  type KubeObject,
  type Pod,
  Pods,
  ReplicaSets,
  type StatefulSet,
  StatefulSets,
} from '@coracle/api';
import { type Finding, kubectl } from '../diagnosis.ts';
import { type Facts, isLeaseHeld, podsOf } from '../observe/facts.ts';
import { is, labelOfObject } from '../subject.ts';
import { examineCronJob, examineJob } from './batch.ts';
import { podsUnseen, refusedChildren, waitingForController } from './controller.ts';
import { examineDeletion } from './deletion.ts';
import { examinePods } from './pod.ts';
import { progressOf, type RolloutProgress } from './progress.ts';
import { withRollout } from './rollout.ts';

/** What keeps a pod, or an object that makes pods, from being as its spec asks. */
export function examineWorkload(object: KubeObject, facts: Facts): Finding[] {
  if (is(Pods, object)) return examinePods([object], facts);
  if (isDeleting(object)) return [examineDeletion(object, facts)];
  if (is(CronJobs, object)) return examineCronJob(object, facts);
  if (is(Jobs, object)) return examineJob(object, facts);
  const progress = progressOf(object);
  if (!progress) return [];
  if (is(Deployments, object)) return withRollout(object, examineDeployment(object, progress, facts), facts);
  const findings = withRollout(object, examineRollout(object, object, progress, facts), facts);
  return is(StatefulSets, object) ? findings.map((finding) => withStalePod(finding, object, facts)) : findings;
}

function examineDeployment(deployment: Deployment, progress: RolloutProgress, facts: Facts): Finding[] {
  const { spec, status } = deployment;
  // A pause holds nothing up once every pod has the template.
  const isUpdated = (status.updatedReplicas ?? 0) >= Math.max(progress.wanted, status.replicas ?? 0);
  if (spec.paused && !isUpdated) return [paused(deployment)];
  const { reason } = findCondition(status.conditions, 'Progressing') ?? {};
  if (reason === 'ReplicaSetCreateError' && !progress.isComplete)
    return refusedChildren(deployment, facts, 'ReplicaSet');
  const findings = examineRollout(deployment, currentReplicaSet(deployment, facts) ?? deployment, progress, facts);
  const isOverdue = progress.isObserved && reason === 'ProgressDeadlineExceeded';
  if (!isOverdue || findings.some(({ isStuck }) => isStuck)) return findings;
  const overdue = `The rollout has made no progress for over ${spec.progressDeadlineSeconds} s.`;
  return findings.map((finding) => ({
    ...finding,
    isStuck: true,
    isFinal: false,
    message: `${finding.message} ${overdue}`,
  }));
}

/** `maker` is the one that makes the pods of the present template: the object itself, or its ReplicaSet. */
function examineRollout(object: KubeObject, maker: KubeObject, progress: RolloutProgress, facts: Facts): Finding[] {
  const { wanted, ready, isObserved, isComplete } = progress;
  if (!isObserved) return [waitingForController(facts, 'Waiting for its controller to see the change.')];
  const pods = podsOf(maker, facts).filter(isPodActive);
  const isShort = pods.length < (progressOf(maker)?.wanted ?? 0) && !isComplete;
  const leaving = podsOf(object, facts).filter(isDeleting);
  const findings = [...(isShort ? refusedChildren(maker, facts) : []), ...examinePods(pods, facts)].map((finding) =>
    // The room may be that of a pod which is on its way out.
    leaving.length > 0 && /^(Unschedulable|Quota)$/.test(finding.reason) ? { ...finding, isStuck: false } : finding,
  );
  const count = `${ready} of ${wanted} pods are up to date and available.`;
  if (!facts.pods) return findings.length > 0 || isComplete ? findings : [podsUnseen(object, count)];
  if (findings.some(({ isStuck }) => isStuck) || (isComplete && pods.length >= wanted)) return findings;
  const blockers = examinePods(leaving, facts).filter(({ isStuck }) => isStuck);
  if (blockers.length > 0) return blockers;
  if (isShort && is(ReplicaSets, maker)) {
    findings.push(waitingForController(facts, `${labelOfObject(maker)} is making its pods.`));
  }
  if (findings.length > 0) return findings;
  return [isFinishing(pods, wanted, facts) ? FINISHING : waitingForController(facts, count)];
}

/** Right after the last pod is Ready, only the status is behind: no step is to be taken again. */
const isFinishing = (pods: readonly Pod[], wanted: number, facts: Facts) =>
  wanted > 0 && pods.filter(isPodReady).length === wanted && isLeaseHeld('kube-controller-manager', facts) !== false;

const FINISHING: Finding = {
  step: 'readiness',
  isStuck: false,
  reason: 'Progressing',
  message: 'Its pods are Ready; the rollout is finishing.',
};

function currentReplicaSet(deployment: Deployment, facts: Facts): KubeObject | undefined {
  const sets = facts.childrenOf(deployment).filter((child) => is(ReplicaSets, child));
  return sets.sort((a, b) => compareInt64(deploymentRevision(b), deploymentRevision(a)))[0];
}

function paused(deployment: Deployment): Finding {
  return {
    step: 'controllers',
    isStuck: true,
    isFinal: true,
    reason: 'Paused',
    message: 'The Deployment is paused, so its template is not rolled out.',
    commands: [kubectl(deployment.metadata.namespace, 'rollout', 'resume', labelOfObject(deployment))],
  };
}

/** An ordered StatefulSet waits for a broken pod to be Ready before it replaces it, so mending the template is not enough. */
function withStalePod(finding: Finding, set: StatefulSet, facts: Facts): Finding {
  const pod = facts.pods?.find(({ metadata }) => metadata.name === finding.pods?.[0]);
  const isStale = pod && pod.metadata.labels?.['controller-revision-hash'] !== set.status.updateRevision;
  const ordinal = Number(pod?.metadata.name.split('-').at(-1)) - (set.spec.ordinals?.start ?? 0);
  const isHeldBack = ordinal < (set.spec.updateStrategy?.rollingUpdate?.partition ?? 0);
  if (!finding.isStuck || !isStale || isHeldBack || isDeleting(pod) || finding.cause?.isClusterWide) return finding;
  return {
    ...finding,
    message: `${finding.message} The pod has an earlier template, which it keeps until it is deleted.`,
    commands: [kubectl(pod.metadata.namespace, 'delete', labelOfObject(pod)), ...(finding.commands ?? [])],
  };
}
