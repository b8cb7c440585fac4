// From the Ingresses that Coracle serves to the proxy's files, and to what each Ingress must be told.
import {
  type FindService,
  type Ingress,
  type IngressProblem,
  type IngressRoute,
  oldestFirst,
  routeIngresses,
} from '@coracle/api';
import { chooseCertificates, type FindKeyPair } from './certificates.ts';
import { type Backend, haproxyFiles } from './haproxy.ts';
import { type Surroundings, type Upstream, upstreamOf } from './upstreams.ts';

export interface Observed extends Surroundings {
  findService: FindService;
  findKeyPair: FindKeyPair;
}

export interface ProxyPlan {
  readonly files: Record<string, string>;
  readonly served: readonly Ingress[];
  readonly problems: readonly IngressProblem[];
}

/** The files travel in one Secret, which holds 1 MiB. */
const MAX_BYTES = 1_000_000;

export function planProxy(ingresses: readonly Ingress[], observed: Observed, maxBytes = MAX_BYTES): ProxyPlan {
  const whole = configure(ingresses, observed);
  if (sizeOf(whole) <= maxBytes) return whole;

  // Whoever takes the most room goes without, so that no namespace can crowd out a smaller one.
  const empty = configure([], observed);
  const sizes = new Map(ingresses.map((each) => [each, sizeOf(configure([each], observed)) - sizeOf(empty)]));
  const sizeOfNamespace = new Map<string, number>();
  for (const [{ metadata }, size] of sizes)
    sizeOfNamespace.set(metadata.namespace, size + (sizeOfNamespace.get(metadata.namespace) ?? 0));
  const share = ({ metadata }: Ingress) => sizeOfNamespace.get(metadata.namespace) ?? 0;
  const inOrder = ingresses
    .filter((each) => (sizes.get(each) ?? 0) + sizeOf(empty) <= maxBytes)
    .sort((a, b) => share(a) - share(b) || oldestFirst(a, b));

  let [plan, tooMany] = [empty, inOrder.length + 1];
  while (tooMany - plan.served.length > 1) {
    const attempt = configure(inOrder.slice(0, (plan.served.length + tooMany) >> 1), observed);
    if (sizeOf(attempt) <= maxBytes) plan = attempt;
    else tooMany = attempt.served.length;
  }
  const served = new Set(plan.served);
  const message = `It is not served, because the routes and certificates of all Ingresses must fit in ${maxBytes} bytes`;
  const leftOut = ingresses.flatMap((ingress) => (served.has(ingress) ? [] : { ingress, reason: 'NoRoom', message }));
  return { ...plan, problems: [...plan.problems, ...leftOut] };
}

const sizeOf = ({ files }: ProxyPlan) => Object.values(files).reduce((sum, text) => sum + text.length, 0);

function configure(ingresses: readonly Ingress[], observed: Observed): ProxyPlan {
  const table = routeIngresses(ingresses, observed.findService);
  const tls = chooseCertificates(ingresses, observed.findKeyPair);
  const problems = [...table.problems, ...tls.problems];
  const upstreams = new Map<string, Upstream>();

  function backendOf({ ingress, backend }: IngressRoute): Backend | undefined {
    if ('fault' in backend) return undefined;
    const { service, port, protocol } = backend;
    const words = [service.metadata.namespace, service.metadata.name, port.port];
    const name = [...words, ...(protocol.http2 ? ['h2'] : []), ...(protocol.tls ? ['tls'] : [])].join('_');
    const upstream = upstreams.get(name) ?? upstreamOf(backend, observed);
    upstreams.set(name, upstream);
    if (upstream.refused) {
      const message = `The endpoint ${upstream.refused} of the Service "${service.metadata.name}" gets no requests: it must be a pod of this namespace, or lead out of the cluster`;
      problems.push({ ingress, reason: 'BadBackend', message });
    }
    return upstream.servers.length > 0 ? { name, protocol, servers: upstream.servers } : undefined;
  }

  return { files: haproxyFiles(table, backendOf, tls.certificates), served: ingresses, problems };
}
