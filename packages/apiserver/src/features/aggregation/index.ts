import { messageOf, serviceUnavailable, splitApiVersion } from '@coracle/api';
import { passOn } from '@coracle/component/splice';
import { canonicalUrl } from '../../core/http/target.ts';
import type { ServerContext } from '../../core/request/context.ts';
import type { Extension } from '../../core/request/interfaces.ts';
import type { ApiRequest, Target } from '../../core/request/request.ts';
import type { ServedKind } from '../../core/request/served-kind.ts';
import { forward } from '../relay/exchange.ts';
import { apiServiceKind, apiVersionOf } from './api-service.ts';
import type { AggregatedDocument, Backend } from './backend.ts';
import { followBackends } from './backends.ts';
import { type AggregationFlags, identityHeaders, publishTrust } from './front-proxy.ts';
import { registerLocalServices } from './local-services.ts';
import { serveStandIns } from './stand-ins.ts';

export type { AggregatedDocument } from './backend.ts';
export { type AggregationFlags, aggregationFlags } from './front-proxy.ts';

export interface Aggregation extends Extension {
  /** Those whose servers answer. */
  apiVersions(): string[];
  /** Of those servers, leaving out any that has none to give. */
  openApiV2(): Promise<AggregatedDocument[]>;
}

/** Sends each request for an APIService's group and version on to its server, as the user who made it. */
export function createAggregation(
  context: ServerContext<AggregationFlags>,
  standIns: readonly ServedKind[],
): Aggregation {
  serveStandIns(context, standIns);
  const backends = new Map<string, Backend>();
  const probe = followBackends(backends, context);
  let isRegistering = false;

  /** What this server has itself cannot be sent elsewhere. */
  function isRemote({ apiService }: Backend): boolean {
    return !context.registry.all().some(({ resource }) => resource.apiVersion === apiVersionOf(apiService));
  }
  const remote = () => [...backends.values()].filter(isRemote);
  const available = () => remote().filter(({ availability }) => availability?.status === 'True');

  const documentsOf = (backend: Backend) =>
    backend.openApiV2().catch((err) => {
      context.log.debug(
        { err, apiService: backend.apiService.metadata.name },
        'an aggregated server gave no OpenAPI v2',
      );
      return [];
    });

  return {
    kinds: [apiServiceKind],
    handle(request) {
      const { group, version } = groupVersionOf(request.target);
      const backend = backends.get(`${version}.${group}`);
      // A dot in the version could spell the same name.
      const isMeant = backend?.apiService.spec.version === version;
      return backend && isMeant && isRemote(backend) ? proxy(request, backend, probe) : undefined;
    },
    discovery: () =>
      remote().map(({ apiService, resources, availability }) => ({
        ...splitApiVersion(apiVersionOf(apiService)),
        resources,
        isStale: availability?.status !== 'True',
      })),
    apiVersions: () => available().map(({ apiService }) => apiVersionOf(apiService)),
    openApiV2: async () => (await Promise.all(available().map(documentsOf))).flat(),
    async bootstrap() {
      if (!isRegistering) registerLocalServices(context, standIns);
      isRegistering = true;
      await publishTrust(context);
    },
    async close() {
      for (const backend of backends.values()) backend.close();
    },
  };
}

/** Of a resource, of its discovery document `/apis/GROUP/VERSION`, or of the same path under `/openapi/v3`. */
function groupVersionOf({ attributes, segments }: Target): { group?: string; version?: string } {
  if (attributes.isResource) return attributes;
  const isOpenApi = segments[0] === 'openapi' && segments[1] === 'v3';
  const [root, group, version, ...more] = segments.slice(isOpenApi ? 2 : 0);
  return root === 'apis' && more.length === 0 ? { group, version } : {};
}

async function proxy(request: ApiRequest, backend: Backend, probe: (name: string) => void): Promise<undefined> {
  const { name } = backend.apiService.metadata;
  const unavailable = (why: string) => serviceUnavailable(`the APIService ${name} is unavailable: ${why}`);
  if (backend.availability?.status === 'False') throw unavailable(backend.availability.reason);
  try {
    const headers = { ...identityHeaders(request.user), 'audit-id': request.id };
    const answer = await forward(request, backend.destination(headers), canonicalUrl(request.target));
    // The rest goes at the client's pace.
    request.freeSeat();
    await passOn(answer, request.response);
  } catch (error) {
    if (!request.signal.aborted) probe(name);
    throw unavailable(messageOf(error));
  }
  return undefined;
}
