// An informer is a client's own copy of the objects of one kind. It lists them once, and then watches from that list's
// resourceVersion. Controllers read far more than they write, and with an informer a read costs the API server nothing.
// The price is that the copy is always a little behind.
// Upstream's counterparts are Reflector and SharedIndexInformer in k8s.io/client-go/tools/cache.
import {
  ApiError,
  hasReached,
  isExpired,
  type KubeObject,
  messageOf,
  type Progress,
  type Resource,
  splitApiVersion,
} from '@coracle/api';
import { pauseUnlessHurried, trackActivity } from '../activity.ts';
import { sitOutOutage } from '../http/outages.ts';
import { type Log, problemsOnly, Reported } from '../log.ts';
import type { Client } from '../rest/client.ts';
import type { Selection } from '../rest/requests.ts';
import { backoff, childAbort } from '../waiting.ts';
import { Cache, type Change } from './cache.ts';
import { lastingRefusal, misreading } from './mistakes.ts';

export interface InformerOptions<T = KubeObject> extends Selection {
  signal: AbortSignal;
  log?: Log;
  /** Shrinks each object before it is cached. It must keep the name, namespace, uid and resourceVersion. */
  transform?(object: T): T;
}

const PAGE_SIZE = 1000;

/** A watch that has not delivered a known write by then is not trusted any more. */
const MAX_LAG_MS = 10_000;

/**
 * A cache that follows the API server: it lists, watches, resumes, and lists again when it must.
 * It starts at once and runs until its signal aborts. Its objects come without `managedFields`.
 */
export class Informer<T extends KubeObject = KubeObject> extends Cache<T> {
  readonly resource: Resource<T>;
  /** Resolves once the first list is in, or the informer is stopped. */
  readonly synced: Promise<void>;
  /** Why the last attempt failed, until the server gives a list or accepts a watch. */
  lastError: unknown;

  readonly #client: Client;
  readonly #options: InformerOptions<T>;
  readonly #log: Log;
  readonly #listeners = new Set<(change: Change<T>) => void>();
  readonly #waiters = new Set<{ reached(): boolean; finish(): void }>();
  #version: string | undefined;
  #listsBegun = 0;
  /** The number of the last list that was completed. */
  #lastList = 0;
  #failures = 0;
  #reported: Reported | undefined;
  #mustList = true;
  #attempt: AbortController | undefined;
  #watchingSince: number | undefined;

  constructor(client: Client, resource: Resource<T>, options: InformerOptions<T>) {
    super();
    this.resource = resource;
    this.#client = client.with({ omitManagedFields: true });
    this.#options = options;
    this.#log = options.log ?? problemsOnly;
    this.synced = new Promise((finish) => this.#waiters.add({ reached: () => this.hasSynced, finish }));
    trackActivity(options.signal, {
      unfinished: (progress) => this.#lagBehind(progress),
      follows: () => (this.lastError ? undefined : client.connection.servers[0]),
    });
    void this.#run();
  }

  get hasSynced(): boolean {
    return this.#lastList > 0;
  }

  /** @internal It has no watch, or one so new that it may still be catching up. */
  get mayLag(): boolean {
    return this.#watchingSince === undefined || performance.now() - this.#watchingSince < MAX_LAG_MS;
  }

  /** Calls `listener` for each object held now, as added, and for every later change. Returns how to stop. */
  subscribe(listener: (change: Change<T>) => void): () => void {
    this.#listeners.add(listener);
    if (this.size > 0) for (const object of this.list()) listener({ type: 'added', object });
    return () => this.#listeners.delete(listener);
  }

  /** Resolves once the cache reflects `written`, an object that the server returned and this informer selects. */
  reflects(written: KubeObject): Promise<void> {
    return this.#until(() => hasReached(this.#version, written));
  }

  /** Resolves once the cache no longer holds the object with this key and uid. */
  forgets(key: string, uid: string | undefined): Promise<void> {
    return this.#until(() => uid === undefined || this.uidOf(key) !== uid);
  }

  protected override foundNothing(key?: string): void {
    if (this.#client.quiet) return;
    const advice = misreading(this, key);
    if (advice && this.#isNew(advice)) this.#log.warn({ resource: this.resource.plural, key }, advice);
  }

  #isNew(message: string): boolean {
    this.#reported ??= new Reported();
    return this.#reported.isNew(message);
  }

  /**
   * If the watch lags for too long, a fresh list settles the matter, since it is newer than any finished write.
   * One that is already under way is not, however late it ends.
   */
  #until(condition: () => boolean): Promise<void> {
    if (condition() || this.#options.signal.aborted) return Promise.resolve();
    return new Promise((resolve) => {
      const freshList = this.#listsBegun + 1;
      let lastList = this.#lastList;
      const timer = setInterval(() => {
        // A watch gets its full time after a list, or slow lists could follow one another for ever.
        if (this.#lastList === lastList) this.#relist();
        lastList = this.#lastList;
      }, MAX_LAG_MS);
      const finish = () => {
        clearInterval(timer);
        resolve();
      };
      this.#waiters.add({ reached: () => condition() || this.#lastList >= freshList, finish });
    });
  }

  #lagBehind({ versions }: Progress): string[] {
    const { group } = splitApiVersion(this.resource.apiVersion);
    const collection = group ? `${this.resource.plural}.${group}` : this.resource.plural;
    if (this.hasSynced && Number(this.#version) >= Number(versions[collection] ?? 0)) return [];
    return [`the informer of ${collection} is behind${this.lastError ? `: ${messageOf(this.lastError)}` : ''}`];
  }

  #relist(): void {
    if (this.#mustList) return;
    this.#mustList = true;
    this.#attempt?.abort();
  }

  async #run(): Promise<void> {
    const { signal } = this.#options;
    for (let setbacks = 0; !signal.aborted; ) {
      const attempt = childAbort(signal);
      const began = Date.now();
      this.#attempt = attempt;
      try {
        if (this.#mustList) await this.#list(attempt.signal);
        await this.#watch(attempt.signal);
      } catch (error) {
        if (!attempt.signal.aborted) this.#failed(error, setbacks);
      }
      attempt.abort();
      this.#watchingSince = undefined;
      // A server that ends every watch at once, even politely, must not be flooded.
      setbacks = Date.now() - began > 5000 ? 0 : setbacks + 1;
      const refused = this.lastError instanceof ApiError && this.lastError.code < 500;
      await pauseUnlessHurried(backoff(setbacks, 25, refused ? 5000 : 1000), signal);
      if (this.lastError) await sitOutOutage(this.#client.connection.servers, 1000, signal);
    }
    for (const waiter of this.#waiters) waiter.finish();
  }

  #failed(error: unknown, setbacks: number): void {
    const tooNew = error instanceof ApiError && error.details?.causes?.[0]?.reason === 'ResourceVersionTooLarge';
    if (isExpired(error) || tooNew) this.#mustList = true;
    else this.lastError = error;
    // A change that the server cannot send, as when a conversion webhook is down, would end every resumed watch too.
    if (error instanceof ApiError && error.code === 500) this.#mustList = true;
    const refusal = lastingRefusal(error, this.resource);
    const isNews = refusal !== undefined && !this.#client.quiet && this.#isNew(refusal);
    // An attempt that times out is too slow to count as a setback.
    const hasLasted = Math.max(setbacks, this.#failures++) % 30 === 5;
    this.#log[isNews || hasLasted ? 'warn' : 'debug'](
      { resource: this.resource.plural, error: messageOf(error) },
      `${refusal ?? 'cannot follow the API server'}; retrying`,
    );
  }

  async #list(signal: AbortSignal): Promise<void> {
    const objects: T[] = [];
    this.#listsBegun++;
    let page: { continue?: string; resourceVersion?: string } = {};
    do {
      // Under heavy change a continuation can expire every time, so the attempt after one takes all at once.
      const limit = isExpired(this.lastError) ? undefined : PAGE_SIZE;
      const options = { ...this.#options, limit, continue: page.continue, signal };
      const list = await this.#client.list(this.resource, options).catch((error) => {
        this.lastError = error;
        throw error;
      });
      for (const item of list.items) objects.push(this.#slim(item));
      page = list.metadata;
    } while (page.continue);

    this.#mustList = false;
    this.#lastList = this.#listsBegun;
    this.#advance(page.resourceVersion, this.replaceAll(objects));
  }

  async #watch(signal: AbortSignal): Promise<void> {
    const timeoutSeconds = Math.round(300 + Math.random() * 300);
    const options = { ...this.#options, resourceVersion: this.#version, bookmarks: true, timeoutSeconds, signal };
    const onOpen = () => {
      this.#watchingSince = performance.now();
      this.lastError = undefined;
      this.#failures = 0;
      this.#reported = undefined;
    };
    for await (const { type, object } of this.#client.watch(this.resource, { ...options, onOpen })) {
      const changes =
        type === 'BOOKMARK' ? [] : type === 'DELETED' ? this.remove(object) : this.put(this.#slim(object));
      this.#advance(object.metadata.resourceVersion, changes);
    }
  }

  #advance(version: string | undefined, changes: Change<T>[]): void {
    this.#version = version;
    this.lastError = undefined;
    for (const change of changes) {
      for (const listener of this.#listeners) {
        try {
          listener(change);
        } catch (err) {
          this.#log.error({ resource: this.resource.plural, err }, 'a listener failed');
        }
      }
    }
    for (const waiter of this.#waiters) if (waiter.reached() && this.#waiters.delete(waiter)) waiter.finish();
  }

  #slim(object: T): T {
    // They are often half of an object's size, and an update that leaves them out keeps them.
    if (object.metadata.managedFields) object.metadata.managedFields = undefined;
    return this.#options.transform?.(object) ?? object;
  }
}
