// What objects count for under a ResourceQuota. Admission and the quota controller must agree on it.
import type { GroupResource } from '../objects/errors.ts';
import type { PersistentVolumeClaim, Pod, ResourceQuotaSpec, Service } from '../objects/kinds.generated.ts';
import type { KubeObject } from '../objects/objects.ts';
import { matchesRequirement } from '../selectors/label-selector.ts';
import { Quantity } from '../values/quantity.ts';
import { isPodTerminal, podResources, qosClass, type ResourceAmounts } from './pods.ts';
import { specAsCounted } from './resize.ts';

const one = Quantity.fromValue(1);
const COUNTED_BY_PLURAL = [
  'configmaps',
  'persistentvolumeclaims',
  'pods',
  'replicationcontrollers',
  'resourcequotas',
  'secrets',
  'services',
];
const CLASS_SUFFIX = '.storageclass.storage.k8s.io/';

/** The resource whose objects use up an entry of `spec.hard`. Undefined if nothing does. */
export function quotaSource(name: string): GroupResource | undefined {
  if (name.startsWith('count/')) {
    const [resource = '', ...group] = name.slice('count/'.length).split('.');
    return { group: group.join('.'), resource };
  }
  if (COUNTED_BY_PLURAL.includes(name)) return { group: '', resource: name };
  if (name === 'services.nodeports' || name === 'services.loadbalancers') return { group: '', resource: 'services' };
  if (name === 'requests.storage' || name.includes(CLASS_SUFFIX))
    return { group: '', resource: 'persistentvolumeclaims' };
  const isCompute =
    /^((requests\.|limits\.)?(cpu|memory|ephemeral-storage)$|(requests\.)?hugepages-|requests\..*\/)/.test(name);
  return isCompute ? { group: '', resource: 'pods' } : undefined;
}

const isKind = (object: KubeObject, kind: string) => object.apiVersion === 'v1' && object.kind === kind;
const isPod = (object: KubeObject): object is Pod => isKind(object, 'Pod');
const isService = (object: KubeObject): object is Service => isKind(object, 'Service');
const isClaim = (object: KubeObject): object is PersistentVolumeClaim => isKind(object, 'PersistentVolumeClaim');

/** What one object of `source` uses of a quota: nothing if it is outside the quota's scopes. */
export function quotaUsage(
  spec: ResourceQuotaSpec,
  source: GroupResource,
  object: KubeObject,
  now: number,
): ResourceAmounts {
  const usage: ResourceAmounts = new Map();
  if (!isInQuotaScope(spec, object)) return usage;
  const { group, resource } = source;
  usage.set(`count/${resource}${group && `.${group}`}`, one);
  if (isPod(object) && !holdsResources(object, now)) return usage;
  if (!group && COUNTED_BY_PLURAL.includes(resource)) usage.set(resource, one);
  if (isPod(object)) addPod(usage, object);
  if (isService(object)) addService(usage, object);
  if (isClaim(object)) addClaim(usage, object);
  return usage;
}

/** The part of `status.used` that comes from `source`, given all of its objects in the namespace. */
export function totalQuotaUsage(
  spec: ResourceQuotaSpec,
  source: GroupResource,
  objects: Iterable<KubeObject>,
  now: number,
): ResourceAmounts {
  const total: ResourceAmounts = new Map(quotaNames(spec, source).map((name) => [name, Quantity.zero]));
  for (const object of objects) {
    for (const [name, amount] of quotaUsage(spec, source, object, now)) {
      const sum = total.get(name);
      if (sum) total.set(name, sum.add(amount));
    }
  }
  return total;
}

/** The entries of `spec.hard` that objects of `source` use up. */
export function quotaNames(spec: ResourceQuotaSpec, { group, resource }: GroupResource): string[] {
  return Object.keys(spec.hard ?? {}).filter((name) => {
    const source = quotaSource(name);
    return source?.group === group && source.resource === resource;
  });
}

/** A pod that is stuck on a lost node stops counting once its grace period is over. */
function holdsResources(pod: Pod, now: number): boolean {
  const { deletionTimestamp, deletionGracePeriodSeconds = 0 } = pod.metadata;
  if (isPodTerminal(pod)) return false;
  return !deletionTimestamp || now <= Date.parse(deletionTimestamp) + Number(deletionGracePeriodSeconds) * 1000;
}

function addPod(usage: ResourceAmounts, pod: Pod): void {
  const spec = specAsCounted(pod);
  for (const [name, amount] of podResources(spec, 'requests')) {
    usage.set(`requests.${name}`, amount);
    if (!name.includes('/')) usage.set(name, amount);
  }
  for (const [name, amount] of podResources(spec, 'limits')) usage.set(`limits.${name}`, amount);
}

function addService(usage: ResourceAmounts, { spec }: Service): void {
  if (spec.type !== 'NodePort' && spec.type !== 'LoadBalancer') return;
  const ports = (spec.ports ?? []).filter((port) => spec.allocateLoadBalancerNodePorts !== false || port.nodePort);
  usage.set('services.nodeports', Quantity.fromValue(ports.length));
  if (spec.type === 'LoadBalancer') usage.set('services.loadbalancers', one);
}

function addClaim(usage: ResourceAmounts, { spec }: PersistentVolumeClaim): void {
  const size = Quantity.parse(spec.resources?.requests?.storage ?? 0);
  usage.set('requests.storage', size);
  if (!spec.storageClassName) return;
  usage.set(`${spec.storageClassName}${CLASS_SUFFIX}persistentvolumeclaims`, one);
  usage.set(`${spec.storageClassName}${CLASS_SUFFIX}requests.storage`, size);
}

export function isInQuotaScope({ scopes = [], scopeSelector }: ResourceQuotaSpec, object: KubeObject): boolean {
  const plain = scopes.map((scopeName) => ({ scopeName, operator: 'Exists', values: [] }));
  return [...plain, ...(scopeSelector?.matchExpressions ?? [])].every(({ scopeName: key, operator, values }) => {
    const facts = scopesOf(object);
    return facts !== undefined && matchesRequirement({ key, operator, values }, facts);
  });
}

/** The scopes that an object is in, as labels. Only pods and claims have any. */
function scopesOf(object: KubeObject): Record<string, string> | undefined {
  if (isClaim(object)) {
    const name = object.spec.volumeAttributesClassName;
    return name ? { VolumeAttributesClass: name } : undefined;
  }
  if (!isPod(object)) return undefined;
  const { spec } = object;
  return {
    [spec.activeDeadlineSeconds === undefined ? 'NotTerminating' : 'Terminating']: '',
    [qosClass(spec) === 'BestEffort' ? 'BestEffort' : 'NotBestEffort']: '',
    ...(spec.priorityClassName && { PriorityClass: spec.priorityClassName }),
    ...(hasCrossNamespaceAffinity(object) && { CrossNamespacePodAffinity: '' }),
  };
}

function hasCrossNamespaceAffinity({ spec: { affinity } }: Pod): boolean {
  const terms = [affinity?.podAffinity, affinity?.podAntiAffinity].flatMap((rules) => [
    ...(rules?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
    ...(rules?.preferredDuringSchedulingIgnoredDuringExecution ?? []).map((each) => each.podAffinityTerm),
  ]);
  return terms.some((term) => term.namespaces?.length || term.namespaceSelector);
}
