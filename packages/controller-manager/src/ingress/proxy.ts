// Keeps the proxy's objects as they should be, and says whether it serves.
import {
  type DaemonSet,
  DaemonSets,
  type Draft,
  INGRESS_PROXY,
  isPodReady,
  type KubeObject,
  objectKey,
  type Pod,
  Pods,
  Secrets,
  type Service,
  Services,
} from '@coracle/api';
import { type Client, type Informer, onChange, type Trigger } from '@coracle/client';
import type { Context } from '../framework/context.ts';
import { PLACEHOLDER } from './haproxy.ts';
import { MANAGED_BY, proxyDaemonSet, proxySecret, proxyService } from './proxy-objects.ts';

export type ProxyState = { ready: true } | { ready: false; fault?: string | undefined };

export const isProxyObject = ({ metadata }: KubeObject): boolean => objectKey(metadata) === objectKey(INGRESS_PROXY);

export class IngressProxy {
  readonly #context: Context;
  readonly #secrets;
  readonly #daemonSets;
  readonly #services;
  readonly #pods;
  /** By kind: what was last applied, and the version that came of it. */
  readonly #applied = new Map<string, { json: string; version: string }>();

  constructor(context: Context) {
    const { informers } = context;
    const { namespace, name } = INGRESS_PROXY;
    this.#context = context;
    this.#secrets = informers.of(Secrets, { namespace, fieldSelector: `metadata.name=${name}` });
    this.#daemonSets = informers.of(DaemonSets);
    this.#services = informers.of(Services);
    this.#pods = informers.of(Pods);
  }

  /** They wake `key` when one of the proxy's objects or pods changes. */
  triggers(key: string): Trigger[] {
    const ifOwn = ({ object }: { object: KubeObject }) => (isProxyObject(object) ? [key] : []);
    const isOwnPod = ({ metadata }: Pod) =>
      metadata.namespace === INGRESS_PROXY.namespace && metadata.name.startsWith(INGRESS_PROXY.name);
    return [
      onChange(this.#secrets, ifOwn),
      onChange(this.#daemonSets, ifOwn),
      onChange(this.#services, ifOwn),
      onChange(this.#pods, ({ object }) => (isOwnPod(object) ? [key] : [])),
    ];
  }

  get service(): Service | undefined {
    const service = this.#services.get(INGRESS_PROXY);
    return service?.metadata.labels?.[MANAGED_BY.key] === MANAGED_BY.value ? service : undefined;
  }

  get address(): string | undefined {
    const { spec, status } = this.service ?? {};
    return spec?.type === 'LoadBalancer' ? status?.loadBalancer?.ingress?.[0]?.ip : spec?.clusterIP;
  }

  get state(): ProxyState {
    const daemonSet = this.#daemonSets.get(INGRESS_PROXY);
    return daemonSet ? stateOf(daemonSet, this.#pods.controlledBy(daemonSet)) : { ready: false };
  }

  async run(client: Client, files: Record<string, string>): Promise<void> {
    const service = await this.#apply(client, this.#services, proxyService(this.#context.settings.loadBalancerRange));
    const placeholder = await this.#placeholder();
    await this.#apply(client, this.#secrets, proxySecret(service, { ...files, [PLACEHOLDER]: placeholder }));
    await this.#apply(client, this.#daemonSets, proxyDaemonSet(service));
  }

  /** The Service owns the rest. */
  async remove(client: Client): Promise<void> {
    if (this.service) await client.delete(Services, this.service.metadata);
  }

  async #placeholder(): Promise<string> {
    const stored = this.#secrets.get(INGRESS_PROXY)?.data?.[PLACEHOLDER];
    if (stored) return Buffer.from(stored, 'base64').toString();
    const { selfSigned } = await import('../certificates/x509.ts');
    return selfSigned('Coracle Ingress placeholder');
  }

  /** By server-side apply, which leaves alone what a user has added, such as a node selector. */
  async #apply<T extends KubeObject>(client: Client, informer: Informer<T>, wanted: Draft<T>): Promise<T> {
    const { resource } = informer;
    const [present, last, json] = [
      informer.get(INGRESS_PROXY),
      this.#applied.get(resource.kind),
      JSON.stringify(wanted),
    ];
    if (present && last?.json === json && last.version === present.metadata.resourceVersion) return present;
    const written = await client.apply(resource, wanted, { fieldManager: 'ingress-controller', force: true });
    this.#applied.set(resource.kind, { json, version: written.metadata.resourceVersion });
    return written;
  }
}

function stateOf({ status }: DaemonSet, pods: readonly Pod[]): ProxyState {
  if (pods.some(isPodReady)) return { ready: true };
  if (status.observedGeneration && !status.desiredNumberScheduled)
    return { ready: false, fault: 'it needs a real node that has no taint' };
  const waits = pods.flatMap((pod) => pod.status.containerStatuses?.[0]?.state?.waiting ?? []);
  return {
    ready: false,
    fault: waits.find(({ reason, message }) => message && reason !== 'ImagePullBackOff')?.message,
  };
}
