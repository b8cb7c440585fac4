import {
  getOwn,
  isInQuotaScope,
  type KubeObject,
  type Pod,
  Pods,
  Quantity,
  quotaNames,
  quotaUsage,
  type ResourceAmounts,
  type ResourceQuota,
  ResourceQuotas,
  totalQuotaUsage,
} from '@coracle/api';
import type { CompanionWrite } from '../../../core/request/interfaces.ts';
import type { Store } from '../../../core/storage/format/store.ts';
import { isOf, type Plugin, REFUSED_BY, refuse, type Write } from '../chain/plugin.ts';

/**
 * A write that uses more is stored in one transaction with each quota's new `status.used`, so no number of
 * concurrent requests or API servers can overrun a quota. The quota controller gives back what is no longer used.
 */
export function resourceQuota(store: Store): Plugin<Write<KubeObject>> {
  /** The stored usage. A quota that the controller has not reached yet is counted here. */
  function usedOf({ spec, status }: ResourceQuota, names: string[], admission: Write<KubeObject>): ResourceAmounts {
    const stored = (name: string) => getOwn(status?.used, name);
    if (names.every(stored)) return new Map(names.map((name) => [name, Quantity.parse(stored(name) ?? 0)]));
    const objects = store.list(admission.kind.resource, admission.namespace).map((entry) => entry.decode());
    return totalQuotaUsage(spec, admission.request.attributes, objects, Date.now());
  }

  function charge(quota: ResourceQuota, admission: Write<KubeObject>): ResourceQuota | undefined {
    const names = quotaNames(quota.spec ?? {}, admission.request.attributes).sort();
    if (names.length === 0 || !isInQuotaScope(quota.spec, admission.object)) return undefined;
    const fail = (why: string) => {
      admission.request.annotations[REFUSED_BY] = `quota ${quota.metadata.name}`;
      return refuse(admission, why);
    };
    const unstated = createsPod(admission) && findUnstated(admission.object, names);
    if (unstated) throw fail(`failed quota: ${quota.metadata.name}: must specify ${unstated}`);
    const requested = increase(quota, names, admission);
    if (requested.size === 0) return undefined;
    const used = usedOf(quota, names, admission);
    const next = new Map([...used].map(([name, amount]) => [name, amount.add(requested.get(name) ?? Quantity.zero)]));
    const hard = new Map(names.map((name) => [name, Quantity.parse(quota.spec.hard?.[name] ?? 0)]));
    const over = [...requested.keys()].filter((name) => next.get(name)?.compare(hard.get(name) ?? Quantity.zero) === 1);
    if (over.length > 0) {
      const show = (amounts: ResourceAmounts) => over.map((name) => `${name}=${amounts.get(name)}`).join(',');
      throw fail(
        `exceeded quota: ${quota.metadata.name}, requested: ${show(requested)}, used: ${show(used)}, limited: ${show(hard)}`,
      );
    }
    const written = Object.fromEntries([...next].map(([name, amount]) => [name, String(amount)]));
    return { ...quota, status: { ...quota.status, used: { ...quota.status?.used, ...written } } };
  }

  function plan(admission: Write<KubeObject>): CompanionWrite[] {
    return store.list(ResourceQuotas, admission.namespace).flatMap((current) => {
      const next = charge(current.object, admission);
      return next ? [{ current, next }] : [];
    });
  }

  return {
    name: 'ResourceQuota',
    validate(admission) {
      const { operation, subresource, namespace, kind } = admission;
      const isCharged =
        (operation === 'CREATE' || operation === 'UPDATE') && (!subresource || subresource === 'resize');
      if (!isCharged || !kind.resource.namespaced || store.count(ResourceQuotas, namespace) === 0) return;
      admission.companions.push(() => plan(admission));
    },
  };
}

function increase({ spec }: ResourceQuota, names: string[], admission: Write<KubeObject>): ResourceAmounts {
  const usageOf = (object: KubeObject) => quotaUsage(spec, admission.request.attributes, object, Date.now());
  const after = usageOf(admission.object);
  const before = admission.oldObject && usageOf(admission.oldObject);
  const changes = names.map((name) => {
    const change = (after.get(name) ?? Quantity.zero).subtract(before?.get(name) ?? Quantity.zero);
    return [name, change] as const;
  });
  return new Map(changes.filter(([, change]) => change.nanos > 0n));
}

function createsPod(admission: Write<KubeObject>): admission is Write<Pod> {
  return admission.operation === 'CREATE' && isOf(admission, Pods);
}

/** Under a quota on CPU or memory, a container that does not say what it needs would escape it. */
function findUnstated({ spec }: Pod, names: string[]): string {
  if (spec.resources?.requests || spec.resources?.limits) return '';
  const containers = [...spec.containers, ...(spec.initContainers ?? [])];
  const faults = names.flatMap((name) => {
    const resource = /^(?:requests\.|limits\.)?(cpu|memory)$/.exec(name)?.[1];
    const side = name.startsWith('limits.') ? 'limits' : 'requests';
    const lacking = containers.filter((container) => resource && container.resources?.[side]?.[resource] === undefined);
    return lacking.length > 0
      ? `${name} for: ${lacking
          .map((container) => container.name)
          .sort()
          .join(',')}`
      : [];
  });
  return faults.join('; ');
}
