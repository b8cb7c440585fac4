import {
  type CronJob,
  CronJobs,
  DaemonSets,
  type Deployment,
  Deployments,
  findCondition,
  isConditionTrue,
  isDeleting,
  isPodActive,
  isPodReady,
  type Job,
  Jobs,
  type KubeObject,
  type Pod,
  Pods,
  ReplicaSets,
  ReplicationControllers,
  StatefulSets,
} from '@coracle/api';
import { command, type Finding, kubectl } from '../diagnosis.ts';
import { type Facts, isLeaseHeld, podsOf, timeOf } from '../observe/facts.ts';
import { is, labelOfObject } from '../subject.ts';
import { examineDeletion, examinePod } from './pod.ts';
import { explainAdmission, gateOf } from './request.ts';

/** What keeps an object from being as its spec asks. For a kind that makes no pods, only its deletion can. */
export function examineWorkload(object: KubeObject, facts: Facts): Finding[] {
  if (is(Pods, object)) return examinePods([object], facts);
  if (isDeleting(object)) return [examineDeletion(object, facts)];
  if (is(CronJobs, object)) return examineCronJob(object, facts);
  if (is(Jobs, object)) return examineJob(object, facts);
  const progress = progressOf(object);
  if (!progress) return [];

  const { wanted, ready, isObserved, isComplete } = progress;
  if (is(Deployments, object) && object.spec.paused && !isComplete) return [paused(object)];
  if (!isObserved) return [waitingForController(facts, 'Waiting for its controller to see the change.')];
  const maker = is(Deployments, object) ? (currentReplicaSet(object, facts) ?? object) : object;
  const pods = podsOf(maker, facts).filter(isPodActive);
  const isShort = pods.length < (progressOf(maker)?.wanted ?? 0) && !isComplete;
  const leaving = podsOf(object, facts).filter(isDeleting);
  const findings = [...(isShort ? refusedPods(maker, facts) : []), ...examinePods(pods, facts)].map((finding) =>
    // The room may be that of a pod which is on its way out.
    leaving.length > 0 && /^(Unschedulable|Quota)$/.test(finding.reason) ? { ...finding, isStuck: false } : finding,
  );
  if (isShort && is(ReplicaSets, maker) && !findings.some(({ isStuck }) => isStuck)) {
    findings.push(waitingForController(facts, `${labelOfObject(maker)} is making its pods.`));
  }
  if (findings.length > 0 || (isComplete && (!facts.pods || pods.length >= wanted))) return findings;
  const blockers = examinePods(leaving, facts).filter(({ isStuck }) => isStuck);
  if (blockers.length > 0) return blockers;
  // Right after the last pod is Ready, only the status is behind: no step is to be taken again.
  if (
    wanted > 0 &&
    pods.filter(isPodReady).length === wanted &&
    isLeaseHeld('kube-controller-manager', facts) !== false
  ) {
    return [
      {
        step: 'readiness',
        isStuck: false,
        reason: 'Progressing',
        message: 'Its pods are Ready; the rollout is finishing.',
      },
    ];
  }
  return [waitingForController(facts, `${ready} of ${wanted} pods are up to date and available.`)];
}

const examinePods = (pods: readonly Pod[], facts: Facts) => pods.flatMap((pod) => examinePod(pod, facts) ?? []);

export interface Progress {
  wanted: number;
  ready: number;
  isObserved: boolean;
  isComplete: boolean;
}

/** For the kinds that keep a number of pods running. */
export function progressOf(object: KubeObject): Progress | undefined {
  const progress = (observed = 0, wanted = 1, present = 0, updated = 0, available = 0): Progress => {
    const isObserved = observed >= (object.metadata.generation ?? 0);
    const ready = Math.min(updated, available);
    return { wanted, ready, isObserved, isComplete: isObserved && present === wanted && ready >= wanted };
  };
  if (is(Deployments, object)) {
    const { observedGeneration, replicas, updatedReplicas, availableReplicas } = object.status;
    return progress(observedGeneration, object.spec.replicas, replicas, updatedReplicas, availableReplicas);
  }
  if (is(ReplicaSets, object) || is(ReplicationControllers, object)) {
    const { observedGeneration, replicas, availableReplicas } = object.status;
    return progress(Number(observedGeneration ?? 0), object.spec.replicas, replicas, replicas, availableReplicas);
  }
  if (is(StatefulSets, object)) {
    const { observedGeneration, replicas, updatedReplicas = 0, availableReplicas } = object.status;
    const { type, rollingUpdate } = object.spec.updateStrategy ?? {};
    const updated = type === 'OnDelete' ? replicas : updatedReplicas + (rollingUpdate?.partition ?? 0);
    return progress(observedGeneration, object.spec.replicas, replicas, updated, availableReplicas);
  }
  if (!is(DaemonSets, object)) return undefined;
  const {
    observedGeneration,
    desiredNumberScheduled,
    currentNumberScheduled,
    updatedNumberScheduled,
    numberAvailable,
  } = object.status;
  const updated = object.spec.updateStrategy?.type === 'OnDelete' ? currentNumberScheduled : updatedNumberScheduled;
  return progress(observedGeneration, desiredNumberScheduled, currentNumberScheduled, updated, numberAvailable);
}

function currentReplicaSet(deployment: Deployment, facts: Facts): KubeObject | undefined {
  const revision = ({ metadata }: KubeObject) =>
    Number(metadata.annotations?.['deployment.kubernetes.io/revision'] ?? 0);
  return facts.childrenOf(deployment).toSorted((a, b) => revision(b) - revision(a))[0];
}

function paused(deployment: Deployment): Finding {
  return {
    step: 'controllers',
    isStuck: true,
    reason: 'Paused',
    message: 'The Deployment is paused, so its template is not rolled out.',
    commands: [kubectl(deployment.metadata.namespace, 'rollout', 'resume', labelOfObject(deployment))],
  };
}

function suspended(object: KubeObject): Finding {
  const resume = kubectl(
    object.metadata.namespace,
    'patch',
    labelOfObject(object),
    '--type=merge',
    '-p',
    '{"spec":{"suspend":false}}',
  );
  return {
    step: 'controllers',
    isStuck: true,
    reason: 'Suspended',
    message: `The ${object.kind} is suspended.`,
    commands: [resume],
  };
}

export function waitingForController(facts: Facts, message: string): Finding {
  if (isLeaseHeld('kube-controller-manager', facts) !== false)
    return { step: 'controllers', isStuck: false, reason: 'Progressing', message };
  return {
    step: 'controllers',
    isStuck: true,
    reason: 'NoControllerManager',
    message: 'No controller manager holds the Lease kube-system/kube-controller-manager, so nothing acts on it.',
    commands: [command('coracle', 'status'), kubectl('kube-system', 'describe', 'lease', 'kube-controller-manager')],
  };
}

/** The object was accepted, but the pods that its controller makes are not. */
function refusedPods(maker: KubeObject, facts: Facts): Finding[] {
  const lastMade = Math.max(0, ...podsOf(maker, facts).map(({ metadata }) => Date.parse(metadata.creationTimestamp)));
  const message =
    is(ReplicaSets, maker) || is(ReplicationControllers, maker)
      ? findCondition(maker.status.conditions, 'ReplicaFailure')?.message
      : facts.eventsOf(maker).find((event) => event.reason === 'FailedCreate' && timeOf(event) >= lastMade)?.message;
  if (!message) return [];
  const { namespace = '' } = maker.metadata;
  const step = gateOf(message);
  const finding: Finding =
    step === 'admission'
      ? explainAdmission(message.replace(/^Error creating: /, ''), namespace)
      : {
          step,
          isStuck: true,
          reason: 'FailedCreate',
          message,
          commands: [kubectl(namespace, 'describe', labelOfObject(maker))],
        };
  return [{ ...finding, message: `${labelOfObject(maker)} cannot create its pods. ${finding.message}` }];
}

function examineJob(job: Job, facts: Facts): Finding[] {
  if (isConditionTrue(job.status.conditions, 'Complete')) return [];
  if (job.spec.suspend) return [suspended(job)];
  const pods = podsOf(job, facts);
  const failure = findCondition(job.status.conditions, 'Failed');
  if (failure?.status === 'True') {
    const { reason = 'Failed', message = '' } = failure;
    const commands = [kubectl(job.metadata.namespace, 'describe', labelOfObject(job))];
    const gaveUp: Finding = {
      step: 'container',
      isStuck: true,
      reason,
      message: `The Job has failed: ${message}`,
      commands,
    };
    return [
      ...examinePods(
        pods.filter((pod) => pod.status.phase === 'Failed' && !isDeleting(pod)),
        facts,
      ),
      gaveUp,
    ];
  }
  const active = pods.filter(isPodActive);
  const findings = active.length > 0 ? examinePods(active, facts) : refusedPods(job, facts);
  if (findings.length > 0) return findings;
  const retried = examinePods(
    pods.filter((pod) => pod.status.phase === 'Failed'),
    facts,
  );
  if (retried.length > 0) return retried.map((finding) => ({ ...finding, isStuck: false }));
  if (pods.length === 0) return [waitingForController(facts, 'Waiting for the Job to make its pods.')];
  return [{ step: 'container', isStuck: false, reason: 'Running', message: 'The Job has not finished yet.' }];
}

/** A CronJob is as well as its latest Job, and one that is merely running is well. */
function examineCronJob(cronJob: CronJob, facts: Facts): Finding[] {
  if (cronJob.spec.suspend) return [suspended(cronJob)];
  const [job] = facts
    .childrenOf(cronJob)
    .toSorted((a, b) => b.metadata.creationTimestamp.localeCompare(a.metadata.creationTimestamp));
  return job ? examineWorkload(job, facts).filter(({ isStuck }) => isStuck) : [];
}
