// What a namespace may use: in all (ResourceQuota) and for each object (LimitRange). Admission enforces both.
import { getOwn, type LimitRangeItem, LimitRanges, type ResourceQuota, ResourceQuotas } from '@coracle/api';
import { column, table } from '../kind/columns.ts';
import { compareQuantities, nonNegativeQuantity, roundUpToMilli } from '../kind/quantities.ts';
import { builtIn } from '../kind/served.ts';
import { checkAmount } from '../pod/resources.ts';
import { type Field, validating } from '../validation/field.ts';
import { type Format, qualifiedName } from '../validation/formats.ts';

const COMPUTE_NAME = /^((requests|limits)\.)?(cpu|memory|ephemeral-storage)$|^(requests\.)?hugepages-/;
const OTHER_NAMES = [
  'pods',
  'services',
  'services.nodeports',
  'services.loadbalancers',
  'secrets',
  'configmaps',
  'replicationcontrollers',
  'resourcequotas',
  'persistentvolumeclaims',
  'requests.storage',
];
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

const quotaName: Format = (name) => {
  if (name.includes('/') || COMPUTE_NAME.test(name) || OTHER_NAMES.includes(name)) return qualifiedName(name);
  return ['must be a standard resource type or fully qualified', 'must be a standard resource for quota'];
};

export const resourceQuotaKind = builtIn(ResourceQuotas, {
  defaults: ({ spec }) => roundUpToMilli(spec.hard),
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
  for (const [name, amount] of spec.at('hard').entries()) {
    amount.holding(name).mustBe(quotaName);
    checkAmount(name, amount);
  }
  const chosen = spec.at('scopes');
  const names = chosen.value ?? [];
  if (!names.every((name) => SCOPES.includes(name))) chosen.invalid('unsupported scope');
  if (SCOPES.some((name) => names.includes(name) && names.includes(`Not${name}`))) chosen.invalid('conflicting scopes');
  if (old) chosen.unchanged(old.spec.scopes);
  const expressions = spec.at('scopeSelector').at('matchExpressions');
  for (const expression of expressions.items().map((each) => each.reportedAt(expressions))) {
    expression.at('scopeName').mustBe((name) => (SCOPES.includes(name) ? [] : ['unsupported scope']));
    const operator = expression
      .at('operator')
      .mustBe((name) => (OPERATORS.includes(name) ? [] : ['not a valid selector operator'])).value;
    if (operator?.endsWith('In'))
      expression
        .at('values')
        .required("must be at least one value when `operator` is 'In' or 'NotIn' for scope selector");
  }
}

function checkUsage(quota: Field<ResourceQuota>): void {
  for (const key of ['hard', 'used'] as const) {
    for (const [, amount] of quota.at('status').at(key).entries()) amount.is(nonNegativeQuantity);
  }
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

const limitType: Format = (type) =>
  type.includes('/') || ['Pod', 'Container', 'PersistentVolumeClaim'].includes(type)
    ? qualifiedName(type)
    : ['must be a standard limit type or fully qualified'];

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
  for (const { low, high, blame, says } of ORDERINGS) {
    const [lows, highs] = [item.value?.[low], item.value?.[high]];
    if (!lows || !highs) continue;
    for (const [name, amount] of item.at(blame).entries()) {
      const [lower, upper] = [getOwn(lows, name), getOwn(highs, name)];
      if (lower && upper && compareQuantities(lower, upper) > 0) {
        amount.invalid(`${says[0]} value ${lower} is greater than ${says[1]} value ${upper}`);
      }
    }
  }
  for (const [, amount] of item.at('min').entries()) amount.is(nonNegativeQuantity);
  for (const [, ratio] of item.at('maxLimitRequestRatio').entries()) {
    ratio.is((amount) => (compareQuantities(amount, '1') < 0 ? [`ratio ${amount} is less than 1`] : []));
  }
}
