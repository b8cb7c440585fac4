// What a client's requests take and give.
import type { KubeObject, ObjectName, Resource } from '@coracle/api';
import type { Log } from '../log.ts';
import type { Query } from './paths.ts';

export interface RequestOptions {
  signal?: AbortSignal;
  /** How long the server may stay silent. By default 65 s, and an hour for a stream. */
  timeoutMs?: number;
}

export interface ClientOptions extends RequestOptions {
  /** The user agent, which is also the default field manager. */
  name?: string;
  /** The change that this client's writes answer, from `causeOf`. The controller runner sets it. */
  cause?: string;
  /** Lets the server leave `metadata.managedFields` out of its answers. */
  omitManagedFields?: boolean;
  /** @internal Lets the pods of a watch share what is equal in their specs, which nobody may then change. */
  sharesPodSpecs?: boolean;
  /** For every write that names none. With `Strict`, an unknown field is an error and not only a warning. */
  fieldValidation?: WriteOptions['fieldValidation'];
  /** Where each distinct warning goes, once. By default standard error. */
  log?: Log;
  /**
   * For a program that expects kinds and rights to come and go, as Coracle's own components do. Warnings and hints are
   * not logged, and a refusal only once it has lasted.
   */
  quiet?: boolean;
  /** Gets each of the server's warnings, in place of the log. */
  onWarning?(text: string): void;
  /** Called as each write to an object is sent. */
  onWrite?(write: Write): void;
}

export interface Write {
  resource: Resource;
  /** Its `name` is empty if the server is to generate it. */
  name: ObjectName;
  /** The server's answer, which for a deletion may be a `Status`. */
  outcome: Promise<KubeObject>;
}

export interface Selection {
  /** All namespaces if left out. */
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
  /** The objects come with `metadata` alone. */
  metadataOnly?: boolean;
}

export interface ListOptions extends Selection, RequestOptions {
  limit?: number;
  continue?: string;
  resourceVersion?: string;
}

export interface WatchOptions extends Selection, RequestOptions {
  resourceVersion?: string;
  timeoutSeconds?: number;
  bookmarks?: boolean;
  /** Called once the server has accepted the watch, which may then stay quiet for long. */
  onOpen?(): void;
}

/** One change, as `Client.watch` gives it. */
export interface WatchEvent<T> {
  /** A bookmark's object holds only a `resourceVersion`. */
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  object: T;
}

export interface WriteOptions extends RequestOptions {
  /** Such as `status`. */
  subresource?: string;
  /** The server checks the write and answers, but stores nothing. */
  dryRun?: boolean;
  /** Who owns the written fields. By default the client's `name`. */
  fieldManager?: string;
  /** What an unknown field draws. By default a warning. */
  fieldValidation?: 'Strict' | 'Warn' | 'Ignore';
}

export interface PatchOptions extends WriteOptions {
  strategic?: boolean;
}

export interface JsonPatchOperation {
  op: 'add' | 'remove' | 'replace' | 'move' | 'copy' | 'test';
  path: string;
  from?: string;
  value?: unknown;
}

export interface RawRequest extends RequestOptions {
  query?: Query;
  body?: unknown;
  contentType?: string;
  accept?: string;
}

export const MEDIA_TYPES = {
  json: 'application/json',
  jsonPatch: 'application/json-patch+json',
  mergePatch: 'application/merge-patch+json',
  strategicPatch: 'application/strategic-merge-patch+json',
  apply: 'application/apply-patch+yaml',
  metadata: 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json',
  metadataList: 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json',
};

/** Names one version of one object, as the `Coracle-Cause` header does. */
export const causeOf = ({ metadata }: KubeObject): string => `${metadata.uid}@${metadata.resourceVersion}`;
