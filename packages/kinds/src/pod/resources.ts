import { getOwn, type ResourceRequirements } from '@coracle/api';
import { compareQuantities, isWhole, nonNegativeQuantity } from '../kind/quantities.ts';
import type { Field } from '../validation/field.ts';
import { type Format, qualifiedName } from '../validation/formats.ts';

const OVERCOMMITTABLE = ['cpu', 'memory', 'ephemeral-storage'];

/** Such as `example.com/gpu`: counted in whole units and never overcommitted. */
export function isExtendedResource(name: string): boolean {
  return name.includes('/') && !name.includes('kubernetes.io/') && !name.startsWith('requests.');
}

export const containerResourceName: Format = (name) => {
  if (OVERCOMMITTABLE.includes(name)) return [];
  const faults = qualifiedName(name);
  if (name.includes('/') || name.startsWith('hugepages-')) return faults;
  if (faults.length === 0) faults.push('must be a standard resource type or fully qualified');
  return [...faults, 'must be a standard resource for containers'];
};

export function checkAmount(name: string, amount: Field<string>): void {
  amount.is(nonNegativeQuantity);
  if (isExtendedResource(name) && !isWhole(amount.value ?? '0')) amount.invalid('must be an integer');
}

export function checkRequirements(requirements: Field<ResourceRequirements>): void {
  const limits = requirements.at('limits');
  const requests = requirements.at('requests');
  for (const [name, amount] of [...limits.entries(), ...requests.entries()]) {
    amount.holding(name).mustBe(containerResourceName);
    checkAmount(name, amount);
  }
  for (const [name, request] of Object.entries(requests.value ?? {})) {
    const limit = getOwn(limits.value, name);
    const mustMatch = isExtendedResource(name) || name.startsWith('hugepages-');
    if (limit === undefined) {
      if (mustMatch) limits.missing('Limit must be set for non overcommitable resources');
    } else if (mustMatch && compareQuantities(request, limit) !== 0) {
      requests.holding(request).invalid(`must be equal to ${name} limit of ${limit}`);
    } else if (compareQuantities(request, limit) > 0) {
      requests.holding(request).invalid(`must be less than or equal to ${name} limit of ${limit}`);
    }
  }
}
