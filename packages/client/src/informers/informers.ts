import type { KubeObject, Resource } from '@coracle/api';
import type { Log } from '../log.ts';
import type { Client } from '../rest/client.ts';
import type { Selection } from '../rest/requests.ts';
import { Informer } from './informer.ts';

/** A process's informers: one for each resource and selection, however many controllers ask. */
export class Informers {
  readonly #client: Client;
  readonly #options: { signal: AbortSignal; log?: Log };
  readonly #started = new Map<string, Informer>();

  constructor(client: Client, options: { signal: AbortSignal; log?: Log }) {
    this.#client = client;
    this.#options = { signal: options.signal, log: options.log };
  }

  /** Starts the informer on first use. */
  of<T extends KubeObject>(resource: Resource<T>, selection: Selection = {}): Informer<T> {
    const existing = this.existing(resource, selection);
    if (existing) return existing;
    const informer = new Informer(this.#client, resource, { ...selection, ...this.#options });
    this.#started.set(keyOf(resource, selection), informer as unknown as Informer);
    return informer;
  }

  /** The informer, if someone has started it. */
  existing<T extends KubeObject>(resource: Resource<T>, selection: Selection = {}): Informer<T> | undefined {
    // The key names the resource, and so the type.
    return this.#started.get(keyOf(resource, selection)) as unknown as Informer<T> | undefined;
  }

  /** Resolves once every informer started so far has its first list. */
  async synced(): Promise<void> {
    await Promise.all([...this.#started.values()].map((informer) => informer.synced));
  }
}

function keyOf({ apiVersion, plural }: Resource, { namespace, labelSelector, fieldSelector, metadataOnly }: Selection) {
  return [apiVersion, plural, namespace, labelSelector, fieldSelector, metadataOnly || ''].join('\n');
}
