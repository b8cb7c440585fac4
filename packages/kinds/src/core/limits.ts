// What a namespace may use: in all (ResourceQuota) and for each object (LimitRange). Admission enforces both.

import { getOwn, type LimitRangeItem, LimitRanges, Quantity, type ResourceQuota, ResourceQuotas } from '@coracle/api';
import { column, table } from '../kind/columns.ts';
import { compareQuantities, roundUpToMilli } from '../kind/quantities.ts';
import { builtIn } from '../kind/served.ts';
import {
  checkAmount,
  containerResourceName,
  isQuotaResource,
  mayBeOvercommitted,
  resourceName,
} from '../pod/resources.ts';
import { type Field, validating } from '../validation/field.ts';
import { type Format, qualifiedName } from '../validation/formats.ts';

const SCOPES = [
  'Terminating',
  'NotTerminating',
  'BestEffort',
  'NotBestEffort',
  'PriorityClass',
  'CrossNamespacePodAffinity',
  'VolumeAttributesClass',
];

const OPERATORS = ['In', 'NotIn', 'Exists', 'DoesNotExist'];

const quotaName: Format = (name) => [
  ...resourceName(name),
  ...(name.includes('/') || isQuotaResource(name) ? [] : ['must be a standard resource for quota']),
];

export const resourceQuotaKind = builtIn(ResourceQuotas, {
  defaults({ spec, status }) {
    for (const amounts of [spec.hard, status.hard, status.used]) roundUpToMilli(amounts);
  },
  validate: validating(checkQuota),
  deletion: { returnsObject: true },
  columns: table<ResourceQuota>(
    column('Request', (quota) => usageText(quota, false)),
    column('Limit', (quota) => usageText(quota, true)),
  ),
  subresources: { status: { type: 'part', validate: validating<ResourceQuota, ResourceQuota>(checkUsage) } },
});

function checkQuota(quota: Field<ResourceQuota>, old: ResourceQuota | undefined): void {
  const spec = quota.at('spec');
  checkAmounts(spec.at('hard'));
  const counted = Object.keys(spec.value?.hard ?? {}).filter(isQuotaResource);
  const chosen = spec.at('scopes');
  const names = chosen.value ?? [];
  if (!names.every((name) => SCOPES.includes(name))) chosen.invalid('unsupported scope');
  checkScopes(chosen, names, counted);
  const asSet = (scopes: string[] = []) => [...new Set(scopes)].sort();
  if (old) chosen.holding(asSet(names)).unchanged(asSet(old.spec.scopes));

  const expressions = spec.at('scopeSelector').at('matchExpressions');
  checkScopes(expressions, expressions.value?.map(({ scopeName }) => scopeName) ?? [], counted);
  for (const expression of expressions.items().map((each) => each.reportedAt(expressions))) {
    const name =
      expression.at('scopeName').mustBe((each) => (SCOPES.includes(each) ? [] : ['unsupported scope'])).value ?? '';
    const operator = expression
      .at('operator')
      .mustBe((each) => (OPERATORS.includes(each) ? [] : ['not a valid selector operator']));
    if (SCOPES.includes(name) && !name.endsWith('Class') && operator.value !== 'Exists') {
      operator.invalid(
        "must be 'Exists' when scope is any of ResourceQuotaScopeTerminating, ResourceQuotaScopeNotTerminating, ResourceQuotaScopeBestEffort, ResourceQuotaScopeNotBestEffort or ResourceQuotaScopeCrossNamespacePodAffinity",
      );
    }
    const values = expression.at('values');
    if (operator.value === 'In' || operator.value === 'NotIn') {
      values.required("must be at least one value when `operator` is 'In' or 'NotIn' for scope selector");
    } else if (OPERATORS.includes(operator.value ?? '')) {
      values.is(() => ["must be no value when `operator` is 'Exist' or 'DoesNotExist' for scope selector"]);
    }
  }
}

function checkScopes(field: Field<unknown>, scopes: string[], resources: string[]): void {
  const chosen = SCOPES.filter((name) => scopes.includes(name));
  if (chosen.some((scope) => resources.some((name) => !isCountedIn(scope, name))))
    field.invalid('unsupported scope applied to resource');
  if (chosen.some((name) => chosen.includes(`Not${name}`))) field.invalid('conflicting scopes');
}

function isCountedIn(scope: string, resource: string): boolean {
  if (scope === 'VolumeAttributesClass')
    return resource === 'persistentvolumeclaims' || resource === 'requests.storage';
  return resource === 'pods' || (scope !== 'BestEffort' && /^((requests|limits)\.)?(cpu|memory)$/.test(resource));
}

function checkAmounts(amounts: Field<Record<string, string>>): void {
  for (const [name, amount] of amounts.entries()) {
    amount.holding(name).mustBe(quotaName);
    checkAmount(name, amount);
  }
}

function checkUsage(quota: Field<ResourceQuota>): void {
  for (const key of ['hard', 'used'] as const) checkAmounts(quota.at('status').at(key));
}

function usageText({ status: { hard = {}, used = {} } }: ResourceQuota, limits: boolean): string {
  const names = Object.keys(hard).filter((name) => name.startsWith('limits.') === limits);
  return names
    .sort()
    .map((name) => `${name}: ${used[name] ?? 0}/${hard[name]}`)
    .join(', ');
}

export const limitRangeKind = builtIn(LimitRanges, {
  defaults({ spec }) {
    for (const item of spec.limits ?? []) {
      for (const key of [...ASCENDING, 'maxLimitRequestRatio'] as const) roundUpToMilli(item[key]);
      if (item.type !== 'Container') continue;
      if (item.max) item.default = { ...item.max, ...item.default };
      if (item.min ?? item.default) item.defaultRequest = { ...item.min, ...item.default, ...item.defaultRequest };
    }
  },
  validate: validating((range) => {
    const types = new Set<string>();
    for (const item of range.at('spec').at('limits').items()) {
      item.at('type').mustBe(limitType).uniqueIn(types);
      checkLimits(item);
    }
  }),
  createOnUpdate: true,
});

const limitType: Format = (type) => {
  const faults = qualifiedName(type);
  const isKnown = type.includes('/') || ['Pod', 'Container', 'PersistentVolumeClaim'].includes(type);
  return faults.length > 0 || isKnown ? faults : ['must be a standard limit type or fully qualified'];
};

const ASCENDING = ['min', 'defaultRequest', 'default', 'max'] as const;

/** Pairs that must be in order, the field that takes the blame, and what each is called in the message. */
const ORDERINGS = [
  { low: 'min', high: 'max', blame: 'min', says: ['min', 'max'] },
  { low: 'min', high: 'defaultRequest', blame: 'defaultRequest', says: ['min', 'default request'] },
  { low: 'defaultRequest', high: 'max', blame: 'defaultRequest', says: ['default request', 'max'] },
  { low: 'defaultRequest', high: 'default', blame: 'defaultRequest', says: ['default request', 'default limit'] },
  { low: 'min', high: 'default', blame: 'default', says: ['min', 'default'] },
  { low: 'default', high: 'max', blame: 'default', says: ['default', 'max'] },
] as const;

function checkLimits(item: Field<LimitRangeItem>): void {
  const { type, min, max } = item.value ?? {};
  if (type === 'Pod') {
    for (const key of ['default', 'defaultRequest'] as const)
      item.at(key).absent("may not be specified when `type` is 'Pod'");
  }
  if (type === 'PersistentVolumeClaim' && !min?.storage && !max?.storage) {
    item.child('limits').missing('either minimum or maximum storage value is required, but neither was provided');
  }
  // A pod's defaults have been refused, and are looked at no further.
  const limits: Partial<LimitRangeItem> | undefined =
    type === 'Pod' ? { min, max, maxLimitRequestRatio: item.value?.maxLimitRequestRatio } : item.value;
  const nameFormat = type === 'Pod' || type === 'Container' ? containerResourceName : resourceName;
  for (const key of [...ASCENDING, 'maxLimitRequestRatio'] as const) {
    for (const [name, amount] of item.at(key).holding(limits?.[key]).entries()) amount.holding(name).mustBe(nameFormat);
  }
  for (const [name, request] of item.at('defaultRequest').holding(limits?.defaultRequest).entries()) {
    const limit = getOwn(limits?.default, name);
    if (!limit || mayBeOvercommitted(name) || compareQuantities(limit, request.value ?? '0') === 0) continue;
    request.invalid(`default value ${limit} must equal to defaultRequest value ${request.value} in ${name}`);
  }
  for (const { low, high, blame, says } of ORDERINGS) {
    const [lows, highs] = [limits?.[low], limits?.[high]];
    if (!lows || !highs) continue;
    for (const [name, amount] of item.at(blame).entries()) {
      const [lower, upper] = [getOwn(lows, name), getOwn(highs, name)];
      if (lower && upper && compareQuantities(lower, upper) > 0) {
        amount.invalid(`${says[0]} value ${lower} is greater than ${says[1]} value ${upper}`);
      }
    }
  }
  for (const [name, ratio] of item.at('maxLimitRequestRatio').entries()) {
    ratio.is((amount) => (compareQuantities(amount, '1') < 0 ? [`ratio ${amount} is less than 1`] : []));
    const [least, most] = [getOwn(min, name), getOwn(max, name)];
    if (!least || !most) continue;
    const widest = Quantity.parse(most).millis / Quantity.parse(least).millis;
    if (Quantity.parse(ratio.value ?? 0).millis / 1000 > widest)
      ratio.invalid(`ratio ${ratio.value} is greater than max/min = ${widest.toFixed(6)}`);
  }
}
