// `autoscaling/v1` knows one metric, CPU utilization. Objects are stored as v2, and what v1 cannot say travels in
// an annotation, so that reading and writing back through v1 loses nothing.

import {
  badRequest,
  type HorizontalPodAutoscaler,
  HorizontalPodAutoscalers,
  isPlainObject,
  type MetricSpec,
  type MetricStatus,
  parseJson,
  stringifyJson,
  type V1HorizontalPodAutoscaler,
  V1HorizontalPodAutoscalers,
} from '@coracle/api';
import { normalize, shapeOf } from '@coracle/schema';
import { builtIn, convertedBy } from '../kind/served.ts';
import { autoscalerColumns, autoscalerStatus, cpuTarget, defaultAutoscaler, validateAutoscaler } from './autoscaler.ts';

const REST_ANNOTATION = 'autoscaling.coracle.dev/v2';

export const autoscalerV1Kind = builtIn(V1HorizontalPodAutoscalers, {
  defaults({ metadata, spec }) {
    spec.minReplicas ??= 1;
    if (!metadata.annotations?.[REST_ANNOTATION]) spec.targetCPUUtilizationPercentage ??= 80;
  },
  validate: (autoscaler, old) => validateAutoscaler(toV2(autoscaler), old && toV2(old)),
  columns: autoscalerColumns.map((column) => ({ ...column, cell: (object, now) => column.cell(toV2(object), now) })),
  conversion: convertedBy(HorizontalPodAutoscalers, toV2, toV1),
  subresources: { status: autoscalerStatus },
});

const isCpuTarget = ({ resource }: MetricSpec) => resource?.name === 'cpu' && resource.target.type === 'Utilization';
const isCpuStatus = ({ resource }: MetricStatus) => resource?.name === 'cpu';

export function toV1({ metadata, spec, status }: HorizontalPodAutoscaler): V1HorizontalPodAutoscaler {
  const { metrics = [], behavior, ...sharedSpec } = spec;
  const { currentMetrics, conditions, ...sharedStatus } = status;
  const target = metrics.find(isCpuTarget)?.resource?.target.averageUtilization;
  const isPlain = target !== undefined && metrics.length === 1;
  const rest = stringifyJson({ metrics: isPlain ? undefined : metrics, behavior, currentMetrics, conditions });
  return {
    kind: 'HorizontalPodAutoscaler',
    apiVersion: 'autoscaling/v1',
    metadata:
      rest === '{}' ? metadata : { ...metadata, annotations: { ...metadata.annotations, [REST_ANNOTATION]: rest } },
    spec: { ...sharedSpec, targetCPUUtilizationPercentage: target },
    status: {
      ...sharedStatus,
      currentReplicas: status.currentReplicas ?? 0,
      currentCPUUtilizationPercentage: currentMetrics?.find(isCpuStatus)?.resource?.current.averageUtilization,
    },
  };
}

export function toV2({ metadata, spec, status }: V1HorizontalPodAutoscaler): HorizontalPodAutoscaler {
  const { [REST_ANNOTATION]: rest = '{}', ...annotations } = metadata.annotations ?? {};
  const { metrics, behavior, currentMetrics, conditions } = parseRest(rest);
  const { targetCPUUtilizationPercentage: target, ...sharedSpec } = spec;
  const { currentCPUUtilizationPercentage: current, ...sharedStatus } = status;
  const draft = {
    kind: 'HorizontalPodAutoscaler',
    apiVersion: 'autoscaling/v2',
    metadata: { ...metadata, annotations },
    spec: { ...sharedSpec, metrics, behavior },
    status: { ...sharedStatus, currentMetrics, conditions },
  };
  // Anybody can write the annotation. Normalizing checks its types, which is what justifies the cast.
  const v2 = normalize(draft, shapeOf(draft.apiVersion, draft.kind)) as HorizontalPodAutoscaler;
  v2.spec.metrics = withCpuTarget(v2.spec.metrics ?? [], target);
  if (current !== undefined) {
    v2.status.currentMetrics ??= [
      { type: 'Resource', resource: { name: 'cpu', current: { averageUtilization: current } } },
    ];
  }
  defaultAutoscaler(v2);
  return v2;
}

/** The field wins over the annotation, since the field is what a v1 client edits. */
function withCpuTarget(metrics: MetricSpec[], target: number | undefined): MetricSpec[] | undefined {
  const index = metrics.findIndex(isCpuTarget);
  const wanted = target === undefined ? [] : [cpuTarget(target)];
  const merged = index < 0 ? [...metrics, ...wanted] : metrics.toSpliced(index, 1, ...wanted);
  return merged.length > 0 ? merged : undefined;
}

function parseRest(text: string): Record<string, unknown> {
  try {
    const rest = parseJson(text);
    if (isPlainObject(rest)) return rest;
  } catch {
    // Refused below, like any other value that is not an object.
  }
  throw badRequest(`the annotation ${REST_ANNOTATION} must be a JSON object; remove it, or use autoscaling/v2`);
}
