import {
  type HorizontalPodAutoscaler,
  type HorizontalPodAutoscalerStatus,
  HorizontalPodAutoscalers,
  type KubeObject,
  matchesSelector,
  messageOf,
  Pods,
  parseSelector,
  type Resource,
  type Scale,
  setCondition,
  timestamp,
} from '@coracle/api';
import type { Client } from '@coracle/client';
import { catalogOf } from '../../framework/catalog.ts';
import type { Context } from '../../framework/context.ts';
import { LIMIT_MESSAGES, limitScale, remember, type ScalingHistory } from './behavior.ts';
import { type PodUsage, type Recommendation, recommend } from './recommend.ts';

const PodMetrics: Resource<KubeObject & PodUsage> = {
  apiVersion: 'metrics.k8s.io/v1beta1',
  kind: 'PodMetrics',
  plural: 'pods',
  namespaced: true,
};

/** One look at an autoscaler's target and metrics. What goes wrong is reported in `status`, and tried again next round. */
export class Round {
  readonly status: HorizontalPodAutoscalerStatus;
  readonly #context: Context;
  readonly #client: Client;
  readonly #autoscaler: HorizontalPodAutoscaler;

  constructor(context: Context, client: Client, autoscaler: HorizontalPodAutoscaler) {
    this.#context = context;
    this.#client = client;
    this.#autoscaler = autoscaler;
    this.status = { ...autoscaler.status, observedGeneration: autoscaler.metadata.generation };
  }

  /** Resolves to the history for the next round. */
  async run(earlier: ScalingHistory | undefined): Promise<ScalingHistory | undefined> {
    const scale = await this.#scale('GET').catch((error) =>
      this.#fail(
        'AbleToScale',
        'FailedGetScale',
        `the HPA controller was unable to get the target's current scale`,
        error,
      ),
    );
    if (!scale) return earlier;
    const current = scale.spec.replicas ?? 0;
    Object.assign(this.status, { currentReplicas: current, desiredReplicas: current });
    this.#note(
      'AbleToScale',
      true,
      'SucceededGetScale',
      "the HPA controller was able to get the target's current scale",
    );
    if (current === 0) {
      this.#note(
        'ScalingActive',
        false,
        'ScalingDisabled',
        'scaling is disabled since the replica count of the target is zero',
      );
      return earlier;
    }

    const { minReplicas = 1, maxReplicas } = this.#autoscaler.spec;
    if (current < minReplicas)
      await this.#rescale(scale, minReplicas, 'Current number of replicas below Spec.MinReplicas');
    else if (current > maxReplicas)
      await this.#rescale(scale, maxReplicas, 'Current number of replicas above Spec.MaxReplicas');
    else if (!this.#hasRival()) return this.#followMetrics(scale, current, earlier);
    return earlier;
  }

  /** Two autoscalers would undo each other's work, so neither acts. */
  #hasRival(): boolean {
    const {
      metadata,
      spec: { scaleTargetRef: target },
    } = this.#autoscaler;
    const names = this.#context.informers
      .of(HorizontalPodAutoscalers)
      .inNamespace(metadata.namespace)
      .filter(
        ({
          spec: {
            scaleTargetRef: { kind, name },
          },
        }) => kind === target.kind && name === target.name,
      )
      .map((each) => each.metadata.name);
    if (names.length < 2) return false;
    this.#fail(
      'ScalingActive',
      'AmbiguousSelector',
      'the pods are controlled by multiple HPAs',
      names.sort().join(', '),
    );
    return true;
  }

  async #followMetrics(scale: Scale, current: number, earlier: ScalingHistory | undefined) {
    const now = Date.now();
    const history = earlier ?? { recommendations: [{ at: now, replicas: current }], changes: [] };
    const best = await this.#recommend(scale, current).catch((error) => {
      this.#context.events.warning(this.#autoscaler, 'FailedComputeMetricsReplicas', messageOf(error));
      return this.#fail(
        'ScalingActive',
        'FailedGetResourceMetric',
        'the HPA was unable to compute the replica count',
        error,
      );
    });
    if (!best) return history;
    this.#note('AbleToScale', true, 'ReadyForNewScale', 'recommended size matches current size');
    const recommended = best.replicas;
    const { replicas, reason } = limitScale(this.#autoscaler.spec, current, recommended, history, now);
    this.#note('ScalingLimited', reason !== 'DesiredWithinRange', reason, LIMIT_MESSAGES[reason]);
    if (reason === 'DesiredWithinRange' && replicas !== recommended) {
      this.#note(
        'AbleToScale',
        true,
        replicas > recommended ? 'ScaleDownStabilized' : 'ScaleUpStabilized',
        'recent recommendations hold the size where it is',
      );
    }
    const why = replicas > current ? `${best.description} above target` : 'All metrics below target';
    const rescaled = replicas !== current && (await this.#rescale(scale, replicas, why));
    return remember(history, recommended, rescaled ? replicas - current : 0, now);
  }

  /** The highest recommendation. While any metric is missing, the others may scale up but not down. */
  async #recommend({ status: { selector } }: Scale, current: number): Promise<Recommendation | undefined> {
    const {
      metadata: { namespace },
      spec,
    } = this.#autoscaler;
    this.status.currentMetrics = undefined;
    if (!selector) throw new Error("the target's scale has no selector");
    const parsed = parseSelector(selector);
    const pods = this.#context.informers
      .of(Pods)
      .inNamespace(namespace)
      .filter((pod) => matchesSelector(parsed, pod.metadata.labels));
    const usages = await this.#client.list(PodMetrics, { namespace, labelSelector: selector, timeoutMs: 10_000 });
    const results = await Promise.allSettled(
      (spec.metrics ?? []).map(async (metric) => recommend(metric, pods, usages.items, current)),
    );
    const computed = results.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []));
    const failure = results.find((result) => result.status === 'rejected');
    const [best] = computed.toSorted((a, b) => b.replicas - a.replicas);
    if (failure && (best?.replicas ?? 0) <= current) throw failure.reason;
    this.status.currentMetrics = results.map((result) =>
      result.status === 'fulfilled' ? result.value.status : { type: '' },
    );
    this.#note(
      'ScalingActive',
      true,
      'ValidMetricFound',
      `the HPA was able to successfully calculate a replica count from ${best?.description}`,
    );
    return best;
  }

  async #rescale(scale: Scale, replicas: number, why: string): Promise<boolean> {
    // Without its version, so that a change of the target's status meanwhile does not cost a whole round.
    const metadata = { ...scale.metadata, resourceVersion: '' };
    const written = await this.#scale('PUT', { ...scale, metadata, spec: { replicas } }).catch((error) =>
      this.#fail('AbleToScale', 'FailedUpdateScale', 'the HPA controller was unable to update the target scale', error),
    );
    if (!written) return false;
    Object.assign(this.status, { desiredReplicas: replicas, lastScaleTime: timestamp() });
    this.#note(
      'AbleToScale',
      true,
      'SucceededRescale',
      `the HPA controller was able to update the target scale to ${replicas}`,
    );
    this.#context.events.normal(this.#autoscaler, 'SuccessfulRescale', `New size: ${replicas}; reason: ${why}`);
    return true;
  }

  async #scale(method: 'GET' | 'PUT', body?: Scale): Promise<Scale> {
    const {
      metadata: { namespace },
      spec: { scaleTargetRef },
    } = this.#autoscaler;
    const resource = this.#context.shared(catalogOf).byReference(scaleTargetRef)?.resource;
    if (!resource)
      throw new Error(`no matches for kind "${scaleTargetRef.kind}" in version "${scaleTargetRef.apiVersion ?? ''}"`);
    return this.#client.subresource<Scale>(method, resource, { namespace, name: scaleTargetRef.name }, 'scale', {
      body,
    });
  }

  #note(type: string, holds: boolean, reason: string, message: string): void {
    this.status.conditions = setCondition(this.status.conditions, {
      type,
      status: holds ? 'True' : 'False',
      reason,
      message,
    });
  }

  #fail(type: string, reason: string, what: string, error: unknown): undefined {
    this.#note(type, false, reason, `${what}: ${messageOf(error)}`);
    this.#context.events.warning(this.#autoscaler, reason, messageOf(error));
  }
}
