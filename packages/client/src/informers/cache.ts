import { controllerOf, type KubeObject, type ObjectName, objectKey } from '@coracle/api';

/** What has happened to one object in an informer's cache. */
export interface Change<T> {
  type: 'added' | 'modified' | 'deleted';
  /** For a deletion, the last state known. */
  object: T;
  /** What the cache held before. */
  previous?: T;
}

/** Looks objects up by something other than their name. */
export type Index<T> = (value: string) => T[];

interface IndexState<T> {
  valuesOf(object: T): Iterable<string | undefined>;
  objects: Map<string, Set<T>>;
}

/** The objects of one kind, with indexes. They are shared, so never change one: copy it. */
export class Cache<T extends KubeObject> {
  readonly #objects = new Map<string, T>();
  readonly #indexes: IndexState<T>[] = [];
  #byNamespace: Index<T> | undefined;
  #byController: Index<T> | undefined;

  get size(): number {
    return this.#objects.size;
  }

  /** By name, or by a key from `objectKey`. */
  get(name: ObjectName | string): T | undefined {
    const key = typeof name === 'string' ? name : objectKey(name);
    const object = this.#objects.get(key);
    if (!object) this.foundNothing(key);
    return object;
  }

  /** @internal Like `get`, for the library itself, to which an absence is never a surprise. */
  uidOf(key: string): string | undefined {
    return this.#objects.get(key)?.metadata.uid;
  }

  list(): T[] {
    if (this.size === 0) this.foundNothing();
    return [...this.#objects.values()];
  }

  inNamespace(namespace: string): T[] {
    this.#byNamespace ??= this.index((object) => [object.metadata.namespace]);
    return this.#byNamespace(namespace);
  }

  /** The objects whose controller is `owner`. A reference from another namespace does not count. */
  controlledBy({ metadata }: KubeObject): T[] {
    this.#byController ??= this.index((object) => [controllerOf(object)?.uid]);
    const owned = this.#byController(metadata.uid);
    return metadata.namespace ? owned.filter((object) => object.metadata.namespace === metadata.namespace) : owned;
  }

  /** Adds an index that is kept up to date from now on. Make each once. */
  index(valuesOf: (object: T) => Iterable<string | undefined>): Index<T> {
    const index: IndexState<T> = { valuesOf, objects: new Map() };
    this.#indexes.push(index);
    for (const object of this.#objects.values()) enter(index, object);
    return (value) => {
      if (this.size === 0) this.foundNothing();
      return [...(index.objects.get(value) ?? [])];
    };
  }

  /** Called when `key` is missing, or the whole cache is empty. */
  protected foundNothing(_key?: string): void {}

  /** A namesake with another uid is a deletion and an addition, never a modification. */
  protected put(object: T): Change<T>[] {
    const key = objectKey(object.metadata);
    const previous = this.#objects.get(key);
    if (previous && previous.metadata.uid !== object.metadata.uid)
      return [...this.remove(previous), ...this.put(object)];
    if (previous?.metadata.resourceVersion === object.metadata.resourceVersion) return [];
    this.#objects.set(key, object);
    for (const index of this.#indexes) {
      if (previous) withdraw(index, previous);
      enter(index, object);
    }
    return [{ type: previous ? 'modified' : 'added', object, previous }];
  }

  protected remove(object: T): Change<T>[] {
    const key = objectKey(object.metadata);
    const previous = this.#objects.get(key);
    if (!previous) return [];
    this.#objects.delete(key);
    for (const index of this.#indexes) withdraw(index, previous);
    return [{ type: 'deleted', object, previous }];
  }

  protected replaceAll(objects: T[]): Change<T>[] {
    const kept = new Set(objects.map((object) => objectKey(object.metadata)));
    const gone = this.list().filter((object) => !kept.has(objectKey(object.metadata)));
    return [...gone.flatMap((object) => this.remove(object)), ...objects.flatMap((object) => this.put(object))];
  }
}

/** A cache of these objects, which nothing updates. */
export function cacheOf<T extends KubeObject>(objects: T[]): Cache<T> {
  return new (class extends Cache<T> {
    constructor() {
      super();
      this.replaceAll(objects);
    }
  })();
}

function enter<T>({ valuesOf, objects }: IndexState<T>, object: T): void {
  for (const value of valuesOf(object)) {
    if (value !== undefined) objects.set(value, (objects.get(value) ?? new Set<T>()).add(object));
  }
}

function withdraw<T>({ valuesOf, objects }: IndexState<T>, object: T): void {
  for (const value of valuesOf(object)) {
    if (value === undefined) continue;
    const members = objects.get(value);
    if (members?.delete(object) && members.size === 0) objects.delete(value);
  }
}
