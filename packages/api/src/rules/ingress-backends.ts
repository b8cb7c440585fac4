// What the backend of an Ingress's rule stands for: one port of a Service in the Ingress's own namespace.
import type { Ingress, IngressBackend, Service, ServicePort } from '../objects/kinds.generated.ts';

export type FindService = (namespace: string, name: string) => Service | undefined;

export interface BackendProtocol {
  readonly http2: boolean;
  readonly tls: boolean;
}

export interface ServiceBackend {
  readonly service: Service;
  readonly port: ServicePort;
  readonly protocol: BackendProtocol;
}

/** Requests for a backend with a `fault` are answered with 503. */
export type ResolvedBackend = ServiceBackend | { readonly fault: string };

const BACKEND_PROTOCOL = 'nginx.ingress.kubernetes.io/backend-protocol';

/** By a Service port's `appProtocol`, or by ingress-nginx's annotation. */
const PROTOCOLS = new Map<string, BackendProtocol>([
  ['http', { http2: false, tls: false }],
  ['https', { http2: false, tls: true }],
  ['kubernetes.io/wss', { http2: false, tls: true }],
  ['kubernetes.io/h2c', { http2: true, tls: false }],
  ['h2c', { http2: true, tls: false }],
  ['grpc', { http2: true, tls: false }],
  ['grpcs', { http2: true, tls: true }],
]);

const protocolNamed = (name = '') => PROTOCOLS.get(name.trim().toLowerCase());

const OF_OTHER_CONTROLLERS =
  /^([^/]+\.)?(ingress\.kubernetes\.io|nginx\.(org|com)|haproxy\.(org|com)|haproxy-ingress\.github\.io|konghq\.com|projectcontour\.io)\//;
/** Those by which other controllers keep strangers out. */
const RESTRICTS_ACCESS =
  /\/(auth-(type|url|secret|tls-secret)|basic-auth-secret|jwt-key|oauth|(white|allow|deny|black)-?list(-source-range)?|inbound-cidrs)$/;

/** The annotations that are meant for another controller, and mean nothing to Coracle's. */
export function ignoredAnnotations({ metadata: { annotations = {} } }: Ingress): string[] {
  const isHeeded = (key: string) => key === BACKEND_PROTOCOL && protocolNamed(annotations[key]);
  return Object.keys(annotations).filter((key) => OF_OTHER_CONTROLLERS.test(key) && !isHeeded(key));
}

/** Gives the function that resolves this Ingress's backends. */
export function backendResolver(ingress: Ingress, findService: FindService) {
  const { namespace, annotations = {} } = ingress.metadata;
  const restriction = ignoredAnnotations(ingress).find((key) => RESTRICTS_ACCESS.test(key) && annotations[key]);

  return ({ service: wanted }: IngressBackend): ResolvedBackend => {
    if (restriction) return { fault: `the annotation ${restriction} restricts access, and Coracle cannot enforce it` };
    if (!wanted) return { fault: 'a backend is a resource, and only a Service can be served' };
    const service = findService(namespace, wanted.name);
    if (!service) return { fault: `the Service "${wanted.name}" does not exist` };
    if (service.spec.type === 'ExternalName')
      return { fault: `the Service "${wanted.name}" is an ExternalName, which could lead into any namespace` };

    const { name, number } = wanted.port ?? {};
    const port = service.spec.ports?.find(
      (each) => each.protocol === 'TCP' && (name ? each.name === name : each.port === number),
    );
    if (!port) return { fault: `the Service "${wanted.name}" has no TCP port ${name ? `"${name}"` : number}` };
    const protocol = protocolNamed(annotations[BACKEND_PROTOCOL]) ?? protocolNamed(port.appProtocol);
    return { service, port, protocol: protocol ?? { http2: false, tls: false } };
  };
}
