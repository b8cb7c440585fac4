import { setMaxListeners } from 'node:events';
import { ApiError, type KubeObject, type Resource } from '@coracle/api';
import { type Client, type Informer, Informers, pause } from '@coracle/client';

/** Where objects come from. A list that the cluster refuses is thrown as its ApiError. */
export interface Source {
  list<T extends KubeObject>(resource: Resource<T>, namespace: string): Promise<readonly T[]>;
}

/** Asks the API server each time. */
export function directSource(client: Client): Source {
  return { list: async (resource, namespace) => (await client.list(resource, { namespace })).items };
}

/** Follows whatever it is asked for, so that asking again costs nothing. */
export class LiveSource implements Source {
  /** Called after any change to what it follows. */
  onChange = () => {};
  readonly #informers: Informers;
  readonly #signal: AbortSignal;

  constructor(client: Client, signal: AbortSignal) {
    // A failure reaches the caller through `list`.
    const log = { debug() {}, info() {}, warn() {}, error() {} };
    this.#informers = new Informers(client, { signal, log });
    setMaxListeners(0, signal);
    this.#signal = signal;
  }

  async list<T extends KubeObject>(resource: Resource<T>, namespace: string): Promise<readonly T[]> {
    const informer = this.#follow(resource, namespace || undefined);
    while (!informer.hasSynced && !informer.lastError && !this.#signal.aborted) {
      await Promise.race([informer.synced, pause(25)]);
    }
    const { lastError } = informer;
    if (lastError && (!informer.hasSynced || !(lastError instanceof ApiError))) throw lastError;
    return namespace ? informer.inNamespace(namespace) : informer.list();
  }

  #follow<T extends KubeObject>(resource: Resource<T>, namespace: string | undefined): Informer<T> {
    const existing = this.#informers.existing(resource, { namespace });
    if (existing) return existing;
    const informer = this.#informers.of(resource, { namespace });
    informer.subscribe(() => this.onChange());
    return informer;
  }
}

/** Lists each kind once. If `scope` is empty, that one list serves every namespace. */
export function snapshotSource(client: Client, scope: string): Source {
  const lists = new Map<string, Promise<readonly KubeObject[]>>();
  return {
    async list<T extends KubeObject>(resource: Resource<T>, namespace: string) {
      const asked = scope && namespace;
      const key = [resource.apiVersion, resource.plural, asked].join();
      const list = lists.get(key) ?? directSource(client).list(resource, asked);
      lists.set(key, list);
      // The key says which kind a list holds.
      const objects = (await list) as readonly T[];
      return namespace === asked ? objects : objects.filter(({ metadata }) => metadata.namespace === namespace);
    },
  };
}
