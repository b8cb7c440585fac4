import type { SecureContextOptions } from 'node:tls';
import { EndpointSlices, readyEndpoints, Services } from '@coracle/api';
import type { Store } from '../../../core/storage/format/store.ts';

export interface ServicePort {
  readonly namespace: string;
  readonly name: string;
  /** Defaults to 443. */
  readonly port?: number | undefined;
}

export interface Endpoint {
  readonly host: string;
  readonly port: number;
  /** What the server's certificate must name. */
  readonly servername: string;
}

/** One ready pod behind a Service. The API server's machine need not be able to reach Service addresses. */
export function resolveService(store: Store, { namespace, name, port = 443 }: ServicePort): Endpoint {
  const spec = store.get(Services, namespace, name)?.object.spec;
  if (!spec) throw new Error(`service "${name}" not found`);
  const servername = `${name}.${namespace}.svc`;
  if (spec.type === 'ExternalName' && spec.externalName) return { host: spec.externalName, port, servername };
  const servicePort = spec.ports?.find((each) => each.port === port);
  if (!servicePort) throw new Error(`no service port ${port} found for service "${name}"`);

  const slices = store.list(EndpointSlices, namespace).map(({ object }) => object);
  const ready = readyEndpoints(slices, name, servicePort.name ?? '');
  const chosen = ready[Math.floor(Math.random() * ready.length)];
  if (!chosen) throw new Error(`no endpoints available for service "${name}"`);
  return { host: chosen.address, port: chosen.port, servername };
}

/** TLS options for a `caBundle`. As in Go, any certificate of the server's chain will do, and not only the root. */
export function trusting(caBundle: string | undefined): SecureContextOptions {
  return caBundle ? { ca: Buffer.from(caBundle, 'base64'), allowPartialTrustChain: true } : {};
}
