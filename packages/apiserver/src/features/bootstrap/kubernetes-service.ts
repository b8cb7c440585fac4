import {
  type Cidr,
  cidrAddress,
  type Draft,
  EndpointSlices,
  Endpoints,
  equalJson,
  isNotFound,
  type KubeObject,
  messageOf,
  type Resource,
  SERVICE_NAME_LABEL,
  Services,
} from '@coracle/api';
import { type FlagValues, flag, flagTypes } from '@coracle/component';
import type { ServerContext } from '../../core/request/context.ts';
import type { Extension } from '../../core/request/interfaces.ts';
import { ensureDefaultServiceCidr } from './default-service-cidr.ts';
import { ensureDnsService } from './dns-service.ts';
import { planEndpoints, planSlices, SERVICE_NAME, type ServerAddress } from './endpoints.ts';
import { Membership, RENEW_INTERVAL_MS } from './membership.ts';
import { ensureSystemNamespaces } from './system-namespaces.ts';

const NAMESPACE = 'default';

export const kubernetesServiceFlags = {
  endpointReconcilerType: flag(
    flagTypes.oneOf('lease', 'none'),
    'lease',
    'none leaves the kubernetes Service without endpoints',
  ),
};

/** Keeps the `kubernetes` Service, by which pods reach the API, pointed at the live API servers. */
export function createKubernetesService(
  context: ServerContext<
    FlagValues<typeof kubernetesServiceFlags> & { serviceClusterIpRange: Cidr; dnsService: boolean }
  >,
  self: ServerAddress,
): Extension & { withdraw(): Promise<void> } {
  const { store, objects, flags, log } = context;
  let timer: NodeJS.Timeout | undefined;
  let turn = Promise.resolve();
  const membership = new Membership(context, self, () => timer && inTurn(renew));

  /** A failure waits for the next renewal: a full etcd must not keep the server from serving deletes. */
  function inTurn(work: () => Promise<void>): Promise<void> {
    turn = turn
      .then(work)
      .catch((error) => log.warn({ reason: messageOf(error) }, 'could not update the kubernetes Service'));
    return turn;
  }

  async function renew(): Promise<void> {
    await ensureSystemNamespaces(objects);
    const dns =
      flags.dnsService &&
      ensureDnsService(context).catch((error) =>
        log.warn({ reason: messageOf(error) }, 'could not create the kube-dns Service'),
      );
    await Promise.all([ensureService(), dns, ensureDefaultServiceCidr(context), membership.renew()]);
    await membership.dropSilent();
    await publish();
  }

  function ensureService(): Promise<void> {
    return objects.ensure(Services, {
      metadata: {
        namespace: NAMESPACE,
        name: SERVICE_NAME,
        labels: { component: 'apiserver', provider: 'kubernetes' },
      },
      spec: {
        clusterIP: cidrAddress(flags.serviceClusterIpRange, 1),
        ports: [{ name: 'https', port: 443, targetPort: self.port }],
      },
    });
  }

  async function publish(): Promise<void> {
    const servers = membership.servers();
    // The last server to stop stays listed, so that pods reach it the moment that it is back.
    if (servers.length === 0 || flags.endpointReconcilerType === 'none') return;
    const slices = planSlices(servers);
    const skipMirror = { 'endpointslice.kubernetes.io/skip-mirror': 'true' };
    await Promise.all([
      converge(Endpoints, SERVICE_NAME, { metadata: { labels: skipMirror } }, planEndpoints(servers)),
      ...[...slices].map(([name, content]) =>
        converge(
          EndpointSlices,
          name,
          { metadata: { labels: { [SERVICE_NAME_LABEL]: SERVICE_NAME } }, addressType: 'IPv4' },
          content,
        ),
      ),
    ]);
    for (const { name } of store.list(EndpointSlices, NAMESPACE).filter(({ name }) => /^kubernetes-\d+$/.test(name))) {
      const isOurs =
        store.get(EndpointSlices, NAMESPACE, name)?.object.metadata.labels?.[SERVICE_NAME_LABEL] === SERVICE_NAME;
      if (!isOurs || slices.has(name)) continue;
      await objects.delete(EndpointSlices, { namespace: NAMESPACE, name }).catch((error) => {
        if (!isNotFound(error)) throw error;
      });
    }
  }

  /** The content goes in by an update, which is not validated: a cluster without nodes advertises loopback. */
  async function converge<T extends KubeObject>(
    resource: Resource<T>,
    name: string,
    blank: Draft<T>,
    content: Partial<T>,
  ) {
    await objects.ensure(resource, { ...blank, metadata: { ...blank.metadata, namespace: NAMESPACE, name } });
    const current = store.get(resource, NAMESPACE, name)?.object;
    if (equalJson(current, { ...current, ...content })) return;
    await objects.update(resource, { namespace: NAMESPACE, name }, (object) => void Object.assign(object, content));
  }

  return {
    async bootstrap() {
      await inTurn(renew);
      let isRenewing = false;
      timer ??= setInterval(async () => {
        if (isRenewing) return;
        isRenewing = true;
        await inTurn(renew);
        isRenewing = false;
      }, RENEW_INTERVAL_MS);
    },
    withdraw() {
      clearInterval(timer);
      timer = undefined;
      return inTurn(() => membership.leave().then(publish));
    },
  };
}
