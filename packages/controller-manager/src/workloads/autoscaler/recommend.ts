import {
  isDeleting,
  isPodReady,
  isSidecar,
  type MetricSpec,
  type MetricStatus,
  type Pod,
  Quantity,
} from '@coracle/api';

/** What metrics.k8s.io reports for one pod. */
export interface PodUsage {
  readonly metadata: { readonly name: string };
  readonly containers?: readonly { readonly name: string; readonly usage?: Record<string, string> }[];
}

export interface Recommendation {
  readonly replicas: number;
  readonly status: MetricStatus;
  /** Such as `cpu resource utilization (percentage of request)`. */
  readonly description: string;
}

/** Within this share of its target, a metric asks for no change. */
const TOLERANCE = 0.1;

interface Sample {
  readonly usage: number;
  readonly target: number;
}

const total = (amounts: readonly number[]) => amounts.reduce((sum, amount) => sum + amount, 0);
const ratioOf = (samples: readonly Sample[]) =>
  total(samples.map((s) => s.usage)) / total(samples.map((s) => s.target));

/** The number of replicas that would bring one metric to its target. Throws if the metric cannot be computed. */
export function recommend(
  metric: MetricSpec,
  pods: readonly Pod[],
  usages: readonly PodUsage[],
  current: number,
): Recommendation {
  const source = metric.resource ?? metric.containerResource;
  if (!source) throw new Error(`metrics of type ${metric.type} are not supported; use Resource or ContainerResource`);
  const { name, target } = source;
  const container = metric.containerResource?.container;
  const { averageUtilization: percent } = target;
  const targetOf = (pod: Pod) =>
    percent === undefined
      ? Quantity.parse(target.averageValue ?? 0).millis
      : (requested(pod, name, container) * percent) / 100;

  const usageByPod = new Map(usages.map((usage) => [usage.metadata.name, used(usage, name, container)]));
  const [measured, starting, missing]: [Sample[], number[], number[]] = [[], [], []];
  for (const pod of pods.filter((each) => !isDeleting(each) && each.status.phase !== 'Failed')) {
    const usage = usageByPod.get(pod.metadata.name);
    // A pod that is starting up burns CPU that says nothing about the load.
    if (pod.status.phase === 'Pending' || (name === 'cpu' && !isPodReady(pod))) starting.push(targetOf(pod));
    else if (usage === undefined) missing.push(targetOf(pod));
    else measured.push({ usage, target: targetOf(pod) });
  }
  if (measured.length === 0) throw new Error('did not receive metrics for targeted pods (pods might be unready)');

  const average = Math.floor(total(measured.map(({ usage }) => usage)) / measured.length);
  const value = {
    averageValue: Quantity.fromMillis(average).toString(),
    averageUtilization: percent && Math.floor(ratioOf(measured) * percent),
  };
  return {
    replicas: replicasFor(measured, starting, missing, current),
    status: container
      ? { type: metric.type, containerResource: { name, container, current: value } }
      : { type: metric.type, resource: { name, current: value } },
    description: `${name} ${container ? 'container ' : ''}resource${percent ? ' utilization (percentage of request)' : ''}`,
  };
}

/** Pods without a usable figure damp the change: they count as idle when scaling up, and on target when scaling down. */
function replicasFor(measured: readonly Sample[], starting: number[], missing: number[], current: number): number {
  const isUp = ratioOf(measured) > 1;
  const assumed = isUp
    ? [...starting, ...missing].map((target) => ({ usage: 0, target }))
    : missing.map((target) => ({ usage: target, target }));
  const ratio = ratioOf([...measured, ...assumed]);
  if (Number.isNaN(ratio) || Math.abs(ratio - 1) <= TOLERANCE || ratio > 1 !== isUp) return current;
  const replicas = Math.ceil(ratio * (measured.length + assumed.length));
  return isUp ? Math.max(current, replicas) : Math.min(current, replicas);
}

function used({ containers = [] }: PodUsage, resource: string, only: string | undefined): number | undefined {
  const amounts = containers.filter(({ name }) => (only ?? name) === name).map(({ usage }) => usage?.[resource]);
  if (amounts.length === 0 || amounts.includes(undefined)) return undefined;
  return total(amounts.map((amount) => Quantity.parse(amount ?? 0).millis));
}

function requested({ metadata, spec }: Pod, resource: string, only: string | undefined): number {
  const containers = [...spec.containers, ...(spec.initContainers ?? []).filter(isSidecar)];
  const amounts = containers
    .filter(({ name }) => (only ?? name) === name)
    .map(({ name, resources }) => {
      const request = resources?.requests?.[resource];
      if (request === undefined)
        throw new Error(`missing request for ${resource} in container ${name} of Pod ${metadata.name}`);
      return Quantity.parse(request).millis;
    });
  return total(amounts);
}
