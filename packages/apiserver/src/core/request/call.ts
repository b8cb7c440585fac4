import { type DeleteOptions, type GroupResource, splitApiVersion } from '@coracle/api';
import type { Kind } from '@coracle/kinds';
import { type Shape, shapeOf } from '@coracle/schema';
import type { Collection } from '../storage/cache/collection.ts';
import { collectionOf } from '../storage/format/format.ts';
import type { Storage } from '../storage/storage.ts';
import type { Admission, Authorizer } from './interfaces.ts';
import type { KeyedMutex } from './keyed-mutex.ts';
import type { Registry } from './registry.ts';
import type { ApiRequest } from './request.ts';
import type { ServedKind } from './served-kind.ts';

/** A verb applied to a kind, by a client or by the server itself. It and `ServerContext` are the two contexts. */
export interface Call {
  readonly storage: Storage;
  readonly registry: Registry;
  readonly locks: KeyedMutex;
  readonly kind: ServedKind;
  /** Empty for a cluster-scoped kind, and across all namespaces. */
  readonly namespace: string;
  readonly name: string;
  readonly subresource: string;
  /** Everything is done but the storing. */
  readonly dryRun: boolean;
  readonly options?: WriteOptions | DeleteOptions | undefined;
  /** Who is recorded in `managedFields`. */
  readonly manager?: string;
  readonly request?: ApiRequest | undefined;
  /** Absent when the server itself writes. */
  readonly admission?: Admission | undefined;
}

/** CreateOptions, UpdateOptions or PatchOptions, as admission sees them. */
export interface WriteOptions {
  readonly kind: string;
  readonly apiVersion: string;
  readonly dryRun: string[] | undefined;
  readonly fieldManager: string | undefined;
  readonly fieldValidation: string | undefined;
}

export interface ClientCall extends Call {
  readonly request: ApiRequest;
  readonly admission: Admission;
  readonly authorizer: Authorizer;
}

export function collectionFor({ storage, kind }: Pick<Call, 'storage' | 'kind'>): Collection {
  return storage.cache.collection(collectionOf(kind.conversion?.storedAs ?? kind.resource));
}

export function pathOf({ namespace, name }: { namespace?: string; name: string }): string {
  return `${namespace ?? ''}/${name}`;
}

export function groupOf({ resource }: Kind): string {
  return splitApiVersion(resource.apiVersion).group;
}

/** The kind as errors name it. */
export function subjectOf(kind: Kind): GroupResource {
  return { group: groupOf(kind), resource: kind.resource.plural };
}

const builtInShapes = new WeakMap<Kind['resource'], Shape>();

export function shapeFor({ shape, resource }: Kind): Shape {
  const found = shape ?? builtInShapes.get(resource);
  if (found) return found;
  const builtIn = shapeOf(resource.apiVersion, resource.kind);
  builtInShapes.set(resource, builtIn);
  return builtIn;
}
