import type { KubeObject, Resource } from '@coracle/api';

/** Who made a change, when, and in answer to what. */
export interface Origin {
  /** Milliseconds since the epoch. */
  readonly time: number;
  /** The authenticated user. Empty if it is not known. */
  readonly writer: string;
  /** `UID@RESOURCEVERSION` as the client claimed it, or empty. */
  readonly cause: string;
}

/** One version of one object, as the cache holds it. */
export interface CachedObject<T = KubeObject> {
  /** Empty for a cluster-scoped object. */
  readonly namespace: string;
  readonly name: string;
  readonly resourceVersion: number;
  /** `spec.nodeName`, or the empty string. It is read without decoding. */
  readonly nodeName: string;
  /** The object's JSON in its stored version, resourceVersion included. */
  readonly bytes: Buffer;
  /** Decoded on first use, then kept and shared: never change it, and avoid it for numerous kinds like pods. */
  readonly object: T;
  /** A fresh copy, which is not kept. */
  decode(): T;
  /** For a look at anything but the resourceVersion: never change or keep it. Free while this server is writing it. */
  peek(): T;
}

export interface Change<T = KubeObject> {
  readonly type: 'ADDED' | 'MODIFIED' | 'DELETED';
  /** `pods`, `deployments.apps`. */
  readonly collection: string;
  /** For a deletion, the last state under the deletion's resourceVersion. */
  readonly entry: CachedObject<T>;
  readonly previous: CachedObject<T> | undefined;
  readonly origin: Origin;
}

/** Only the group and the plural matter. The type is right if this is the stored version. */
type Stored<T extends KubeObject> = Resource<T>;

/** This server's cache of etcd. It has every write that this server has acknowledged. */
export interface Store {
  /** The version of a list made now. */
  readonly resourceVersion: number;
  get<T extends KubeObject>(
    resource: Stored<T>,
    namespace: string | undefined,
    name: string,
  ): CachedObject<T> | undefined;
  /** In key order. Without a namespace, those of all. */
  list<T extends KubeObject>(resource: Stored<T>, namespace?: string): readonly CachedObject<T>[];
  count(resource: Resource, namespace?: string): number;
  /** The holder of a claim, as `namespace/name`. */
  claimant(claim: string): string | undefined;
  /** Waits until the cache has all that etcd had committed at the call, through whichever server. */
  catchUp(): Promise<void>;
  /**
   * Calls `listener` with an ADDED for each present object, and then with each change, before the write is
   * acknowledged. A reload of the cache arrives as the changes that it amounts to. The listener must be quick.
   */
  follow<T extends KubeObject>(resource: Stored<T>, listener: (change: Change<T>) => void): void;
  /** Each change to any object from now on. */
  followAll(listener: (change: Change) => void): void;
}
