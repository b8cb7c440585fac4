import {
  type HorizontalPodAutoscaler,
  HorizontalPodAutoscalers,
  type HPAScalingRules,
  type KubeObject,
  type MetricSpec,
  type MetricStatus,
  type MetricTarget,
} from '@coracle/api';
import { column, NONE, table } from '../kind/columns.ts';
import { disabled } from '../kind/disabled-fields.ts';
import type { PartSubresource } from '../kind/kind.ts';
import { positiveQuantity } from '../kind/quantities.ts';
import { builtIn, notActedOn } from '../kind/served.ts';
import { containerResourceName } from '../pod/resources.ts';
import { type Field, validating } from '../validation/field.ts';
import { atLeast, atMost, dnsLabel, nonNegative, pathSegment, positive } from '../validation/formats.ts';

const SOURCE_BY_TYPE = {
  Object: 'object',
  Pods: 'pods',
  Resource: 'resource',
  ContainerResource: 'containerResource',
  External: 'external',
} as const;

const sources = Object.values(SOURCE_BY_TYPE);

export const cpuTarget = (averageUtilization: number): MetricSpec => ({
  type: 'Resource',
  resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization } },
});

export function defaultAutoscaler({ spec }: HorizontalPodAutoscaler): void {
  spec.minReplicas ??= 1;
  spec.metrics ??= [cpuTarget(80)];
  if (!spec.behavior) return;
  const double = { type: 'Percent', value: 100, periodSeconds: 15 };
  const addFour = { type: 'Pods', value: 4, periodSeconds: 15 };
  const { scaleUp, scaleDown } = spec.behavior;
  spec.behavior = {
    scaleUp: { stabilizationWindowSeconds: 0, selectPolicy: 'Max', policies: [addFour, double], ...scaleUp },
    scaleDown: { selectPolicy: 'Max', policies: [{ ...double }], ...scaleDown },
  };
}

export const validateAutoscaler = validating<HorizontalPodAutoscaler>((autoscaler) => {
  const spec = autoscaler.at('spec');
  const least = spec.at('minReplicas').is(atLeast(1)).value ?? 1;
  const most = spec.at('maxReplicas').or(0);
  if ((most.value ?? 0) < 1) most.invalid('must be greater than 0');
  if ((most.value ?? 0) < least) most.invalid('must be greater than or equal to `minReplicas`');

  const target = spec.at('scaleTargetRef');
  checkReference(target, target.value?.kind === 'ReplicationController');
  if (least === 0 && !spec.value?.metrics?.some(({ type }) => type === 'Object' || type === 'External')) {
    spec
      .at('metrics')
      .forbidden('must specify at least one Object or External metric to support scaling to zero replicas');
  }
  spec.at('metrics').items().forEach(checkMetric);
  spec.at('behavior').at('scaleUp').ifSet(checkRules);
  spec.at('behavior').at('scaleDown').ifSet(checkRules);
});

export const autoscalerColumns = table<HorizontalPodAutoscaler>(
  column('Reference', ({ spec }) => `${spec.scaleTargetRef.kind}/${spec.scaleTargetRef.name}`),
  column('Targets', ({ spec: { metrics = [] }, status }) => {
    const shown = metrics.slice(0, 2).map((metric, index) => targetText(metric, status.currentMetrics?.[index]));
    return (shown.join(', ') || NONE) + (metrics.length > 2 ? ` + ${metrics.length - 2} more...` : '');
  }),
  column('MinPods', ({ spec }) => String(spec.minReplicas)),
  column('MaxPods', ({ spec }) => spec.maxReplicas),
  column('Replicas', ({ status }) => status.currentReplicas ?? 0),
);

type Counted = KubeObject & { status: { currentReplicas?: number; desiredReplicas?: number } };

export const autoscalerStatus: PartSubresource<Counted> = {
  type: 'part',
  validate: validating<Counted, Counted>((autoscaler) => {
    for (const key of ['currentReplicas', 'desiredReplicas'] as const) autoscaler.at('status').at(key).is(nonNegative);
  }),
};

export const autoscalerKind = builtIn(HorizontalPodAutoscalers, {
  defaults: defaultAutoscaler,
  dropDisabledFields: disabled('spec.behavior.scaleUp.tolerance', 'spec.behavior.scaleDown.tolerance'),
  validate: validateAutoscaler,
  warnings: ({ spec: { metrics = [] } }) =>
    metrics.flatMap(({ type }, index) => (type.endsWith('Resource') ? [] : notActedOn(`spec.metrics[${index}]`))),
  columns: autoscalerColumns,
  subresources: { status: autoscalerStatus },
});

function checkReference(
  reference: Field<{ apiVersion?: string; kind: string; name: string }>,
  mayLackGroup: boolean,
): void {
  for (const key of ['kind', 'name'] as const) reference.at(key).required().is(pathSegment);
  const apiVersion = reference.at('apiVersion');
  const parts = apiVersion.value?.split('/', 3) ?? [];
  if (parts.length > 2) apiVersion.invalid(`unexpected GroupVersion string: ${apiVersion.value}`);
  else if (!mayLackGroup && (parts.length < 2 || !parts[0])) apiVersion.invalid('apiVersion must specify API group');
}

function checkMetric(metric: Field<MetricSpec>): void {
  const type = metric
    .at('type')
    .required('must specify a metric source type')
    .mustBeOneOf(Object.keys(SOURCE_BY_TYPE).sort());
  const expected = Object.entries(SOURCE_BY_TYPE).find(([name]) => name === type.value)?.[1];
  if (expected) metric.at(expected).required('must populate information for the given metric source');
  const present = metric.keysSet(['object', 'external', 'pods', 'resource', 'containerResource']);
  for (const key of present.length > 1 ? present : []) {
    if (key !== expected) metric.at(key).forbidden('must populate the given metric source only');
  }
  const [source] = present;
  if (!source) return;
  const target = metric.at(source).at('target');
  checkTarget(target);
  if (source === 'resource' || source === 'containerResource') {
    const name = metric.at(source).at('name').required('must specify a resource name');
    const set = target.keysSet(['averageUtilization', 'averageValue']).length;
    if (set === 0)
      target.at('averageUtilization').missing('must set either a target raw value or a target utilization');
    if (set === 2) target.at('averageValue').forbidden('may not set both a target raw value and a target utilization');
    if (source === 'resource') return;
    name.is(containerResourceName);
    metric.at(source).at('container').required('must specify a container').is(dnsLabel);
    return;
  }
  metric.at(source).at('metric').at('name').required('must specify a metric name').is(pathSegment);
  const set = target.keysSet(['value', 'averageValue']).length;
  if (source === 'pods') target.at('averageValue').required('must specify a positive target averageValue');
  else if (source === 'object') {
    checkReference(metric.at(source).at('describedObject'), true);
    if (set === 0) target.at('averageValue').missing('must set either a target value or averageValue');
  } else if (set === 0)
    target.at('averageValue').missing('must set either a target value for metric or a per-pod target');
  else if (set === 2) target.at('value').forbidden('may not set both a target value for metric and a per-pod target');
}

function checkTarget(target: Field<MetricTarget>): void {
  const type = target.at('type').required('must specify a metric target type');
  if (!['Utilization', 'Value', 'AverageValue'].includes(type.value ?? '')) {
    type.invalid('must be either Utilization, Value, or AverageValue');
  }
  for (const key of ['value', 'averageValue'] as const)
    target.at(key).is((amount) => positiveQuantity(amount).map(() => 'must be positive'));
  target.at('averageUtilization').is((percent) => (percent < 1 ? ['must be greater than 0'] : []));
}

function checkRules(rules: Field<HPAScalingRules>): void {
  rules
    .at('stabilizationWindowSeconds')
    .is((seconds) => (seconds < 0 ? ['must be greater than or equal to zero'] : atMost(3600)(seconds)));
  rules.at('selectPolicy').oneOf(['Disabled', 'Max', 'Min']);
  for (const policy of rules.at('policies').required('must specify at least one Policy').items()) {
    policy.at('type').mustBeOneOf(['Percent', 'Pods']);
    policy.at('value').or(0).is(positive);
    policy.at('periodSeconds').or(0).is(positive).is(atMost(1800));
  }
}

function targetText(metric: MetricSpec, status: MetricStatus | undefined): string {
  const source = sources.find((key) => metric[key]) ?? 'resource';
  const amount = ({ averageUtilization, averageValue, value }: Partial<MetricTarget> = {}) =>
    averageUtilization === undefined ? (averageValue ?? value ?? '<unknown>') : `${averageUtilization}%`;
  const name = (metric.resource ?? metric.containerResource)?.name;
  return `${name ? `${name}: ` : ''}${amount(status?.[source]?.current)}/${amount(metric[source]?.target)}`;
}
