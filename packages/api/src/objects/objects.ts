import type { ListMeta, ObjectMeta, OwnerReference } from './kinds.generated.ts';

/** A `bigint` only where a `number` could not hold the value exactly. Wrap it in `Number()` for arithmetic. */
export type Int64 = number | bigint;

/** The metadata of an object that an API server has stored. */
export interface StoredMeta extends ObjectMeta {
  name: string;
  uid: string;
  resourceVersion: string;
  creationTimestamp: string;
}

/** The metadata of a stored object whose kind has namespaces. */
export interface NamespacedMeta extends StoredMeta {
  namespace: string;
}

/** What all stored objects have, whatever their kind. */
export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: StoredMeta;
}

/** One page of objects. If there are more, `metadata.continue` is set. */
export interface KubeList<T> {
  apiVersion: string;
  kind: string;
  metadata: ListMeta;
  items: T[];
}

/** An object as a client writes it: the server fills in what is left out. */
export type Draft<T> = T extends (infer Item)[]
  ? Draft<Item>[]
  : T extends object
    ? { [K in keyof T]?: Draft<T[K]> }
    : T;

/** A merge patch: a draft in which `null` removes a field. */
export type MergePatch<T> = T extends unknown[]
  ? Draft<T>
  : T extends object
    ? { [K in keyof T]?: MergePatch<T[K]> | null }
    : T;

/** Says where objects of type `T` are served. `coracle types` writes one for a custom kind. */
export interface Resource<T extends KubeObject = KubeObject> {
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
  readonly namespaced: boolean;
  /** Never set: it only carries `T` to the functions that take a resource. */
  readonly objectType?: T;
}

/** Which object of a kind. An object's `metadata` will do. */
export interface ObjectName {
  name: string;
  namespace?: string;
}

/** `namespace/name`, or the name alone for a cluster-scoped object. */
export function objectKey({ namespace, name }: ObjectName): string {
  return namespace ? `${namespace}/${name}` : name;
}

/** The reverse of `objectKey`. */
export function splitKey(key: string): ObjectName {
  const slash = key.indexOf('/');
  return slash < 0 ? { name: key } : { namespace: key.slice(0, slash), name: key.slice(slash + 1) };
}

/** The core group is the empty string. */
export function splitApiVersion(apiVersion: string): { group: string; version: string } {
  const slash = apiVersion.indexOf('/');
  return { group: apiVersion.slice(0, Math.max(slash, 0)), version: apiVersion.slice(slash + 1) };
}

export function joinApiVersion(group: string, version: string): string {
  return group ? `${group}/${version}` : version;
}

/** The one owner reference that is marked `controller`, if any. */
export function controllerOf(object: { metadata: ObjectMeta }): OwnerReference | undefined {
  return object.metadata.ownerReferences?.find((owner) => owner.controller);
}

/** The reference that marks an object as controlled by `owner`, and collected with it. */
export function controllerReference({ apiVersion, kind, metadata }: KubeObject): OwnerReference {
  return { apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true, blockOwnerDeletion: true };
}

export function isDeleting(object: { metadata: ObjectMeta }): boolean {
  return object.metadata.deletionTimestamp !== undefined;
}

/**
 * Whether someone who has seen `version` has seen this state of the object. Versions of one resource are decimal
 * numbers that only grow, and may be too large for a `number`.
 */
export function hasReached(version: string | undefined, { metadata: { resourceVersion } }: KubeObject): boolean {
  if (version === undefined) return false;
  const surplus = version.length - resourceVersion.length;
  return surplus === 0 ? version >= resourceVersion : surplus > 0;
}

/** Creation times are whole seconds, so the name breaks ties, and between namespaces the uid. */
export function oldestFirst({ metadata: a }: KubeObject, { metadata: b }: KubeObject): number {
  if (a.creationTimestamp !== b.creationTimestamp) return a.creationTimestamp < b.creationTimestamp ? -1 : 1;
  if (a.name !== b.name) return a.name < b.name ? -1 : 1;
  return a.uid < b.uid ? -1 : Number(a.uid > b.uid);
}
