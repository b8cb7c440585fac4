// `.../pods/web:8080/proxy/path`, and the same for a Service or a node.
import {
  badRequest,
  EndpointSlices,
  type Node,
  type Pod,
  Pods,
  readyEndpoints,
  type Service,
  serviceUnavailable,
} from '@coracle/api';
import { passOn } from '@coracle/component/splice';
import { portNumber, routableAddress } from '@coracle/kinds';
import type { Authorizer } from '../../core/request/interfaces.ts';
import type { ApiRequest, Reply } from '../../core/request/request.ts';
import type { ConnectSubresource } from '../../core/request/served-kind.ts';
import type { Store } from '../../core/storage/format/store.ts';
import type { Agents } from './agents.ts';
import { type Destination, forward } from './exchange.ts';

/** `name`, `name:port` or `scheme:name:port`. */
function parseTarget(text: string): { scheme: string; name: string; port: string } {
  const [, scheme, name, port = ''] = /^(?:(https?|):(?=.*:))?([^:]+)(?::([^:]*))?$/.exec(text) ?? [];
  if (!name) throw badRequest(`invalid proxy target ${JSON.stringify(text)}: expected [SCHEME:]NAME[:PORT]`);
  return { scheme: scheme || 'http', name, port };
}

type Locate<T> = (object: T, target: ReturnType<typeof parseTarget>) => Destination;

function proxy<T>(kindName: string, locate: Locate<T>): ConnectSubresource<T> {
  return {
    type: 'connect',
    kindName,
    verbs: ['create', 'delete', 'get', 'patch', 'update'],
    objectName: (text) => parseTarget(text).name,
    options: ({ attributes }) => ({ kind: kindName, apiVersion: 'v1', path: attributes.subpath }),
    connect: (object, request) => relay(request, locate(object, parseTarget(request.attributes.name))),
  };
}

async function relay(request: ApiRequest, destination: Destination): Promise<Reply | undefined> {
  const { incoming, attributes, isUpgrade } = request;
  const { rawPath: path, search: query } = request.target;
  const subpath = attributes.subpath ?? '';
  // Relative links in the answer only work from a path that ends in a slash.
  if (!subpath && !path.endsWith('/') && !isUpgrade && (incoming.method === 'GET' || incoming.method === 'HEAD')) {
    return { status: 301, body: '', headers: { location: `${path}/${query}` } };
  }
  const answer = await forward(request, destination, `${subpath || '/'}${query}`);
  const { location, 'content-type': type } = answer.headers;
  const prefix = path.slice(0, path.length - subpath.length).replace(/\/$/, '');
  const rewrite = linkRewriter(prefix, `${destination.options.host}:${destination.options.port}`);
  if (location) answer.headers.location = rewrite(location);
  const isPage = !location && /^text\/html\s*(;|$)/i.test(type ?? '');
  const filters = isPage ? (await import('./page-links.ts')).pageFilters(answer, incoming.method, rewrite) : [];
  await passOn(answer, request.response, filters);
  return undefined;
}

/** Leads a link to the far end's own paths back through the proxy. The prefix is the client's, so it is escaped. */
export function linkRewriter(rawPrefix: string, host: string): (link: string) => string {
  const prefix = rawPrefix.replace(/["&'<>`]/g, (sign) => `%${sign.charCodeAt(0).toString(16)}`);
  return (link) => {
    const [origin = '', named] = /^(?:https?:)?\/\/([^/?#]*)/i.exec(link) ?? [];
    const path = link.slice(origin.length);
    if ((origin && named !== host) || !path.startsWith('/')) return link;
    return path.startsWith(`${prefix}/`) ? path : prefix + path;
  };
}

/** Anybody who can write a pod's status chooses this address, so it must not lead to the API server's own machine. */
function podDestination(address: string | undefined, port: number, scheme: string): Destination {
  if (!address || routableAddress(address).length > 0) throw badRequest('address not allowed');
  if (!Number.isInteger(port) || portNumber(port).length > 0)
    throw badRequest('the port must be a number from 1 to 65535');
  // As in Kubernetes, a pod's certificate is not checked: no authority is known that would vouch for it.
  // Small servers end headers with a bare line feed. Leniency is safe on a connection that is used once.
  return {
    description: `${address}:${port}`,
    options: {
      protocol: `${scheme}:`,
      host: address,
      port,
      agent: false,
      rejectUnauthorized: false,
      insecureHTTPParser: true,
    },
  };
}

export const podProxy = proxy<Pod>('PodProxyOptions', ({ spec, status }, { scheme, port }) => {
  const declared = spec.containers.flatMap(({ ports = [] }) => ports)[0]?.containerPort;
  return podDestination(status.podIP, port ? Number(port) : (declared ?? (scheme === 'https' ? 443 : 80)), scheme);
});

export function serviceProxy(store: Store): ConnectSubresource<Service> {
  return proxy('ServiceProxyOptions', ({ metadata, spec }, target) => {
    const servicePort = spec.ports?.find(({ name = '', port }) => name === target.port || String(port) === target.port);
    if (!servicePort && /^\d+$/.test(target.port)) {
      throw serviceUnavailable(`no service port ${target.port} found for service "${metadata.name}"`);
    }
    const backends = readyPods(store, metadata, servicePort ? (servicePort.name ?? '') : target.port);
    const chosen = backends[Math.floor(Math.random() * backends.length)];
    if (!chosen) throw serviceUnavailable(`no endpoints available for service "${metadata.name}"`);
    return podDestination(chosen.address, chosen.port, target.scheme);
  });
}

/** Only addresses that a pod of this namespace really has: a hand-written EndpointSlice could name any. */
function readyPods(store: Store, { namespace, name }: Service['metadata'], portName: string) {
  const slices = store.list(EndpointSlices, namespace).map(({ object }) => object);
  return readyEndpoints(slices, name, portName).filter(
    ({ address, targetRef }) => store.get(Pods, namespace, targetRef?.name ?? '')?.decode().status.podIP === address,
  );
}

export function nodeProxy(agents: Agents, authorizer: Authorizer): ConnectSubresource<Node> {
  const toAgent = proxy<Node>('NodeProxyOptions', (node, { port }) => {
    const agent = agents.ofNode(node);
    if (port && Number(port) !== agent.options.port) throw badRequest("a node's proxy reaches only its agent's port");
    return agent;
  });
  return {
    ...toAgent,
    async connect(node, request) {
      // A WebSocket begins with a GET, and scrapers are given `get`. It must not let them run commands in pods.
      if (request.isUpgrade) await authorizer.authorize(request, { ...request.attributes, verb: 'create' });
      return toAgent.connect(node, request);
    },
  };
}
