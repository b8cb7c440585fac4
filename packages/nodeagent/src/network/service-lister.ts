import {
  type EndpointSlice,
  EndpointSlices,
  objectKey,
  SERVICE_NAME_LABEL,
  type Service,
  Services,
} from '@coracle/api';
import type { Cache, Informers } from '@coracle/client';

/** The cluster's Services and their endpoints, as the Service rules and DNS read them. */
export interface ServiceLister {
  service(namespace: string, name: string): Service | undefined;
  servicesIn(namespace: string): Service[];
  slicesOf(service: Service): EndpointSlice[];
  /** The Services that have this cluster IP, or list it as an endpoint. */
  servicesAt(address: string): Service[];
}

export function createServiceLister(informers: Informers): ServiceLister {
  return listerOver(informers.of(Services), informers.of(EndpointSlices));
}

export function listerOver(services: Cache<Service>, slices: Cache<EndpointSlice>): ServiceLister {
  const serviceKey = ({ metadata: { namespace, labels } }: EndpointSlice) =>
    objectKey({ namespace, name: labels?.[SERVICE_NAME_LABEL] ?? '' });

  const slicesByService = slices.index((slice) => (slice.addressType === 'IPv4' ? [serviceKey(slice)] : []));
  const slicesByAddress = slices.index((slice) => slice.endpoints?.map((endpoint) => endpoint.addresses[0]) ?? []);
  const byClusterIp = services.index((service) => [service.spec.clusterIP]);

  return {
    service: (namespace, name) => services.get({ namespace, name }),
    servicesIn: (namespace) => services.inNamespace(namespace),
    slicesOf: (service) => slicesByService(objectKey(service.metadata)),
    servicesAt: (address) => [
      ...new Set([
        ...byClusterIp(address),
        ...slicesByAddress(address).flatMap((each) => services.get(serviceKey(each)) ?? []),
      ]),
    ],
  };
}
