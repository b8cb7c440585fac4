import {
  type HorizontalPodAutoscaler,
  type HorizontalPodAutoscalerStatus,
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
import { catalogOf } from '../catalog.ts';
import type { Context } from '../context.ts';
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
    this.#note('AbleToScale', true, 'ReadyForNewScale', 'recommended size matches current size');
    if (current === 0) {
      this.#note(
        'ScalingActive',
        false,
        'ScalingDisabled',
        'scaling is disabled since the replica count of the target is zero',
      );
      return earlier;
    }

    const now = Date.now();
    const history = earlier ?? { recommendations: [{ at: now, replicas: current }], changes: [] };
    const best = await this.#recommend(scale, current).catch((error) =>
      this.#fail('ScalingActive', 'FailedGetResourceMetric', 'the HPA was unable to compute the replica count', error),
    );
    const recommended = best?.replicas ?? current;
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
    const byMetrics = replicas > current ? `${best?.description} above target` : 'All metrics below target';
    const why = Math.sign(recommended - current) === Math.sign(replicas - current) ? byMetrics : LIMIT_MESSAGES[reason];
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
    const written = await this.#scale('PUT', { ...scale, spec: { replicas } }).catch((error) =>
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
