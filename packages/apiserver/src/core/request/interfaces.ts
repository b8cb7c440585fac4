// What the pipeline asks of each stage. A stage refuses a request by throwing an ApiError.

import type { KubeObject, Resource } from '@coracle/api';
import type { Attributes, Decision, User } from '@coracle/api/access';
import type { Kind } from '@coracle/kinds';
import type { CachedObject } from '../storage/format/store.ts';
import type { ApiRequest, Reply } from './request.ts';
import type { ServedKind, SubresourceHandler } from './served-kind.ts';

export interface Authenticator {
  /** Sets `request.user`, and `request.impersonator` if there is one. Decides what may be anonymous. */
  authenticate(request: ApiRequest): void | Promise<void>;
}

export interface Authorizer {
  decide(user: User, attributes: Attributes): Decision;
  /** Throws the 403 unless the request is allowed. It may first wait for the cache to catch up. */
  authorize(request: ApiRequest, attributes?: Attributes): void | Promise<void>;
}

export interface Fairness {
  /** Waits for a seat, and returns the function that frees it. A long-running request frees it at once. */
  admit(request: ApiRequest): (() => void) | Promise<() => void>;
}

/** Sees requests go by and never throws: the audit log, the journal. */
export interface Observer {
  /** After authentication, whether or not that passed. */
  received?(request: ApiRequest): void;
  /** A long-running request has passed the gates. */
  streaming?(request: ApiRequest): void;
  /** After the answer. `request.error` is set if it failed. */
  finished?(request: ApiRequest): void;
}

/** A change to another object that is stored with the admitted one, or not at all. */
export interface CompanionWrite {
  /** What the change was computed from. */
  readonly current: CachedObject;
  readonly next: KubeObject;
}

export interface AdmissionRequest {
  readonly request: ApiRequest;
  readonly operation: 'CREATE' | 'UPDATE' | 'DELETE' | 'CONNECT';
  /** The kind in the path. */
  readonly kind: ServedKind;
  readonly subresource: string;
  /** The kind of `object`: `kind` itself, or a subresource's such as Scale or Eviction. */
  readonly objectKind: Kind;
  readonly namespace: string;
  readonly name: string;
  /** Mutation changes or replaces it. Absent for DELETE. For CONNECT it holds the options. */
  object: KubeObject | undefined;
  readonly oldObject: KubeObject | undefined;
  /** CreateOptions, UpdateOptions or DeleteOptions. */
  readonly options: object | undefined;
  readonly dryRun: boolean;
  /**
   * For a create or update: `plan` is called right before the commit, and again whenever one of its objects has
   * changed meanwhile. It reads the cache, and may refuse by throwing. A dry run calls it and stores nothing.
   */
  readonly companions: (() => CompanionWrite[])[];
}

export interface Admission {
  /** Whoever changes the object leaves it pruned and defaulted, and adds to `request.mutations`. */
  mutate(admission: AdmissionRequest): void | Promise<void>;
  validate(admission: AdmissionRequest): void | Promise<void>;
}

/** One resource in discovery. A subresource is named `plural/subresource`. */
export interface DiscoveredResource {
  readonly name: string;
  readonly singularName: string;
  readonly namespaced: boolean;
  readonly kind: string;
  readonly group?: string;
  readonly version?: string;
  readonly verbs: readonly string[];
  readonly shortNames?: readonly string[];
  readonly categories?: readonly string[];
  readonly storageVersionHash?: string | undefined;
}

export interface DiscoveredVersion {
  readonly group: string;
  readonly version: string;
  readonly resources: readonly DiscoveredResource[];
  /** Its server does not answer. */
  readonly isStale?: boolean;
}

/** Adds to the server without changing the pipeline: OpenAPI, aggregation, the journal. */
export interface Extension extends Observer {
  /** Kinds to serve from the start. */
  readonly kinds?: readonly ServedKind[];
  /** Subresources that it adds to kinds defined elsewhere. */
  readonly subresources?: readonly {
    readonly resource: Resource;
    readonly name: string;
    readonly subresource: SubresourceHandler;
  }[];
  /**
   * Offered each authorized request for which the registry has no kind. Returns undefined at once if the request
   * is not its own. A promise of no reply means that it has answered by itself.
   */
  handle?(request: ApiRequest): Promise<Reply | undefined> | undefined;
  /** Groups that it serves outside the registry. */
  discovery?(): readonly DiscoveredVersion[];
  /** Writes the objects that must exist. Runs once every kind is served; the server is ready when all have. */
  bootstrap?(): Promise<void>;
  /** Drops what it has recorded, when a test's cluster is reset. */
  forget?(): void;
  /** Runs after the last request. */
  close?(): Promise<void>;
}
