import { joinApiVersion, type Resource } from '@coracle/api';
import type { ServedKind } from './served-kind.ts';

/** The kinds being served. Custom kinds come and go while the server runs. */
export class Registry {
  readonly #byOwner = new Map<string, readonly ServedKind[]>();
  readonly #byPath = new Map<string, ServedKind>();
  readonly #listeners = new Set<() => void>();
  #generation = 0;

  /** Rises with every change, so that what is derived from the registry can be cached. */
  get generation(): number {
    return this.#generation;
  }

  /**
   * Replaces the kinds of one owner, such as a CustomResourceDefinition; none removes them. A path that another
   * owner serves stays with that owner. Watches on a replaced kind end, and their clients resume them.
   */
  set(owner: string, kinds: readonly ServedKind[]): void {
    for (const kind of this.#byOwner.get(owner) ?? []) this.#byPath.delete(pathOf(kind));
    const accepted = kinds.filter((kind) => !this.#byPath.has(pathOf(kind)));
    for (const kind of accepted) this.#byPath.set(pathOf(kind), kind);
    if (accepted.length > 0) this.#byOwner.set(owner, accepted);
    else this.#byOwner.delete(owner);
    this.#generation++;
    for (const listener of this.#listeners) listener();
  }

  find(group: string, version: string, plural: string): ServedKind | undefined {
    return this.#byPath.get(`${joinApiVersion(group, version)}/${plural}`);
  }

  forResource({ apiVersion, plural }: Resource): ServedKind | undefined {
    return this.#byPath.get(`${apiVersion}/${plural}`);
  }

  findByKind(group: string, version: string, name: string): ServedKind | undefined {
    const apiVersion = joinApiVersion(group, version);
    return this.all().find(({ resource }) => resource.kind === name && resource.apiVersion === apiVersion);
  }

  all(): ServedKind[] {
    return [...this.#byPath.values()];
  }

  /** Returns the function that stops the calls. */
  onChange(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}

function pathOf({ resource }: ServedKind): string {
  return `${resource.apiVersion}/${resource.plural}`;
}
