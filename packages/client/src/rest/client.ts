import { Readable } from 'node:stream';
import {
  ApiError,
  type DeleteOptions,
  type Draft,
  isNotFound,
  type KubeList,
  type KubeObject,
  type MergePatch,
  type ObjectMeta,
  type ObjectName,
  parseJson,
  type Resource,
  type Status,
  stringifyJson,
} from '@coracle/api';
import type { Connection } from '../config/connection.ts';
import { type KubeconfigOptions, loadKubeconfig } from '../config/kubeconfig.ts';
import { readLines } from '../http/lines.ts';
import { asUtf8, type HttpResponse } from '../http/messages.ts';
import { ConnectionError, Transport } from '../http/transport.ts';
import { problemsOnly, Reported } from '../log.ts';
import { ignoredPart } from './ignored-writes.ts';
import { explainNotFound, NotServedError } from './not-served.ts';
import { collectionPath, objectPath, pluralIn, withQuery } from './paths.ts';
import {
  type ClientOptions,
  type JsonPatchOperation,
  type ListOptions,
  MEDIA_TYPES,
  type PatchOptions,
  type RawRequest,
  type RequestOptions,
  type Selection,
  type WatchEvent,
  type WatchOptions,
  type WriteOptions,
} from './requests.ts';
import { parsePodEvent } from './shared-specs.ts';

const DEFAULT_TIMEOUT_MS = 65_000;

/** Typed requests to any Kubernetes API server. A refusal is thrown as an `ApiError`. */
export class Client {
  readonly connection: Connection;
  readonly #options: ClientOptions;
  readonly #transport: Transport;
  readonly #reported: Reported;

  private constructor(connection: Connection, options: ClientOptions, transport: Transport, reported: Reported) {
    this.connection = connection;
    this.#options = options;
    this.#transport = transport;
    this.#reported = reported;
  }

  /** A client for these servers and credentials. It connects at the first request. */
  static fromConnection(connection: Connection, options: ClientOptions = {}): Client {
    return new Client(connection, options, new Transport(connection), new Reported());
  }

  /** Reads `$KUBECONFIG`, then `~/.kube/config`, then the service account of the pod that it runs in. */
  static async fromKubeconfig(options: KubeconfigOptions & ClientOptions = {}): Promise<Client> {
    return Client.fromConnection(await loadKubeconfig(options), options);
  }

  /** A cheap view with other options. It shares this client's connections. */
  with(options: ClientOptions): Client {
    return new Client(this.connection, { ...this.#options, ...options }, this.#transport, this.#reported);
  }

  /** Whether it was made with the option `quiet`. */
  get quiet(): boolean {
    return this.#options.quiet ?? false;
  }

  /** Ends every request and connection, those of its views too. */
  close(): Promise<void> {
    return this.#transport.close();
  }

  /** The object as it is stored now. If there is none, it throws a 404. */
  async get<T extends KubeObject>(resource: Resource<T>, name: ObjectName, options: RequestOptions = {}): Promise<T> {
    return this.request<T>('GET', objectPath(resource, name), options).catch(this.#explain(resource, options));
  }

  /** Like `get`, but `undefined` if there is no such object. If there is no such kind, it throws a `NotServedError`. */
  find<T extends KubeObject>(
    resource: Resource<T>,
    name: ObjectName,
    options?: RequestOptions,
  ): Promise<T | undefined> {
    return this.get(resource, name, options).catch(ignoreNotFound);
  }

  /** The objects that the options select: all of them, unless there is a `limit`. */
  async list<T extends KubeObject>(resource: Resource<T>, options: ListOptions = {}): Promise<KubeList<T>> {
    const { namespace, labelSelector, fieldSelector, limit, resourceVersion, metadataOnly } = options;
    const list = await this.request<KubeList<T>>('GET', collectionPath(resource, namespace), {
      ...options,
      query: { labelSelector, fieldSelector, limit, continue: options.continue, resourceVersion },
      accept: metadataOnly ? MEDIA_TYPES.metadataList : undefined,
    }).catch(this.#explain(resource, options));
    list.items ??= [];
    const kind = list.items[0]?.kind;
    if (kind && kind !== resource.kind && !metadataOnly)
      this.#warn(resource.plural, `the Resource says that the kind is ${resource.kind}, but it is ${kind}`);
    for (const item of list.items) stampKind(item, resource);
    return list;
  }

  /** Changes as they happen, until the server ends the watch. To follow a kind for good, use an `Informer`. */
  async *watch<T extends KubeObject>(resource: Resource<T>, options: WatchOptions = {}): AsyncGenerator<WatchEvent<T>> {
    const { namespace, labelSelector, fieldSelector, resourceVersion, timeoutSeconds, bookmarks } = options;
    const body = await this.stream(collectionPath(resource, namespace), {
      signal: options.signal,
      query: {
        watch: true,
        labelSelector,
        fieldSelector,
        resourceVersion,
        timeoutSeconds,
        allowWatchBookmarks: bookmarks,
      },
      accept: options.metadataOnly ? MEDIA_TYPES.metadata : undefined,
      timeoutMs: options.timeoutMs ?? (timeoutSeconds && (timeoutSeconds + 10) * 1000),
    }).catch(this.#explain(resource, options));
    options.onOpen?.();
    const parse = this.#options.sharesPodSpecs && resource.kind === 'Pod' ? parsePodEvent : parseJson;
    for await (const lines of this.#linesOf(body, options.signal))
      for (const line of lines) {
        const event = parse(line) as WatchEvent<T> | { type: 'ERROR'; object: Status };
        if (event.type === 'ERROR') throw ApiError.fromStatus(event.object);
        stampKind(event.object, resource);
        yield event;
      }
  }

  /** Resolves to the object as it was stored, with its defaults. */
  async create<T extends KubeObject>(
    resource: Resource<T>,
    object: Draft<NoInfer<T>>,
    options: WriteOptions = {},
  ): Promise<T> {
    const name = nameOf(object);
    if (resource.namespaced && !name.namespace) throw new Error(`a new ${resource.kind} needs metadata.namespace`);
    const body = withKind(resource, object);
    return this.#write(resource, name, 'POST', collectionPath(resource, name.namespace), { ...options, body });
  }

  /** Replaces the object. With its `resourceVersion` set, a change made meanwhile is a conflict. */
  async update<T extends KubeObject>(
    resource: Resource<T>,
    object: Draft<NoInfer<T>>,
    options: WriteOptions = {},
  ): Promise<T> {
    const name = nameOf(object);
    const path = objectPath(resource, name, options.subresource);
    return this.#write(resource, name, 'PUT', path, { ...options, body: withKind(resource, object) });
  }

  /** Like `update`, for the `status` alone. */
  updateStatus<T extends KubeObject>(
    resource: Resource<T>,
    object: Draft<NoInfer<T>>,
    options?: WriteOptions,
  ): Promise<T> {
    return this.update<T>(resource, object, { ...options, subresource: 'status' });
  }

  /** A list of operations is a JSON Patch. An object is a merge patch, or with `strategic` a strategic one. */
  async patch<T extends KubeObject>(
    resource: Resource<T>,
    name: ObjectName,
    patch: MergePatch<NoInfer<T>> | JsonPatchOperation[],
    options: PatchOptions = {},
  ): Promise<T> {
    const contentType =
      MEDIA_TYPES[Array.isArray(patch) ? 'jsonPatch' : options.strategic ? 'strategicPatch' : 'mergePatch'];
    const path = objectPath(resource, name, options.subresource);
    return this.#write(resource, name, 'PATCH', path, { ...options, body: patch, contentType });
  }

  /** Server-side apply: creates the object or makes these fields so, and drops those that this manager applied before. */
  async apply<T extends KubeObject>(
    resource: Resource<T>,
    object: Draft<NoInfer<T>>,
    options: WriteOptions & { force?: boolean } = {},
  ): Promise<T> {
    const name = nameOf(object);
    return this.#write(resource, name, 'PATCH', objectPath(resource, name, options.subresource), {
      ...options,
      fieldManager: options.fieldManager ?? this.#name,
      query: { force: options.force },
      body: withKind(resource, object),
      contentType: MEDIA_TYPES.apply,
    });
  }

  /** Resolves to false if it was already gone. Given a `uid`, it never deletes a namesake, but throws a conflict. */
  async delete(
    resource: Resource,
    name: ObjectName & { uid?: string },
    options: Pick<DeleteOptions, 'gracePeriodSeconds' | 'propagationPolicy' | 'preconditions'> & WriteOptions = {},
  ): Promise<boolean> {
    const { gracePeriodSeconds, propagationPolicy, preconditions = { uid: name.uid } } = options;
    const dryRun = options.dryRun ? ['All'] : undefined;
    const body = {
      apiVersion: 'v1',
      kind: 'DeleteOptions',
      gracePeriodSeconds,
      propagationPolicy,
      preconditions,
      dryRun,
    };
    const path = objectPath(resource, name);
    return (
      (await this.#write(resource, name, 'DELETE', path, { ...options, body }).catch(ignoreNotFound)) !== undefined
    );
  }

  /** Deletes every object that the options select. */
  async deleteCollection(
    resource: Resource,
    options: Selection & Pick<DeleteOptions, 'gracePeriodSeconds' | 'propagationPolicy'> & RequestOptions,
  ): Promise<void> {
    const { namespace, labelSelector, fieldSelector, gracePeriodSeconds, propagationPolicy } = options;
    const body = { apiVersion: 'v1', kind: 'DeleteOptions', gracePeriodSeconds, propagationPolicy };
    const query = { labelSelector, fieldSelector };
    await this.request('DELETE', collectionPath(resource, namespace), { ...options, query, body }).catch(
      this.#explain(resource, options),
    );
  }

  /** A request to a subresource that has a body of its own, such as `binding`, `eviction`, `scale` or `token`. */
  async subresource<Answer = unknown>(
    method: 'GET' | 'POST' | 'PUT',
    resource: Resource,
    name: ObjectName,
    subresource: string,
    options: RawRequest = {},
  ): Promise<Answer> {
    return this.request<Answer>(method, objectPath(resource, name, subresource), options).catch(
      this.#explain(resource, options, subresource),
    );
  }

  /** Any request that is answered with JSON. */
  async request<Answer = unknown>(method: string, path: string, options: RawRequest = {}): Promise<Answer> {
    return parseJson((await this.#send(method, path, options, false)).text) as Answer;
  }

  /** The bytes of an answer that may be long or not JSON, such as a pod's log. Read or destroy it. */
  async stream(path: string, options: RawRequest = {}): Promise<Readable> {
    return (await this.#send('GET', path, options, true)).stream ?? Readable.from([]);
  }

  /** An answer that breaks off is as good as none. */
  async *#linesOf(body: Readable, signal: AbortSignal | undefined): AsyncGenerator<string[]> {
    try {
      yield* readLines(body);
    } catch (cause) {
      signal?.throwIfAborted();
      throw cause instanceof ConnectionError ? cause : new ConnectionError(this.connection.servers.join(' or '), cause);
    }
  }

  get #name(): string {
    return this.#options.name ?? 'coracle-client';
  }

  #write<T extends KubeObject>(
    resource: Resource<T>,
    name: ObjectName,
    method: string,
    path: string,
    options: WriteOptions & RawRequest,
  ): Promise<T> {
    const { fieldManager, fieldValidation = this.#options.fieldValidation, dryRun, subresource } = options;
    const query = { ...options.query, fieldManager, fieldValidation, dryRun: dryRun ? 'All' : undefined };
    const check = (answer: T) => {
      const advice = this.quiet ? undefined : ignoredPart(options.body, answer, subresource);
      if (advice) this.#warn(resource.plural, advice, `${method} ${path}`);
      return answer;
    };
    const outcome = this.request<T>(method, path, { ...options, query }).then(
      check,
      this.#explain(resource, options, subresource),
    );
    if (!dryRun) this.#options.onWrite?.({ resource, name, outcome });
    return outcome;
  }

  #explain(resource: Resource, { signal, timeoutMs }: RequestOptions, subresource?: string) {
    return async (error: unknown): Promise<never> => {
      throw await explainNotFound(error, resource, subresource, (path) =>
        this.request('GET', path, { signal, timeoutMs }),
      );
    };
  }

  /** The same words about the same kind are logged once. */
  #warn(plural: string, warning: string, request?: string): void {
    if (this.quiet || !this.#reported.isNew(`${plural} ${warning}`)) return;
    (this.#options.log ?? problemsOnly).warn(request ? { request } : { resource: plural }, `Warning: ${warning}`);
  }

  async #send(method: string, path: string, options: RawRequest, streaming: boolean): Promise<HttpResponse> {
    const { cause, signal, timeoutMs, onWarning, omitManagedFields } = this.#options;
    const { accept = MEDIA_TYPES.json } = options;
    const body = options.body === undefined ? undefined : stringifyJson(options.body);
    const headers: Record<string, string> = {
      accept: omitManagedFields ? `${accept.split(',')[0]};drop=metadata.managedFields,${accept}` : accept,
      'user-agent': this.#name,
    };
    if (body) headers['content-type'] = options.contentType ?? MEDIA_TYPES.json;
    if (cause && method !== 'GET') headers['coracle-cause'] = cause;
    const response = await this.#transport.send({
      method,
      path: withQuery(path, options.query),
      headers,
      body,
      signal: options.signal ?? signal,
      timeoutMs: options.timeoutMs ?? (streaming ? 3_600_000 : (timeoutMs ?? DEFAULT_TIMEOUT_MS)),
      streaming,
    });
    for (const warning of warningsOf(response)) {
      if (onWarning) onWarning(warning);
      else this.#warn(pluralIn(path), warning, `${method} ${path}`);
    }
    return response;
  }
}

/** Several may share a header, as they do over HTTP/2 and behind some proxies. */
function warningsOf({ headers: { warning } }: HttpResponse): string[] {
  if (!warning) return [];
  const quoted = [...asUtf8(String(warning)).matchAll(/299 \S+ "((?:[^"\\]|\\.)*)"/g)];
  return quoted.map(([, text = '']) => text.replace(/\\(.)/g, '$1'));
}

function ignoreNotFound(error: unknown): undefined {
  if (!isNotFound(error) || error instanceof NotServedError) throw error;
}

/** Lists leave these off their items, and metadata-only answers give their own. */
function stampKind(object: KubeObject, { apiVersion, kind }: Resource): void {
  object.apiVersion = apiVersion;
  object.kind = kind;
}

// The compiler cannot look into the draft of a type that is still generic.
const withKind = ({ apiVersion, kind }: Resource, draft: unknown) => ({ apiVersion, kind, ...(draft as object) });

function nameOf(draft: unknown): ObjectName {
  const { name = '', namespace } = (draft as { metadata?: ObjectMeta }).metadata ?? {};
  return { name, namespace };
}
