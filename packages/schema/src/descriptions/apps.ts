import type { Descriptions } from './format.ts';
import { conditionOf, conditions, observedGeneration, specAndStatus } from './recurring.ts';

const selector = "The labels by which it knows its pods. It must match the template's labels, and cannot be changed.";
const minReadySeconds = 'How long a new pod must stay ready before it counts as available. Default 0.';
const revisionHistoryLimit = 'How many earlier revisions to keep for `kubectl rollout undo`. Default 10.';
const collisionCount = "Raised when a new revision's hashed name is already taken, so that the next hash differs.";
const readyReplicas = 'How many of its pods are ready.';
const availableReplicas = 'How many of its pods have been ready for `minReadySeconds`.';
const terminatingReplicas = 'Alpha. How many of its pods are being deleted and have not ended yet.';

/** A ReplicationController has these too. */
const replicaSetSpec = {
  _: 'Which pod to run, and how many copies of it.',
  replicas: 'How many pods to keep running. Default 1.',
  selector,
  template: 'What each new pod is made from. A change leaves the pods that exist as they are.',
  minReadySeconds,
};

const replicaSetStatus = {
  _: 'How many pods there are, and how many of them work.',
  replicas: 'How many pods it has, leaving out those that have ended or are being deleted.',
  fullyLabeledReplicas: "How many of them carry all of the template's labels.",
  observedGeneration,
  readyReplicas,
  availableReplicas,
  conditions,
};

const replicaFailure = 'ReplicaFailure, which is True while pods cannot be created or deleted.';

export const apps: Descriptions = {
  Deployment: {
    _: 'Keeps interchangeable pods running, and replaces them gradually when their template changes. Each version is a ReplicaSet.',
    ...specAndStatus,
  },
  DeploymentSpec: {
    _: 'Which pod to run, how many copies of it, and how to roll out a change.',
    replicas: 'The count of desired pods, which it keeps running. Default 1; leave it out if an autoscaler sets it.',
    selector,
    template: 'What each pod is made from. Any change here starts a rollout.',
    strategy: 'How a rollout gets from the old pods to the new ones.',
    minReadySeconds,
    revisionHistoryLimit,
    paused: 'While true, no rollout starts or goes on. Scaling still works.',
    progressDeadlineSeconds:
      'How long a rollout may stall before the Progressing condition turns False. Nothing is rolled back. Default 600.',
  },
  DeploymentStrategy: {
    _: 'Either a few pods at a time, or all at once.',
    type: 'RollingUpdate (the default) swaps pods a few at a time. Recreate stops all the old ones first.',
    rollingUpdate: 'The pace of the swap. Only for the type RollingUpdate.',
  },
  RollingUpdateDeployment: {
    _: 'How far the count of pods may stray from `replicas` in a rollout. The two limits cannot both be 0.',
    maxUnavailable: 'How many pods may be missing: a number, or a percentage that is rounded down. Default 25%.',
    maxSurge: 'How many extra pods there may be: a number, or a percentage that is rounded up. Default 25%.',
  },
  DeploymentStatus: {
    _: 'How many pods there are, and how far the rollout has got.',
    observedGeneration,
    replicas: 'How many pods it has, old and new together.',
    updatedReplicas: 'How many of its pods were made from the current template.',
    readyReplicas,
    availableReplicas,
    unavailableReplicas: 'How many more pods must become available for all of them to be.',
    terminatingReplicas,
    conditions,
    collisionCount,
  },
  DeploymentCondition: {
    ...conditionOf('a Deployment', 'Available, Progressing or ReplicaFailure.'),
    lastUpdateTime: 'When it was last written. For Progressing, the deadline counts from here.',
  },

  ReplicaSet: {
    _: 'Keeps a number of identical pods running. A Deployment usually makes and scales these for you.',
    ...specAndStatus,
  },
  ReplicaSetSpec: replicaSetSpec,
  ReplicaSetStatus: { ...replicaSetStatus, terminatingReplicas },
  ReplicaSetCondition: conditionOf('a ReplicaSet', replicaFailure),

  StatefulSet: {
    _: 'Runs numbered pods, such as db-0 and db-1, each of which keeps its name and its volumes when it is replaced.',
    ...specAndStatus,
  },
  StatefulSetSpec: {
    _: 'Which pod to run, how many copies of it, and what storage each gets.',
    replicas: 'How many pods to keep running. Scaling down removes the highest numbers. Default 1.',
    selector,
    template: 'What each pod is made from. A change is rolled out as `updateStrategy` says.',
    volumeClaimTemplates:
      "Each pod gets a claim of its own from each of these. A container mounts it by the template's name.",
    serviceName: 'A headless Service, made by you, through which each pod gets the DNS name POD.SERVICE.',
    podManagementPolicy:
      'OrderedReady (the default) scales by one pod at a time, waiting for each to be ready. Parallel does not wait.',
    updateStrategy: 'How pods are replaced after the template has changed.',
    revisionHistoryLimit,
    minReadySeconds,
    persistentVolumeClaimRetentionPolicy: "Whether a pod's claims outlive it. By default they do.",
    ordinals: 'Lets the numbering begin somewhere other than 0.',
  },
  StatefulSetUpdateStrategy: {
    _: 'Either by itself or by hand.',
    type: 'RollingUpdate (the default) replaces pods from the highest number down. OnDelete waits until you delete each.',
    rollingUpdate: 'Which pods to update, and how fast. Only for the type RollingUpdate.',
  },
  RollingUpdateStatefulSetStrategy: {
    _: "Limits on a StatefulSet's rollout.",
    partition: 'How many pods, from the lowest number up, stay on the old revision. Use it for a canary. Default 0.',
    maxUnavailable: 'Alpha. How many pods may be down at once, as a number or a percentage. Default 1.',
  },
  StatefulSetPersistentVolumeClaimRetentionPolicy: {
    _: 'When to delete the claims that were made from `volumeClaimTemplates`.',
    whenDeleted: 'Retain (the default) or Delete: what happens to the claims once the StatefulSet is deleted.',
    whenScaled: 'Retain (the default) or Delete: what happens to the claims of a pod that is scaled away.',
  },
  StatefulSetOrdinals: {
    _: "How a StatefulSet's pods are numbered.",
    start: 'The number in the name of the first pod. Default 0.',
  },
  StatefulSetStatus: {
    _: 'How many pods there are, and which revision they run.',
    observedGeneration,
    replicas: 'How many pods it has, of any revision.',
    readyReplicas,
    availableReplicas,
    currentReplicas: 'How many pods run `currentRevision`.',
    updatedReplicas: 'How many pods run `updateRevision`.',
    currentRevision: 'The ControllerRevision that a rollout moves away from. Afterwards it equals `updateRevision`.',
    updateRevision: 'The ControllerRevision that holds the latest template.',
    collisionCount,
    conditions,
  },
  StatefulSetCondition: conditionOf('a StatefulSet', 'What the finding is about. The built-in controller sets none.'),

  DaemonSet: {
    _: 'Runs one pod on every suitable node, including nodes that join later. Use it for agents such as log collectors.',
    ...specAndStatus,
  },
  DaemonSetSpec: {
    _: 'Which pod to run on each node, and how to roll out a change.',
    selector,
    template: 'What each pod is made from. Its node selector, affinity and tolerations decide which nodes get one.',
    updateStrategy: 'How pods are replaced after the template has changed.',
    minReadySeconds,
    revisionHistoryLimit,
  },
  DaemonSetUpdateStrategy: {
    _: 'Either by itself or by hand.',
    type: 'RollingUpdate (the default) goes through the nodes a few at a time. OnDelete waits until you delete each pod.',
    rollingUpdate: 'The pace of the rollout. Only for the type RollingUpdate.',
  },
  RollingUpdateDaemonSet: {
    _: 'How many nodes are updated at a time. Exactly one of the two limits must be 0.',
    maxUnavailable: 'How many nodes may be without a working pod: a number, or a percentage rounded up. Default 1.',
    maxSurge: 'How many nodes may run the new pod beside the old: a number, or a percentage rounded up. Default 0.',
  },
  DaemonSetStatus: {
    _: 'How many nodes have their pod, and in what state.',
    desiredNumberScheduled: 'How many nodes ought to have a pod.',
    currentNumberScheduled: 'How many of the nodes that ought to have a pod do have one.',
    numberMisscheduled: 'How many nodes have a pod although they ought not to.',
    updatedNumberScheduled: 'How many nodes have a pod made from the current template.',
    numberReady: 'How many nodes have a ready pod.',
    numberAvailable: 'How many nodes have a pod that has been ready for `minReadySeconds`.',
    numberUnavailable: 'How many nodes still lack an available pod.',
    observedGeneration,
    collisionCount,
    conditions,
  },
  DaemonSetCondition: conditionOf('a DaemonSet', 'What the finding is about. The built-in controller sets none.'),

  ControllerRevision: {
    _: "One saved version of a StatefulSet's or DaemonSet's template, for rolling out and rolling back.",
    data: 'What was saved, in a form that its controller chooses. It cannot be changed.',
    revision: "Its place in the owner's history. The highest is the newest.",
  },
};

/** Of the core group. */
export const replicationControllers: Descriptions = {
  ReplicationController: {
    _: 'The forerunner of ReplicaSet, which keeps a number of identical pods running. Prefer a Deployment.',
    ...specAndStatus,
  },
  ReplicationControllerSpec: {
    ...replicaSetSpec,
    selector: "The labels by which it knows its pods. By default, the template's labels.",
  },
  ReplicationControllerStatus: replicaSetStatus,
  ReplicationControllerCondition: conditionOf('a ReplicationController', replicaFailure),
};
