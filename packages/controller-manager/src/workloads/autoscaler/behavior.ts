import type { HorizontalPodAutoscalerSpec, HPAScalingRules } from '@coracle/api';

interface TimestampedReplicas {
  readonly at: number;
  readonly replicas: number;
}

export interface ScalingHistory {
  readonly recommendations: readonly TimestampedReplicas[];
  /** Each holds the replicas added, or as a negative number those removed. */
  readonly changes: readonly TimestampedReplicas[];
}

export interface LimitedScale {
  readonly replicas: number;
  /** For the ScalingLimited condition. */
  readonly reason: keyof typeof LIMIT_MESSAGES;
}

export const LIMIT_MESSAGES = {
  DesiredWithinRange: 'the desired count is within the acceptable range',
  TooManyReplicas: 'the desired replica count is more than the maximum replica count',
  TooFewReplicas: 'the desired replica count is less than the minimum replica count',
  ScaleUpLimit: 'the desired replica count is increasing faster than the maximum scale rate',
  ScaleDownLimit: 'the desired replica count is decreasing faster than the maximum scale rate',
};

const ALL_IN_15_SECONDS = { type: 'Percent', value: 100, periodSeconds: 15 };
const DEFAULT_UP = {
  stabilizationWindowSeconds: 0,
  policies: [ALL_IN_15_SECONDS, { type: 'Pods', value: 4, periodSeconds: 15 }],
};
const DEFAULT_DOWN = { stabilizationWindowSeconds: 300, policies: [ALL_IN_15_SECONDS] };

const within = (timestamped: readonly TimestampedReplicas[], seconds: number, now: number) =>
  timestamped.filter(({ at }) => at > now - seconds * 1000).map(({ replicas }) => replicas);

/** Tempers a recommendation by the stabilization windows, the rate policies, and the minimum and maximum. */
export function limitScale(
  spec: HorizontalPodAutoscalerSpec,
  current: number,
  recommended: number,
  history: ScalingHistory,
  now: number,
): LimitedScale {
  const up = { ...DEFAULT_UP, ...spec.behavior?.scaleUp };
  const down = { ...DEFAULT_DOWN, ...spec.behavior?.scaleDown };
  const floor = Math.min(recommended, ...within(history.recommendations, up.stabilizationWindowSeconds, now));
  const ceiling = Math.max(recommended, ...within(history.recommendations, down.stabilizationWindowSeconds, now));
  const stable = Math.min(ceiling, Math.max(floor, current));

  const most = spec.behavior ? current + allowedStep(up, 1, current, history, now) : Math.max(2 * current, 4);
  const least = current - allowedStep(down, -1, current, history, now);
  const { minReplicas = 1, maxReplicas } = spec;
  const paced = Math.min(most, Math.max(least, stable));
  if (stable > maxReplicas && paced >= maxReplicas) return { replicas: maxReplicas, reason: 'TooManyReplicas' };
  if (stable < minReplicas && paced <= minReplicas) return { replicas: minReplicas, reason: 'TooFewReplicas' };
  const replicas = Math.min(maxReplicas, Math.max(minReplicas, paced));
  return {
    replicas,
    reason: stable > most ? 'ScaleUpLimit' : stable < least ? 'ScaleDownLimit' : 'DesiredWithinRange',
  };
}

function allowedStep(
  rules: HPAScalingRules,
  direction: 1 | -1,
  current: number,
  history: ScalingHistory,
  now: number,
): number {
  if (rules.selectPolicy === 'Disabled') return 0;
  const steps = (rules.policies ?? []).map(({ type, value, periodSeconds }) => {
    const changed = within(history.changes, periodSeconds, now).reduce((sum, change) => sum + change, 0);
    const allowance = type === 'Pods' ? value : Math.ceil(((current - changed) * value) / 100);
    return Math.max(0, allowance - direction * changed);
  });
  return rules.selectPolicy === 'Min' ? Math.min(...steps) : Math.max(0, ...steps);
}

/** No stabilization window or policy period is longer than an hour. */
export function remember(history: ScalingHistory, recommended: number, change: number, now: number): ScalingHistory {
  const extend = (timestamped: readonly TimestampedReplicas[], replicas: number) => [
    ...timestamped.filter(({ at }) => at > now - 3_600_000),
    { at: now, replicas },
  ];
  return {
    recommendations: extend(history.recommendations, recommended),
    changes: change === 0 ? history.changes : extend(history.changes, change),
  };
}
