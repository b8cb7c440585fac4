// The small groups that decide where and how pods run, and when they may be taken away.
import type { Descriptions } from './format.ts';
import { conditions, observedGeneration, specAndStatus } from './recurring.ts';

export const scheduling: Descriptions = {
  PriorityClass: {
    _: 'A named priority for pods. Those with a higher one are scheduled first, and may displace those with a lower one.',
    value: 'The priority, at most 1000000000 for a class of your own. It cannot be changed.',
    globalDefault: 'If true, new pods that name no class get this one. Only one class may say so.',
    description: 'Tells people when to use the class.',
    preemptionPolicy: 'Whether its pods may displace others: PreemptLowerPriority (the default) or Never.',
  },
};

export const node: Descriptions = {
  RuntimeClass: {
    _: 'A way of running containers, such as in a sandbox, which a pod chooses with `runtimeClassName`.',
    handler: "What the nodes' container runtime calls it, such as runc. It cannot be changed.",
    overhead: 'What each such pod costs beyond its containers.',
    scheduling: 'Steers such pods to the nodes that have the handler. By default all nodes are taken to have it.',
  },
  Overhead: {
    _: 'The resources that a runtime itself uses.',
    podFixed: "Amounts that are added to each pod's requests, for scheduling and for quotas.",
  },
  Scheduling: {
    _: 'What is added to each pod of a RuntimeClass when it is created.',
    nodeSelector: "Joins the pod's own node selector. A pod that contradicts it is refused.",
    tolerations: "Join the pod's own tolerations.",
  },
};

export const policy: Descriptions = {
  PodDisruptionBudget: {
    _: 'Limits how many pods of a set may be evicted at once, as by `kubectl drain`. It does not stop a plain deletion.',
    ...specAndStatus,
  },
  PodDisruptionBudgetSpec: {
    _: 'Which pods to protect, and how many. Give `minAvailable` or `maxUnavailable`, but not both.',
    selector: 'The pods to protect. An empty selector means all in the namespace, and a missing one none.',
    minAvailable: 'How many must still be ready after an eviction: a number, or a percentage that is rounded up.',
    maxUnavailable: 'How many may be down after an eviction: a number, or a percentage that is rounded up.',
    unhealthyPodEvictionPolicy:
      'When a running pod that is not ready may be evicted: IfHealthyBudget (the default) only while the budget is met, or AlwaysAllow.',
  },
  PodDisruptionBudgetStatus: {
    _: 'How much of the budget is left.',
    observedGeneration,
    disruptionsAllowed: 'How many pods may be evicted right now.',
    currentHealthy: 'How many of the pods are ready.',
    desiredHealthy: 'How many must be ready for the budget to be met.',
    expectedPods: 'How many pods there ought to be. Percentages are taken of this.',
    disruptedPods: 'Pods whose eviction was granted, and when, until the controller sees them being deleted.',
    conditions,
  },
  Eviction: {
    _: "Asks for a pod's deletion if its PodDisruptionBudget allows that. Post it to pods/NAME/eviction; a refusal is 429.",
    deleteOptions: 'How to delete the pod, such as with which grace period.',
  },
};
