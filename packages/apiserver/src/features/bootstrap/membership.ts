import { isConflict, isNotFound, type Lease, Leases, microTimestamp } from '@coracle/api';
import type { ServerContext } from '../../core/request/context.ts';
import type { ServerAddress } from './endpoints.ts';

export const RENEW_INTERVAL_MS = 5000;
const LEASE_SECONDS = 15;
/**
 * A lone server's renewals would be most of an idle cluster's work. Others still give it only `LEASE_SECONDS` from
 * when they first see it, which is enough because it renews as soon as one joins.
 */
const LONE_LEASE_SECONDS = 120;
const NAMESPACE = 'kube-system';
const IDENTITY_LABEL = 'apiserver.kubernetes.io/identity';

/** Which API servers are alive. Each keeps a Lease whose holder is its address. */
export class Membership {
  readonly #context: ServerContext;
  readonly #holder: string;
  readonly #own: { namespace: string; name: string };
  /** By this server's clock, so that machines need not agree on the time. */
  readonly #members = new Map<string, { lease: Lease; renewedAt: number }>();

  constructor(context: ServerContext, { ip, port }: ServerAddress, onJoinOrLeave: () => void) {
    this.#context = context;
    this.#holder = `${ip}:${port}`;
    this.#own = { namespace: NAMESPACE, name: `apiserver-${ip.replaceAll('.', '-')}-${port}` };
    context.store.follow(Leases, ({ type, entry }) => {
      if (entry.namespace !== NAMESPACE || !entry.name.startsWith('apiserver-')) return;
      if (!entry.object.metadata.labels?.[IDENTITY_LABEL]) return;
      if (type === 'DELETED') this.#members.delete(entry.name);
      else this.#members.set(entry.name, { lease: entry.object, renewedAt: performance.now() });
      if (type !== 'MODIFIED') onJoinOrLeave();
    });
  }

  servers(): ServerAddress[] {
    return [...this.#members.values()].flatMap(({ lease }) => {
      const [, ip, port] = /^([\d.]+):(\d+)$/.exec(lease.spec?.holderIdentity ?? '') ?? [];
      return ip ? { ip, port: Number(port) } : [];
    });
  }

  async renew(): Promise<void> {
    const { objects } = this.#context;
    const own = this.#members.get(this.#own.name);
    const isAlone = this.#members.size === (own ? 1 : 0);
    const leaseDurationSeconds = isAlone ? LONE_LEASE_SECONDS : LEASE_SECONDS;
    if (own && isAlone && performance.now() - own.renewedAt < (LONE_LEASE_SECONDS * 1000) / 3) return;
    const spec = { holderIdentity: this.#holder, leaseDurationSeconds, renewTime: microTimestamp() };
    if (own) await objects.update(Leases, this.#own, (lease) => void Object.assign(lease, { spec }));
    else
      await objects.ensure(Leases, {
        metadata: { ...this.#own, labels: { [IDENTITY_LABEL]: 'kube-apiserver' } },
        spec,
      });
  }

  async dropSilent(): Promise<void> {
    for (const { lease, renewedAt } of [...this.#members.values()]) {
      const isSilent = performance.now() - renewedAt > LEASE_SECONDS * 1000;
      if (isSilent && lease.metadata.name !== this.#own.name) await this.#drop(lease);
    }
  }

  async leave(): Promise<void> {
    const own = this.#members.get(this.#own.name);
    if (own) await this.#drop(own.lease);
  }

  async #drop({ metadata }: Lease): Promise<void> {
    const preconditions = { resourceVersion: metadata.resourceVersion };
    await this.#context.objects.delete(Leases, metadata, { preconditions }).catch((error) => {
      // Another server was first, or the lease was renewed after all.
      if (!isNotFound(error) && !isConflict(error)) throw error;
    });
  }
}
