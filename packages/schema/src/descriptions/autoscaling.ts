import type { Descriptions } from './format.ts';
import { conditionOf, conditions, observedGeneration, specAndStatus } from './recurring.ts';

const CrossVersionObjectReference = {
  _: "Names an object in the autoscaler's namespace.",
  apiVersion: 'Its group and version, such as apps/v1.',
  kind: 'Its kind, such as Deployment.',
  name: 'Its `metadata.name`.',
};

const autoscalerSpec = {
  _: 'What to scale, between which limits, and toward what goal.',
  scaleTargetRef: 'The workload to scale. Any kind with a scale subresource will do.',
  minReplicas: 'It never scales below this. Default 1.',
  maxReplicas: 'It never scales above this, which must be at least `minReplicas`.',
};

const autoscalerStatus = {
  _: 'What the autoscaler last measured and decided.',
  observedGeneration,
  lastScaleTime: 'When it last changed the count of pods.',
  currentReplicas: 'How many replicas the workload had when it last looked.',
  desiredReplicas: 'How many replicas it last decided on.',
};

export const autoscalingV1: Descriptions = {
  HorizontalPodAutoscaler: {
    _: 'Adds pods to a workload or removes them, to hold their CPU use near a target. Version v2 has other metrics too.',
    ...specAndStatus,
  },
  HorizontalPodAutoscalerSpec: {
    ...autoscalerSpec,
    targetCPUUtilizationPercentage: 'The CPU use to aim for, in percent of what the pods request. Default 80.',
  },
  HorizontalPodAutoscalerStatus: {
    ...autoscalerStatus,
    currentCPUUtilizationPercentage: 'The CPU use that was measured, in percent of what the pods request.',
  },
  CrossVersionObjectReference,
  Scale: {
    _: "A workload's count of replicas, in the same form for every kind. `kubectl scale` and autoscalers write it.",
    ...specAndStatus,
  },
  ScaleSpec: { _: 'The size that a workload should have.', replicas: "Setting this sets the workload's own count." },
  ScaleStatus: {
    _: 'The size that a workload has.',
    replicas: 'How many pods it has now.',
    selector: 'The label selector for its pods, as text such as "app=web".',
  },
};

const target = 'The value to hold the metric at.';
const current = 'The value that was last measured.';
const metric = 'Which metric to read.';
const name = 'Which resource to measure: cpu or memory.';
const container = 'The container to measure in each pod.';
const describedObject = 'The object that the metric is about.';

const metricSources = {
  type: 'Resource, ContainerResource, Pods, Object or External. The field of that name must be set, and no other.',
  resource: 'The CPU or memory that the pods use.',
  containerResource: 'The CPU or memory that one container of each pod uses.',
  pods: 'A custom metric that each pod has, such as requests per second.',
  object: 'A custom metric of one other object, such as an Ingress.',
  external: 'A metric from outside the cluster, such as the length of a queue.',
};

export const autoscalingV2: Descriptions = {
  HorizontalPodAutoscaler: {
    _: 'Adds pods to a workload or removes them, to hold a metric such as CPU use near a target.',
    ...specAndStatus,
  },
  HorizontalPodAutoscalerSpec: {
    ...autoscalerSpec,
    metrics: 'What to measure. The metric that calls for the most pods wins. By default, CPU at 80% of the requests.',
    behavior: 'Limits on how fast it scales, in each direction.',
  },
  CrossVersionObjectReference,
  HorizontalPodAutoscalerBehavior: {
    _: 'Damps scaling, so that the count does not swing back and forth.',
    scaleUp: 'For adding pods. By default it may double them or add 4, whichever is more, every 15 seconds.',
    scaleDown: 'For removing pods. By default it waits until the load has been lower for 300 seconds.',
  },
  HPAScalingRules: {
    _: 'How fast to scale in one direction.',
    stabilizationWindowSeconds:
      'It goes by the most cautious recommendation of this many past seconds, up to 3600. Default 0 upward and 300 downward.',
    policies: 'Each allows a certain change in a certain time.',
    selectPolicy:
      'Max (the default) follows the policy that allows most, and Min the strictest. Disabled stops all scaling this way.',
    tolerance: 'Alpha. How far the metric may be off its target, as a fraction, before anything is done. Default 0.1.',
  },
  HPAScalingPolicy: {
    _: 'The largest change that is allowed within a period.',
    type: 'The unit of `value`: Pods or Percent.',
    value: 'How large the change may be. At least 1.',
    periodSeconds: 'How long the period is, from 1 to 1800.',
  },
  MetricSpec: { _: 'One metric to scale by, with its target.', ...metricSources },
  ResourceMetricSource: { _: 'Scales by CPU or memory, averaged over the pods.', name, target },
  ContainerResourceMetricSource: {
    _: 'Scales by one container, so that sidecars do not count.',
    name,
    container,
    target,
  },
  PodsMetricSource: { _: 'Scales by a custom metric, averaged over the pods.', metric, target },
  ObjectMetricSource: { _: 'Scales by a custom metric of a single object.', describedObject, metric, target },
  ExternalMetricSource: { _: 'Scales by a metric that belongs to no object.', metric, target },
  MetricIdentifier: {
    _: 'Names a metric.',
    name: 'What the metrics server calls it.',
    selector: 'Narrows it to the series that have these labels.',
  },
  MetricTarget: {
    _: 'The goal for a metric, in one of three forms.',
    type: 'Which form is given: Utilization, AverageValue or Value.',
    averageUtilization: 'The goal in percent of what the pods request. Only for CPU and memory.',
    averageValue: 'The goal as an amount for each pod, such as 500m.',
    value: 'The goal as one total, whatever the count of pods.',
  },
  HorizontalPodAutoscalerStatus: {
    ...autoscalerStatus,
    currentMetrics: 'The latest reading of each metric.',
    conditions,
  },
  HorizontalPodAutoscalerCondition: conditionOf('an autoscaler', 'AbleToScale, ScalingActive or ScalingLimited.'),
  MetricStatus: { _: 'The latest reading of one metric.', ...metricSources },
  ResourceMetricStatus: { _: "A reading of the pods' CPU or memory.", name, current },
  ContainerResourceMetricStatus: { _: "A reading of one container's CPU or memory.", name, container, current },
  PodsMetricStatus: { _: "A reading of the pods' custom metric.", metric, current },
  ObjectMetricStatus: { _: "A reading of a single object's custom metric.", describedObject, metric, current },
  ExternalMetricStatus: { _: 'A reading of a metric that belongs to no object.', metric, current },
  MetricValueStatus: {
    _: 'A measured value, in the forms that apply to it.',
    averageUtilization: 'In percent of what the pods request.',
    averageValue: 'As an amount for each pod.',
    value: 'As one total.',
  },
};
