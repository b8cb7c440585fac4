import {
  type HorizontalPodAutoscaler,
  HorizontalPodAutoscalers,
  type HPAScalingRules,
  type MetricSpec,
  type MetricStatus,
  type MetricTarget,
} from '@coracle/api';
import { column, NONE, table } from '../kind/columns.ts';
import { positiveQuantity } from '../kind/quantities.ts';
import { builtIn, notActedOn, status } from '../kind/served.ts';
import { type Field, validating } from '../validation/field.ts';
import { atLeast, between, pathSegment, positive } from '../validation/formats.ts';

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

export const validateAutoscaler = validating<HorizontalPodAutoscaler, unknown>((autoscaler) => {
  const spec = autoscaler.at('spec');
  const least = spec.at('minReplicas').is(atLeast(1)).value ?? 1;
  const most = spec.at('maxReplicas').or(0);
  if ((most.value ?? 0) < 1) most.invalid('must be greater than 0');
  if ((most.value ?? 0) < least) most.invalid('must be greater than or equal to `minReplicas`');
  for (const key of ['kind', 'name'] as const) spec.at('scaleTargetRef').at(key).required().is(pathSegment);
  const target = spec.at('scaleTargetRef');
  if (!target.value?.apiVersion?.includes('/') && target.value?.kind !== 'ReplicationController')
    target.at('apiVersion').invalid('apiVersion must specify API group');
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

export const autoscalerKind = builtIn(HorizontalPodAutoscalers, {
  defaults: defaultAutoscaler,
  validate: validateAutoscaler,
  warnings: ({ spec: { metrics = [] } }) =>
    metrics.flatMap(({ type }, index) => (type.endsWith('Resource') ? [] : notActedOn(`spec.metrics[${index}]`))),
  columns: autoscalerColumns,
  subresources: { status },
});

function checkMetric(metric: Field<MetricSpec>): void {
  const type = metric
    .at('type')
    .required('must specify a metric source type')
    .mustBeOneOf(Object.keys(SOURCE_BY_TYPE).sort());
  const expected = Object.entries(SOURCE_BY_TYPE).find(([name]) => name === type.value)?.[1];
  if (expected) metric.at(expected).required('must populate information for the given metric source');
  for (const key of metric.keysSet(sources)) {
    if (expected && key !== expected) metric.at(key).forbidden('must populate the given metric source only');
    checkTarget(metric.at(key).at('target'));
  }
  for (const key of metric.keysSet(['resource', 'containerResource'])) {
    metric.at(key).at('name').required('must specify a resource name');
    const target = metric.at(key).at('target');
    const set = target.keysSet(['averageUtilization', 'averageValue']).length;
    if (set === 0)
      target.at('averageUtilization').missing('must set either a target raw value or a target utilization');
    if (set === 2) target.at('averageValue').forbidden('may not set both a target raw value and a target utilization');
  }
  metric.at('containerResource').ifSet((source) => source.at('container').required('must specify a container'));
}

function checkTarget(target: Field<MetricTarget>): void {
  const type = target.at('type').required('must specify a metric target type');
  if (!['Utilization', 'Value', 'AverageValue'].includes(type.value ?? '')) {
    type.invalid('must be either Utilization, Value, or AverageValue');
  }
  target.at('value').is(positiveQuantity);
  target.at('averageValue').is(positiveQuantity);
  target.at('averageUtilization').is((percent) => (percent < 1 ? ['must be greater than 0'] : []));
}

function checkRules(rules: Field<HPAScalingRules>): void {
  rules.at('stabilizationWindowSeconds').is(between(0, 3600));
  rules.at('selectPolicy').oneOf(['Disabled', 'Max', 'Min']);
  for (const policy of rules.at('policies').items()) {
    policy.at('type').mustBeOneOf(['Percent', 'Pods']);
    policy.at('value').or(0).is(positive);
    policy.at('periodSeconds').or(0).is(between(1, 1800));
  }
}

function targetText(metric: MetricSpec, status: MetricStatus | undefined): string {
  const source = sources.find((key) => metric[key]) ?? 'resource';
  const amount = ({ averageUtilization, averageValue, value }: Partial<MetricTarget> = {}) =>
    averageUtilization === undefined ? (averageValue ?? value ?? '<unknown>') : `${averageUtilization}%`;
  const name = (metric.resource ?? metric.containerResource)?.name;
  return `${name ? `${name}: ` : ''}${amount(status?.[source]?.current)}/${amount(metric[source]?.target)}`;
}
