// All of a cluster's state is in etcd, a replicated key-value store that numbers its changes. Each object is one key,
// and its resourceVersion comes from the number of its last change. Because the state is in one place, every other
// process can crash and lose nothing.
// Upstream's counterpart is storage.Interface in k8s.io/apiserver/pkg/storage.
import { setTimeout as sleep } from 'node:timers/promises';
import {
  ApiError,
  badRequest,
  internalError,
  type KubeObject,
  type Resource,
  serviceUnavailable,
  timeout,
  tooLarge,
} from '@coracle/api';
import type { Logger } from 'pino';
import { MAX_WRITE_OPERATIONS, type Operation } from './batch.ts';
import { Cache } from './cache/cache.ts';
import { Follower } from './cache/follower.ts';
import { Progress } from './cache/progress.ts';
import { Compactor } from './compactor.ts';
import { Etcd } from './etcd/etcd.ts';
import { EtcdError, type EtcdOptions } from './etcd/etcd-member.ts';
import { Encryption } from './format/encryption.ts';
import { CLAIMS_PREFIX, collectionOf, etcdKeyOf, resourceVersionAt, revisionOf } from './format/format.ts';
import type { CachedObject, Change, Origin, Store } from './format/store.ts';
import { Writer } from './writer.ts';

export interface StorageOptions {
  readonly etcd: EtcdOptions;
  readonly encryption?: Encryption;
  /** Names the restore that the data came from. A new name raises every resourceVersion. */
  readonly restore?: string;
  readonly log: Logger;
  readonly signal: AbortSignal;
}

/** A compare-and-swap of one object. */
export interface ObjectWrite {
  readonly collection: string;
  /** `NAMESPACE/NAME`. */
  readonly path: string;
  /** Absent if the object must not exist. */
  readonly current: CachedObject | undefined;
  /** From `encodeObject`. Absent to delete. */
  readonly json: Buffer | undefined;
}

export interface Commit {
  readonly object: ObjectWrite;
  /** What the object's `json` was encoded from. It must not change until the commit has settled. */
  readonly decoded?: KubeObject | undefined;
  readonly companions?: readonly ObjectWrite[];
  readonly claim?: readonly string[];
  readonly release?: readonly string[];
  readonly origin: Origin;
  /** Stored even when etcd is at its quota, as a plain delete always is. */
  readonly isEssential?: boolean;
}

/** etcd's limit on a request, less room for the key and the header. */
export const MAX_OBJECT_BYTES = 1.5 * 1024 * 1024 - 4096;

/** A write before the watch only makes it start more slowly. And if its member hangs, it takes a call to find another. */
const MAX_WATCH_WAIT_MS = 200;

/** etcd behind a cache: reads come from the cache, and a write is acknowledged once the cache has it. */
export class Storage implements Store {
  readonly cache: Cache;
  /** Lets the reset of a test's cluster refuse commits, and wait for those under way. */
  aroundCommit?: (commit: Commit, proceed: () => Promise<number | undefined>) => Promise<number | undefined>;
  readonly #log: Logger;
  readonly #encryption: Encryption;
  readonly #follower: Follower;
  readonly #progress: Progress;
  readonly #writer: Writer;
  #onConnect: (() => void) | undefined;

  constructor({ etcd: etcdOptions, encryption = new Encryption(), restore, log, signal }: StorageOptions) {
    const etcd = new Etcd(etcdOptions);
    const cache = new Cache(encryption);
    const compactor = new Compactor(etcd, cache, log, signal);
    this.cache = cache;
    this.#log = log;
    this.#encryption = encryption;
    this.#writer = new Writer(etcd, cache, () => compactor.etcdIsFull());
    this.#follower = new Follower({
      etcd,
      cache,
      log,
      signal,
      restore,
      onProgress: () => this.#progress.advanced(),
      onConnect: () => {
        this.#onConnect?.();
        void compactor.liftAlarm();
      },
    });
    this.#progress = new Progress({
      etcd,
      cache,
      onStall: () => this.#follower.reconnect(),
      onRegression: () => this.#follower.reload('etcd went back to an earlier revision'),
    });
    signal.addEventListener('abort', () => etcd.close());
  }

  /** Loads the cache and starts its watch. `stopped` settles with the signal, or rejects if the data becomes unreadable. */
  async open(): Promise<{ stopped: Promise<void> }> {
    await this.#follower.load();
    const connected = new Promise<void>((resolve) => {
      this.#onConnect = resolve;
    });
    const stopped = this.#follower.run();
    await Promise.race([connected, stopped, sleep(MAX_WATCH_WAIT_MS, undefined, { ref: false })]);
    return { stopped };
  }

  get resourceVersion(): number {
    return this.cache.resourceVersion;
  }

  get<T extends KubeObject>(resource: Resource<T>, namespace: string | undefined, name: string) {
    // A collection holds only objects of its resource. The same reason stands for the casts below.
    return this.cache.collection(collectionOf(resource)).get(`${namespace ?? ''}/${name}`) as
      | CachedObject<T>
      | undefined;
  }

  list<T extends KubeObject>(resource: Resource<T>, namespace?: string) {
    const entries: CachedObject[] = this.cache.collection(collectionOf(resource)).list({ namespace });
    return entries as CachedObject<T>[];
  }

  count(resource: Resource, namespace?: string): number {
    return this.cache.collection(collectionOf(resource)).count({ namespace });
  }

  claimant(claim: string): string | undefined {
    return this.cache.claimant(claim);
  }

  follow<T extends KubeObject>(resource: Resource<T>, listener: (change: Change<T>) => void): void {
    const collection = collectionOf(resource);
    const origin = { time: Date.now(), writer: '', cause: '' };
    for (const entry of this.list(resource))
      listener({ type: 'ADDED', collection, entry, previous: undefined, origin });
    this.followAll((change) => {
      if (change.collection === collection) listener(change as Change<T>);
    });
  }

  followAll(listener: (change: Change) => void): void {
    const changed = (change: Change) => {
      try {
        listener(change);
      } catch (error) {
        // One listener's fault must not keep the change from the others, or stop the cache.
        this.#log.error({ err: error, collection: change.collection, name: change.entry.name }, 'a listener failed');
      }
    };
    this.cache.subscribe({ changed });
  }

  async catchUp(): Promise<void> {
    try {
      await this.#progress.catchUp();
    } catch (error) {
      throw error instanceof EtcdError ? serviceUnavailable(`etcd is unavailable: ${error.message}`) : error;
    }
  }

  /** Waits for a version that a client has seen, perhaps on another server. */
  async reach(resourceVersion: number): Promise<void> {
    if (await this.#progress.reaches(revisionOf(this.cache.base, resourceVersion))) return;
    const message = `Timeout: Too large resource version: ${resourceVersion}, current: ${this.resourceVersion}`;
    const causes = [{ reason: 'ResourceVersionTooLarge', message: 'Too large resource version' }];
    throw new ApiError(504, 'Timeout', message, { causes, retryAfterSeconds: 1 });
  }

  /**
   * Resolves to the version of the change, or to undefined if a compare failed. Either way the cache
   * then has what etcd had.
   */
  commit(commit: Commit): Promise<number | undefined> {
    return this.aroundCommit?.(commit, () => this.#commit(commit)) ?? this.#commit(commit);
  }

  async #commit(commit: Commit): Promise<number | undefined> {
    const operations = this.#operationsOf(commit);
    const { collection, path, json } = commit.object;
    const forgetPending =
      json && commit.decoded && this.cache.notePending(etcdKeyOf(collection, path), json, commit.decoded);
    try {
      const { origin, isEssential } = commit;
      const { isCommitted, revision, slot } = await this.#writer.write({ operations, origin, isEssential });
      await this.#progress.awaitRevision(revision);
      if (!isCommitted) return undefined;
      const version = resourceVersionAt(this.cache.base, revision, slot);
      if (json) return version;
      // A delete's slot is lower than its place in the batch if a write before it failed.
      const changes = this.cache.collection(collection).history.after(version - slot - 1);
      return changes?.find(({ entry }) => entry.path === path)?.entry.resourceVersion ?? version;
    } catch (error) {
      throw error instanceof EtcdError ? writeFailure(error) : error;
    } finally {
      forgetPending?.();
    }
  }

  #operationsOf({ object, companions = [], claim = [], release = [] }: Commit): Operation[] {
    const operations = [object, ...companions].map(({ collection, path, current, json }): Operation => {
      const key = etcdKeyOf(collection, path);
      const expected = current ? revisionOf(this.cache.base, current.resourceVersion) : 0;
      return { key, expected, payload: json && this.#encryption.seal(collection, key, json) };
    });
    for (const name of claim)
      operations.push({ key: CLAIMS_PREFIX + name, expected: 0, payload: Buffer.from(object.path) });
    // The object's own compare guards its claims: only their holder releases them.
    for (const name of release) operations.push({ key: CLAIMS_PREFIX + name, expected: undefined, payload: undefined });
    if (operations.length <= MAX_WRITE_OPERATIONS) return operations;
    throw badRequest(`one write can take or release at most ${MAX_WRITE_OPERATIONS - 1} addresses, ports and quotas`);
  }
}

function writeFailure({ outcome, message }: EtcdError): ApiError {
  if (outcome === 'unreachable') return serviceUnavailable(`etcd is unavailable, and nothing was written: ${message}`);
  // No Retry-After: a client that obeys it would resend a write that may have been made.
  if (outcome === 'unanswered') return timeout(`etcd did not answer; the write may or may not be stored: ${message}`);
  if (outcome === 'full') return internalError(`${message}. Delete objects that are not needed, and writes resume.`);
  return message.includes('too large') ? tooLarge(message) : internalError(message);
}
