// Where the proxy connects for a backend. That is the Service's cluster IP if it can be: the node's rules then choose the
// pod, so the proxy need not hear of a rollout, and a second attempt goes to the pods of that moment.
import {
  type Cidr,
  cidrContains,
  type EndpointSlice,
  isLinkLocal,
  isLoopback,
  parseIpv4,
  type Service,
  type ServiceBackend,
  usableEndpoints,
} from '@coracle/api';

export interface Surroundings {
  slicesOf(service: Service): readonly EndpointSlice[];
  hasPodAt(namespace: string, address: string): boolean;
  /** Whether the nodes' rules may pass a connection to this address and port on to a pod of another namespace. */
  leadsElsewhere(namespace: string, address: string, port: number): boolean;
  /** Those of pods, Services and load balancers. */
  clusterRanges: readonly Cidr[];
}

export interface Upstream {
  /** Each is `address:port`. With none, requests get 503. */
  readonly servers: readonly string[];
  /** An endpoint that was written by hand, and that the proxy must not reach. */
  readonly refused?: string | undefined;
}

const MAX_SERVERS = 256;

export function upstreamOf({ service, port }: ServiceBackend, surroundings: Surroundings): Upstream {
  const endpoints = surroundings.slicesOf(service).flatMap(({ ports, endpoints = [] }) => {
    const number = ports?.find(({ name = '' }) => name === (port.name ?? ''))?.port ?? 0;
    if (number < 1 || number > 65_535) return [];
    return endpoints.map(({ addresses: [address = ''], conditions }) => ({
      address,
      server: `${address}:${number}`,
      conditions,
      isAllowed: mayReach(service.metadata.namespace, address, number, surroundings),
    }));
  });
  const allowed = endpoints.filter(({ isAllowed }) => isAllowed);
  const usable = usableEndpoints(allowed);
  if (usable.length > 0 && allowed.length === endpoints.length && spreadsRequests(service))
    return { servers: [`${service.spec.clusterIP}:${port.port}`] };

  // A selector's slices may list a pod for a moment after it has gone, which is nobody's fault.
  const refused = hasSelector(service) ? undefined : endpoints.find(({ isAllowed }) => !isAllowed)?.address;
  return { servers: [...new Set(usable.map(({ server }) => server))].sort().slice(0, MAX_SERVERS), refused };
}

/** NetworkPolicies admit the proxy as a whole, so one namespace must not be able to point it at another's pods. */
function mayReach(namespace: string, address: string, port: number, surroundings: Surroundings): boolean {
  const { hasPodAt, leadsElsewhere, clusterRanges } = surroundings;
  const number = parseIpv4(address);
  if (number === undefined || address.startsWith('0.') || isLoopback(address) || isLinkLocal(address)) return false;
  if (hasPodAt(namespace, address)) return true;
  return !clusterRanges.some((range) => cidrContains(range, number)) && !leadsElsewhere(namespace, address, port);
}

const hasSelector = ({ spec }: Service) => Object.keys(spec.selector ?? {}).length > 0;

/** Whether the cluster IP gives one client all of the Service's pods, and nothing else. */
function spreadsRequests(service: Service): boolean {
  const { clusterIP = '', sessionAffinity, internalTrafficPolicy } = service.spec;
  const isPlain = sessionAffinity !== 'ClientIP' && internalTrafficPolicy !== 'Local';
  return isPlain && hasSelector(service) && parseIpv4(clusterIP) !== undefined;
}
