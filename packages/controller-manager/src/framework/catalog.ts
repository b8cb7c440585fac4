import { APIServices, CustomResourceDefinitions, type KubeObject, messageOf, splitApiVersion } from '@coracle/api';
import {
  type Change,
  causeOf,
  childAbort,
  type DiscoveredResource,
  discover,
  Informer,
  pause,
  pauseUnlessHurried,
  type Trigger,
  untilAborted,
  WorkQueue,
} from '@coracle/client';
import type { Context } from './context.ts';

export interface ServedKind {
  readonly resource: DiscoveredResource;
  /** Absent for a kind that is not followed. It holds whole objects only if another controller needs them. */
  readonly informer?: Informer;
}

/** `stopped` objects still exist, but their kind is followed no more. */
export type CatalogChange = Omit<Change<KubeObject>, 'type'> & {
  type: Change<KubeObject>['type'] | 'stopped';
  kind: ServedKind;
};

/** Discovery can trail the object that changes it, so it is read once more after this long. */
const SECOND_LOOK_MS = 3000;
/** A new cluster is usable once its first controllers have written, and some 50 more connections would hold them up. */
const HEAD_START_MS = 300;
const LISTS_AT_ONCE = 4;
/** A kind that is slow to list holds up the next ones for no longer than this. */
const MAX_TURN_MS = 250;
const MAX_FIRST_LIST_MS = 10_000;

const groupOf = (apiVersion: string) => splitApiVersion(apiVersion).group;

/** Events are many, own nothing, and expire by themselves. */
const isFollowed = ({ plural, kind, verbs }: DiscoveredResource) =>
  verbs.includes('list') && verbs.includes('watch') && !(plural === 'events' && kind === 'Event');

/** Every kind that the cluster serves, with its objects. It follows CustomResourceDefinitions and APIServices. */
export class Catalog {
  /** Resolves once each kind has been listed, or has had its chance. */
  readonly synced: Promise<void>;
  readonly #context: Context;
  readonly #kinds = new Map<string, ServedKind & { stop(): void }>();
  readonly #objectListeners = new Set<(change: CatalogChange) => void>();
  readonly #kindListeners = new Set<() => void>();
  #refreshing: Promise<unknown> = Promise.resolve();
  /** The changes seen to CustomResourceDefinitions and APIServices, and how many of them discovery was read after. */
  #changes = 0;
  #changesRead = 0;

  constructor(context: Context) {
    this.#context = context;
    this.synced = this.#start();
  }

  get kinds(): ServedKind[] {
    return [...this.#kinds.values()];
  }

  byResource(group: string, plural: string): ServedKind | undefined {
    return this.#kinds.get(`${plural}.${group}`);
  }

  /** The kind that a reference names, in whichever version is preferred. */
  byReference({ apiVersion = '', kind }: { apiVersion?: string; kind: string }): ServedKind | undefined {
    return this.kinds.find(
      ({ resource }) => resource.kind === kind && groupOf(resource.apiVersion) === groupOf(apiVersion),
    );
  }

  /** Like `onChange`, over all kinds. */
  onObject(keysOf: (change: CatalogChange) => Iterable<string>): Trigger {
    return this.#trigger(this.#objectListeners, (wake) => {
      const listener = (change: CatalogChange) => {
        for (const key of keysOf(change)) wake(key, causeOf(change.object));
      };
      for (const kind of this.kinds)
        for (const object of kind.informer?.list() ?? []) listener({ type: 'added', object, kind });
      return listener;
    });
  }

  /** Wakes these keys whenever a kind has come, and been listed. */
  onNewKind(keysOf: () => Iterable<string>): Trigger {
    return this.#trigger(this.#kindListeners, (wake) => () => {
      for (const key of keysOf()) wake(key, '');
    });
  }

  /** Reads discovery afresh. Resolves to the group versions that did not answer, whose kinds stay as they were. */
  refresh(): Promise<string[]> {
    const read = () => this.#read();
    const result = this.#refreshing.then(read, read);
    this.#refreshing = result;
    return result;
  }

  /** The kinds whose informers may be far behind the others: new ones, and all after a restart of the API server. */
  async laggingKinds(): Promise<ServedKind[]> {
    if (this.#changesRead < this.#changes) await this.refresh();
    return this.kinds.filter(({ informer }) => informer?.mayLag);
  }

  #trigger<Listener>(
    listeners: Set<Listener>,
    listen: (wake: (key: string, cause: string) => void) => Listener,
  ): Trigger {
    const subscribe: Trigger['subscribe'] = (wake) => {
      const listener = listen(wake);
      listeners.add(listener);
      return () => listeners.delete(listener);
    };
    return { synced: this.synced, subscribe };
  }

  async #start(): Promise<void> {
    const { informers, log, signal } = this.#context;
    // By the next tick every controller has asked for its informers. Their lists go first.
    await Promise.resolve();
    await informers.synced();
    await pauseUnlessHurried(HEAD_START_MS, signal);
    const sources = [CustomResourceDefinitions, APIServices].map((resource) =>
      informers.of<KubeObject>(resource, { metadataOnly: true }),
    );
    await Promise.all(sources.map(({ synced }) => synced));

    const discovered = new Promise<void>((resolve) => {
      const queue = new WorkQueue({
        name: 'discovery',
        signal,
        work: async () => {
          const failed = await this.refresh();
          resolve();
          if (failed.length > 0) throw new Error(`no answer from ${failed.join(', ')}`);
        },
        onError: (error, _, failures) =>
          log[failures === 5 ? 'warn' : 'debug']({ error: messageOf(error) }, 'discovery is incomplete'),
      });
      for (const source of sources) {
        source.subscribe(() => {
          this.#changes++;
          queue.add('now');
          queue.addAfter('again', SECOND_LOOK_MS);
        });
      }
      queue.add('now');
    });
    await Promise.race([discovered, untilAborted(signal)]);
    await Promise.race([
      Promise.all(this.kinds.map(({ informer }) => informer?.synced)),
      pause(MAX_FIRST_LIST_MS, signal),
    ]);
  }

  async #read(): Promise<string[]> {
    const { client, signal } = this.#context;
    const changes = this.#changes;
    const { resources, failed } = await discover(client.with({ signal }));
    const served = new Map(
      resources
        .filter(({ preferred }) => preferred)
        .map((each) => [`${each.plural}.${groupOf(each.apiVersion)}`, each]),
    );
    for (const [name, { resource, stop }] of this.#kinds) {
      if (served.get(name)?.apiVersion === resource.apiVersion || failed.has(resource.apiVersion)) continue;
      this.#kinds.delete(name);
      stop();
    }
    const fresh = [...served].filter(([name]) => !this.#kinds.has(name));
    while (fresh.length > 0) {
      const batch = fresh.splice(0, LISTS_AT_ONCE);
      for (const [name, resource] of batch) this.#kinds.set(name, this.#follow(resource));
      const listed = Promise.all(batch.map(([name]) => this.#kinds.get(name)?.informer?.synced));
      await Promise.race([listed, pause(MAX_TURN_MS, signal)]);
    }
    this.#changesRead = changes;
    return [...failed.keys()];
  }

  #follow(resource: DiscoveredResource): ServedKind & { stop(): void } {
    if (!isFollowed(resource)) return { resource, stop() {} };
    const { client, informers, log, signal } = this.#context;
    const following = childAbort(signal);
    const informer =
      informers.existing(resource) ??
      informers.existing(resource, { metadataOnly: true }) ??
      new Informer(client, resource, { metadataOnly: true, log, signal: following.signal });
    const kind = { resource, informer };
    const announce = (change: Omit<CatalogChange, 'kind'>) => {
      for (const listener of this.#objectListeners) listener({ ...change, kind });
    };
    const unsubscribe = informer.subscribe(announce);
    void informer.synced.then(() => {
      for (const listener of this.#kindListeners) listener();
    });
    function stop() {
      unsubscribe();
      following.abort();
      for (const object of informer.list()) announce({ type: 'stopped', object, previous: object });
    }
    return { ...kind, stop };
  }
}

export const catalogOf = (context: Context): Catalog => new Catalog(context);
