// Namespaces, and the limits on what is in them.
import type { Descriptions } from '../format.ts';
import { conditionOf, conditions, spec, specAndStatus } from '../recurring.ts';

export const namespaces: Descriptions = {
  Namespace: {
    _: 'Groups objects, with names, rights and quotas of their own. Deleting it deletes everything in it.',
    ...specAndStatus,
  },
  NamespaceSpec: {
    _: 'What a namespace waits for when it is deleted.',
    finalizers: 'It stays until this list is empty. The entry kubernetes is removed once all its objects are gone.',
  },
  NamespaceStatus: {
    _: 'Whether a namespace is in use, and what holds up its deletion.',
    phase: 'Active, or Terminating while it is emptied. Nothing new can be created in it then.',
    conditions,
  },
  NamespaceCondition: conditionOf(
    'the deletion of a namespace',
    'Such as NamespaceContentRemaining or NamespaceFinalizersRemaining.',
  ),

  LimitRange: {
    _: 'Defaults and bounds for the resources of each single container, pod or claim in a namespace.',
    spec,
  },
  LimitRangeSpec: {
    _: 'The bounds are checked when an object is written. Pods that already run are left alone.',
    limits: 'One entry for each sort of thing that is bounded.',
  },
  LimitRangeItem: {
    _: 'Defaults and bounds by resource, such as memory: 512Mi.',
    type: 'What they apply to: Container, Pod or PersistentVolumeClaim.',
    min: 'The least that it may request.',
    max: 'The highest limit that it may have; for a claim, the most that it may request.',
    default: 'The limits for a container that sets none. By default, `max`.',
    defaultRequest: 'The requests for a container that sets none. By default, `default` or else `min`.',
    maxLimitRequestRatio: 'How many times its request a limit may be.',
  },

  ResourceQuota: {
    _: 'Caps what all the objects of a namespace may use together. A write that would pass the cap is refused.',
    ...specAndStatus,
  },
  ResourceQuotaSpec: {
    _: 'The caps, and which objects count toward them.',
    hard: 'The caps by name, such as pods, requests.cpu, limits.memory or count/deployments.apps.',
    scopes: 'Count only objects that fall under all of these, such as BestEffort pods.',
    scopeSelector: 'Like `scopes`, but it can also name values, such as certain priority classes.',
  },
  ScopeSelector: {
    _: 'Picks the objects that a quota counts.',
    matchExpressions: 'Tests that an object must all pass.',
  },
  ScopedResourceSelectorRequirement: {
    _: 'A test of one scope.',
    scopeName: 'What to look at, such as PriorityClass. Terminating means pods that have an `activeDeadlineSeconds`.',
    operator: 'Exists; for the two scopes that are classes, also In, NotIn or DoesNotExist.',
    values: 'The names of classes, for In and NotIn.',
  },
  ResourceQuotaStatus: {
    _: 'How much of a quota is taken.',
    hard: 'The caps that are in force.',
    used: 'How much counts toward each cap now.',
  },
};
