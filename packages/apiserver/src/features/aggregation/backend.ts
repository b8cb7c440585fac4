import type { OutgoingHttpHeaders } from 'node:http';
import { Agent } from 'node:https';
import { type APIService, type APIServiceServiceReference, isPlainObject, messageOf, Services } from '@coracle/api';
import { MAX_TEXT, parseJsonText } from '@coracle/schema';
import type { DiscoveredResource } from '../../core/request/interfaces.ts';
import type { Store } from '../../core/storage/format/store.ts';
import { resolveService, trusting } from '../admission/webhooks/endpoints.ts';
import { type Destination, readText, send } from '../relay/exchange.ts';
import { type Availability, apiVersionOf } from './api-service.ts';
import { type AggregationFlags, identityHeaders } from './front-proxy.ts';

const PROBE_TIMEOUT_MS = 5000;
const PROBER = { username: 'system:kube-aggregator', groups: ['system:masters'] };
const PROBE_HEADERS = { accept: 'application/json', ...identityHeaders(PROBER) };

/** An aggregated server's own OpenAPI v2, for the sake of one API version. */
export interface AggregatedDocument {
  readonly apiVersion: string;
  readonly document: unknown;
}

/** The server behind one APIService, as this API server last found it. */
export class Backend {
  readonly apiService: APIService;
  readonly service: Required<APIServiceServiceReference>;
  /** Unknown until the first probe. */
  availability: Availability | undefined;
  resources: DiscoveredResource[] = [];
  readonly #store: Store;
  readonly #agent: Agent;
  #openApiV2: Promise<unknown> | undefined;

  constructor(apiService: APIService, store: Store, flags: AggregationFlags) {
    const { service, caBundle, insecureSkipTLSVerify } = apiService.spec;
    this.apiService = apiService;
    this.service = { namespace: '', name: '', port: 443, ...service };
    this.#store = store;
    this.#agent = new Agent({
      keepAlive: true,
      maxFreeSockets: 16,
      cert: flags.proxyClientCertFile,
      key: flags.proxyClientKeyFile,
      ...trusting(caBundle),
      rejectUnauthorized: !insecureSkipTLSVerify,
    });
  }

  /** Throws if the Service has no ready endpoint. */
  destination(headers: OutgoingHttpHeaders): Destination {
    const endpoint = resolveService(this.#store, this.service);
    return { description: `${endpoint.host}:${endpoint.port}`, options: { ...endpoint, agent: this.#agent, headers } };
  }

  /** Asks the server for its resources. It is available if it answers. */
  async probe(): Promise<Availability> {
    const { namespace, name } = this.service;
    this.#openApiV2 = undefined;
    let reason = 'ServiceNotFound';
    try {
      if (!this.#store.get(Services, namespace, name))
        throw new Error(`service/${name} in "${namespace}" is not present`);
      reason = 'MissingEndpoints';
      const destination = this.destination(PROBE_HEADERS);
      reason = 'FailedDiscoveryCheck';
      this.resources = resourcesIn(await fetchJson(destination, `/apis/${apiVersionOf(this.apiService)}`));
      this.availability = { status: 'True', reason: 'Passed', message: 'all checks passed' };
    } catch (error) {
      this.availability = { status: 'False', reason, message: messageOf(error) };
    }
    return this.availability;
  }

  /** Fetched when it is wanted, and at most once between two probes. */
  async openApiV2(): Promise<AggregatedDocument> {
    this.#openApiV2 ??= fetchJson(this.destination(PROBE_HEADERS), '/openapi/v2');
    return { apiVersion: apiVersionOf(this.apiService), document: await this.#openApiV2 };
  }

  close(): void {
    this.#agent.destroy();
  }
}

async function fetchJson(destination: Destination, path: string): Promise<unknown> {
  const answer = await send(destination, { path, signal: AbortSignal.timeout(PROBE_TIMEOUT_MS) });
  const text = await readText(answer, MAX_TEXT);
  if (answer.statusCode !== 200)
    throw new Error(`${destination.description} answered ${path} with ${answer.statusCode}`);
  return parseJsonText(text).value;
}

/** Takes only well-typed parts, because one bad value in merged discovery would break every client. */
function resourcesIn(list: unknown): DiscoveredResource[] {
  const text = (value: unknown) => (typeof value === 'string' ? value : undefined);
  const texts = (value: unknown) => (Array.isArray(value) ? value.flatMap((item) => text(item) ?? []) : undefined);
  const resources = isPlainObject(list) && Array.isArray(list.resources) ? list.resources : [];
  return resources.filter(isPlainObject).map((resource) => ({
    name: text(resource.name) ?? '',
    singularName: text(resource.singularName) ?? '',
    namespaced: resource.namespaced === true,
    kind: text(resource.kind) ?? '',
    group: text(resource.group),
    version: text(resource.version),
    verbs: texts(resource.verbs) ?? [],
    shortNames: texts(resource.shortNames),
    categories: texts(resource.categories),
  }));
}
