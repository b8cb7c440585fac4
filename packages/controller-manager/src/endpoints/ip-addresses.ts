import {
  CLUSTER_IP_LABELS,
  type IPAddress,
  IPAddresses,
  ipFamily,
  isDeleting,
  type ParentReference,
  recordsClusterIp,
  type Service,
  Services,
} from '@coracle/api';
import { onChange } from '@coracle/client';
import type { Context, Reconciler } from '../framework/context.ts';
import { sameContent } from '../framework/reconciling.ts';

const clusterIpOf = (service: Service | undefined): string[] =>
  service?.spec.clusterIP && ipFamily(service.spec.clusterIP) ? [service.spec.clusterIP] : [];

const referenceTo = ({ metadata: { namespace, name } }: Service): ParentReference => ({
  group: '',
  resource: 'services',
  namespace,
  name,
});

/** A parent cannot be changed, so the record of an address that has passed to another Service is made anew. */
function isOutdated(address: IPAddress, holder: Service | undefined): boolean {
  if (!recordsClusterIp(address) || isDeleting(address)) return false;
  return !holder || !sameContent(address.spec.parentRef, referenceTo(holder));
}

/**
 * Keeps an IPAddress for each Service's cluster IP. Keys are addresses. Upstream allocates an address by creating its
 * IPAddress. Here the API server stores a claim with the Service, and the IPAddress follows.
 */
export function ipAddressController({ informers }: Context): Reconciler {
  const [services, addresses] = [informers.of(Services), informers.of(IPAddresses)];
  const holdersOf = services.index(clusterIpOf);
  const onService = onChange(services, ({ object, previous }) => [...clusterIpOf(object), ...clusterIpOf(previous)]);

  return {
    triggers: [onService, onChange(addresses)],
    async reconcile(name, { client }) {
      const [holder] = holdersOf(name);
      const address = addresses.get(name);
      if (address && isOutdated(address, holder)) await client.delete(IPAddresses, address.metadata);
      if (address || !holder) return;
      const spec = { parentRef: referenceTo(holder) };
      await client.create(IPAddresses, { metadata: { name, labels: CLUSTER_IP_LABELS }, spec });
    },
  };
}
