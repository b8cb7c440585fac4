// A kind, such as Pod or Deployment, is a type of object that the API serves. Kinds differ only in their fields and in a
// few rules, so one handler can serve them all. Upstream's counterpart is each kind's strategy.go in pkg/registry.
import type { DeleteOptions, FieldError, KubeObject, Resource } from '@coracle/api';
import type { User } from '@coracle/api/access';
import type { Pace, Shape } from '@coracle/schema';

export type Verb = 'create' | 'delete' | 'deletecollection' | 'get' | 'list' | 'patch' | 'update' | 'watch';

/**
 * What one served version of a kind adds to the generic handler. A write calls the hooks in the order in
 * which they are listed. They change `object` in place and never `old`, and may run again for one request.
 *
 * The generic handler owns `metadata` (uid, times, generation, generateName, deletion) and validates it.
 */
export interface Kind<T extends KubeObject = KubeObject> {
  readonly resource: Resource<T>;
  /** Defaults to the kind's name in lower case. */
  readonly singular?: string;
  /** Defaults to the kind's name followed by `List`. */
  readonly listKind?: string;
  readonly shortNames?: readonly string[];
  readonly categories?: readonly string[];
  /** Defaults to every verb. */
  readonly verbs?: readonly Verb[];
  /** A custom kind's `openAPIV3Schema`. Built-in kinds are in the schema table instead. */
  readonly customSchema?: object;
  /** Drives pruning, patches and apply. Defaults to the kind's entry in the schema table. */
  readonly shape?: Shape;
  /** Sent as a warning with every request for this version. */
  readonly deprecation?: string;

  /** Runs after decoding, and again after mutating admission has changed the object. */
  defaults?(object: T, pace?: Pace): void | Promise<void>;
  /** Drops the fields that Kubernetes 1.34 has switched off. It runs for subresources too. */
  dropDisabledFields?(object: T, old: T | undefined): void;
  /** Sets what the server owns. With a `status` subresource, the client's status is already gone. */
  prepareCreate?(object: T, write: WriteContext): void | Promise<void>;
  /** With a `status` subresource, the old status is already in place. */
  prepareUpdate?(object: T, old: T, write: WriteContext): void | Promise<void>;
  /** What is wrong with a name. Defaults to the rules for a DNS subdomain. */
  validateName?(name: string): string[];
  /** Every fault at once. `old` is absent on create. */
  validate?(object: T, old: T | undefined, write: WriteContext): FieldError[] | Promise<FieldError[]>;
  warnings?(object: T, old: T | undefined): string[];
  /**
   * What only one object may hold, such as `cluster-ip/10.96.0.1`. Claims are written and released with the
   * object. If one was taken meanwhile, the write starts again, and `store.claimant` then names its holder.
   */
  claims?(object: T): string[];

  /**
   * The part of the object whose change raises `metadata.generation`. A kind without it has no generation.
   */
  generationOf?(object: T): unknown;
  /** An update must name a resourceVersion, as with custom resources. */
  readonly updateNeedsVersion?: boolean;
  /** A PUT creates what is missing, as with Leases. */
  readonly createOnUpdate?: boolean;
  /** A create may set the status although there is a `status` subresource, as with Nodes. */
  readonly createsWithStatus?: boolean;
  readonly deletion?: Deletion<T>;

  /** The whole table, name and age included. Defaults to the name and the creation time. */
  readonly columns?: readonly Column<T>[];
  /** What a field selector may name, beyond `metadata.name` and `metadata.namespace`. */
  readonly fields?: SelectableFields<T>;
  readonly subresources?: Readonly<Record<string, Subresource<T>>>;
  readonly conversion?: Conversion<T>;
  /** Applied once to each object read from storage, such as a custom kind's defaults. Costs a second copy. */
  afterRead?(object: T): void;
}

/** What a hook may know of the request that it runs for. */
export interface Requester extends Pace {
  readonly user: User;
  /** Aborts when the client has gone or the server stops. Made on first use, which is not free. */
  readonly signal: AbortSignal;
  /** Adds a `Warning` header. Repeats are dropped and the total is bounded. */
  warn(text: string): void;
}

export interface WriteContext {
  /** Absent when the server itself writes. */
  readonly request?: Requester;
  readonly dryRun: boolean;
}

export interface Deletion<T> {
  /** Seconds that the object gets to end by itself. Without this hook it gets none. */
  gracePeriod?(object: T, requested: number | undefined): number;
  /** Changes the object as its deletion begins, for example its phase or finalizers. May refuse by throwing. */
  begin?(object: T, options: DeleteOptions): void;
  /** Whether something other than `metadata.finalizers` still keeps the object. */
  isHeld?(object: T): boolean;
  /** What happens to dependents when the client does not say. Defaults to `Background`. */
  readonly propagation?: 'Orphan' | 'Background';
  /** What the old option `orphanDependents: false` asks for as a deletion begins. Defaults to `Background`. */
  readonly unlessOrphaned?: 'Foreground';
  /** Sent whenever the client leaves the policy for dependents to the kind. */
  readonly warning?: string;
  /** Answer a completed deletion with the object, and not with a Status. */
  readonly returnsObject?: boolean;
}

export interface Column<T> {
  readonly name: string;
  /** Defaults to `string`. */
  readonly type?: 'string' | 'integer' | 'number' | 'boolean' | 'date';
  readonly format?: string;
  readonly description?: string;
  /** Above 0, the column shows only with `-o wide`. */
  readonly priority?: number;
  cell(object: T, now: number): unknown;
}

export interface SelectableFields<T> {
  readonly names: readonly string[];
  /** A missing field counts as the empty string. */
  read(object: T): Record<string, string | undefined>;
}

/** Links a served version to what is stored. Both directions work on fresh objects and keep their order. */
export interface Conversion<T> {
  /** The version that is stored. It may be of another group. */
  readonly storedAs?: Resource;
  toStored(objects: T[]): KubeObject[] | Promise<KubeObject[]>;
  /** Gets only objects whose stored `apiVersion` is not this kind's. */
  fromStored(objects: KubeObject[]): T[] | Promise<T[]>;
  /** From any version to any other, with no defaults or pruning. Without it, the way leads through the stored one. */
  toVersion?(object: KubeObject, apiVersion: string): Promise<{ object: KubeObject; shape: Shape } | undefined>;
}

export type Subresource<T> = PartSubresource<T> | ViewSubresource<T, KubeObject>;

/**
 * Reads and writes the whole object, but lets only a part of it change: `status`, `finalize`, `resize`.
 * Its hooks run instead of the kind's own.
 */
export interface PartSubresource<T> {
  readonly type: 'part';
  /** Defaults to `get`, `patch` and `update`. */
  readonly verbs?: readonly Verb[];
  /** What its writers never come to own, such as `metadata.labels`. Defaults to `spec` for `status`, else to `status`. */
  readonly unowned?: readonly string[];
  /**
   * Puts back from `old` whatever may not change here. For `status` and `approval`, everything but the status
   * and the metadata has been put back already; for the others, the status has.
   */
  prepare?(object: T, old: T, write: WriteContext): void | Promise<void>;
  validate?(object: T, old: T, write: WriteContext): FieldError[] | Promise<FieldError[]>;
}

/** Shows the object as another kind: `scale`. After `write`, the kind's own update hooks run. */
export interface ViewSubresource<T, View extends KubeObject> {
  readonly type: 'view';
  readonly kind: Kind<View>;
  /** The keys that lead to the one field of the object that the view can change. */
  readonly path: readonly string[];
  /** The view carries the object's name, namespace, uid and resourceVersion. */
  read(object: T): View;
  write(object: T, view: View): void;
}

/** Checks a kind's hooks against its own type, and then forgets the type so that all kinds fit one list. */
export function defineKind<T extends KubeObject>(kind: Kind<T>): Kind {
  // The generic handler passes a kind only objects that were decoded as that kind.
  return kind as unknown as Kind;
}
