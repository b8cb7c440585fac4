import {
  getOwn,
  isQualifiedName,
  type PodResourceClaim,
  type PodSpec,
  podResources,
  Quantity,
  type ResourceRequirements,
} from '@coracle/api';
import { compareQuantities, isWhole, nonNegativeQuantity } from '../kind/quantities.ts';
import type { Field } from '../validation/field.ts';
import { dnsLabel, dnsSubdomain, type Format, qualifiedName } from '../validation/formats.ts';

const OVERCOMMITTABLE = ['cpu', 'memory', 'ephemeral-storage'];

/** Such as `example.com/gpu`: counted in whole units and never overcommitted. */
export function isExtendedResource(name: string): boolean {
  return (
    name.includes('/') && !name.includes('kubernetes.io/') && !name.startsWith('requests.') && isQualifiedName(name)
  );
}

/** What a quota can count, beside the resources of containers. */
export const COUNTED_RESOURCES = [
  'pods',
  'services',
  'services.nodeports',
  'services.loadbalancers',
  'secrets',
  'configmaps',
  'replicationcontrollers',
  'resourcequotas',
  'persistentvolumeclaims',
];

export function isQuotaResource(name: string): boolean {
  return (
    /^((requests|limits)\.)?(cpu|memory|ephemeral-storage)$|^(requests\.)?hugepages-|^requests\.storage$/.test(name) ||
    COUNTED_RESOURCES.includes(name)
  );
}

export const resourceName: Format = (name) => {
  const faults = qualifiedName(name);
  const isKnown = name.includes('/') || name === 'storage' || isQuotaResource(name);
  return faults.length > 0 || isKnown ? faults : ['must be a standard resource type or fully qualified'];
};

export const containerResourceName: Format = (name) => {
  if (OVERCOMMITTABLE.includes(name)) return [];
  const faults = resourceName(name);
  if (!name.includes('/'))
    return isHugePages(name) ? faults : [...faults, 'must be a standard resource for containers'];
  const isWellNamed = name.includes('kubernetes.io/') || isExtendedResource(name);
  return isWellNamed ? faults : [...faults, "doesn't follow extended resource name standard"];
};

const isHugePages = (name: string) => name.startsWith('hugepages-');

function isWholePages(name: string, amount: string): boolean {
  const page = Quantity.tryParse(name.slice('hugepages-'.length));
  return (
    page !== undefined && page.nanos > 0n && isWhole(String(page)) && Quantity.parse(amount).nanos % page.nanos === 0n
  );
}

export const mayBeOvercommitted = (name: string): boolean =>
  (!name.includes('/') || name.includes('kubernetes.io/')) && !isHugePages(name);

const POD_LEVEL = ['cpu', 'memory'];
const isPodLevel = (name: string) => POD_LEVEL.includes(name) || isHugePages(name);

export function checkAmount(name: string, amount: Field<string>): void {
  amount.is(nonNegativeQuantity);
  if (!isWhole(amount.value ?? '0') && (isExtendedResource(name) || COUNTED_RESOURCES.includes(name)))
    amount.invalid('must be an integer');
}

export function checkRequirements(
  requirements: Field<ResourceRequirements>,
  claims?: ReadonlySet<string>,
  checkName = (name: Field<string>) => void name.mustBe(containerResourceName),
): void {
  if (requirements.value?.claims) checkClaimNames(requirements.at('claims'), claims);
  const limits = requirements.at('limits');
  const requests = requirements.at('requests');
  const amounts = [...limits.entries(), ...requests.entries()];
  for (const [name, amount] of amounts) {
    checkName(amount.holding(name));
    checkAmount(name, amount);
    if (isHugePages(name) && !isWholePages(name, amount.value ?? '0'))
      amount.invalid(`${amount.value} is not positive integer multiple of ${name}`);
  }
  if (amounts.some(([name]) => isHugePages(name)) && !amounts.some(([name]) => POD_LEVEL.includes(name))) {
    requirements.forbidden('HugePages require cpu or memory');
  }
  for (const [name, request] of Object.entries(requests.value ?? {})) {
    const limit = getOwn(limits.value, name);
    const mustMatch = !mayBeOvercommitted(name);
    if (limit === undefined) {
      if (mustMatch) limits.missing('Limit must be set for non overcommitable resources');
    } else if (mustMatch && compareQuantities(request, limit) !== 0) {
      requests.holding(request).invalid(`must be equal to ${name} limit of ${limit}`);
    } else if (compareQuantities(request, limit) > 0) {
      requests.holding(request).invalid(`must be less than or equal to ${name} limit of ${limit}`);
    }
  }
}

/** A pod's own requests and limits must hold those of its containers. */
export function checkPodResources(spec: Field<PodSpec>, claims: ReadonlySet<string>): void {
  const resources = spec.at('resources');
  if (!resources.value || !spec.value) return;
  if (spec.value.os?.name === 'windows') {
    resources.forbidden('may not be set for a windows pod');
    return;
  }
  resources.at('claims').absent('claims may not be set for Resources at pod-level');
  checkRequirements(resources, claims, (name) => {
    if (name.passes(() => name.mustBe(resourceName)) && !isPodLevel(name.value ?? ''))
      name.mustBeOneOf(['cpu', 'hugepages-', 'memory']);
  });

  const { containers = [], initContainers } = spec.value;
  for (const side of ['requests', 'limits'] as const) {
    // Limits on the others may be overcommitted.
    const names = Object.keys(resources.value[side] ?? {}).filter((name) => side === 'requests' || isHugePages(name));
    // Only the containers' resources are read.
    const together = podResources({ containers, initContainers } as PodSpec, side);
    for (const name of names) {
      const [needed, amount] = [together.get(name), getOwn(resources.value[side], name) ?? '0'];
      if (!needed || needed.compare(Quantity.parse(amount)) <= 0) continue;
      const rule = `must be greater than or equal to aggregate container ${side} of ${needed}`;
      resources.at(side).child(`[${name}]`).holding(amount).invalid(rule);
    }
  }
  for (const container of spec.at('containers').reportedAt(resources.child('containers')).items()) {
    for (const [name, limit] of Object.entries(container.value?.resources?.limits ?? {})) {
      const most = getOwn(resources.value.limits, name);
      if (most === undefined || compareQuantities(limit, most) <= 0) continue;
      container
        .child(`[${name}]`)
        .child('limits')
        .holding(limit)
        .invalid(`must be less than or equal to pod limits of ${most}`);
    }
  }
}

/** Returns the names that containers may refer to. */
export function checkResourceClaims(claims: Field<PodResourceClaim[]>): Set<string> {
  const names = new Set<string>();
  for (const claim of claims.items()) {
    const name = claim.at('name').required();
    if (name.passes(() => name.uniqueIn(names))) name.is(dnsLabel);
    const sources = [claim.at('resourceClaimName'), claim.at('resourceClaimTemplateName')];
    const count = sources.filter((source) => source.is(dnsSubdomain).value !== undefined).length;
    if (count > 1) claim.invalid('at most one of `resourceClaimName` or `resourceClaimTemplateName` may be specified');
    if (count === 0) claim.invalid('must specify one of: `resourceClaimName`, `resourceClaimTemplateName`');
  }
  return names;
}

function checkClaimNames(
  uses: Field<NonNullable<ResourceRequirements['claims']>>,
  claims: ReadonlySet<string> = new Set(),
): void {
  const [seen, used] = [new Set<string>(), new Set<string>()];
  for (const use of uses.items()) {
    const name = use.at('name').reportedAt(use).required();
    if (name.value === undefined) continue;
    const request = use.at('request').is(dnsLabel).value;
    // A claim is used either whole or by its requests.
    if (request ? seen.has(name.value) : used.has(name.value)) name.duplicate();
    else use.holding(request ? `${name.value}/${request}` : name.value).uniqueIn(seen);
    used.add(name.value);
    if (claims.has(name.value)) continue;
    // Only a few, since every container may ask.
    const known = claims.size === 0 ? ' which is empty' : claims.size > 32 ? '' : `: ${[...claims].sort().join(', ')}`;
    name.notFound(`must be one of the names in pod.spec.resourceClaims${known}`);
  }
}
