import { equalJson, isDeleting, type KubeObject, type OwnerReference, type Resource } from '@coracle/api';
import type { CatalogChange } from '../framework/catalog.ts';
import { FOREGROUND, isWaitingOn, ORPHAN } from './plan.ts';

export interface Vertex {
  readonly resource: Resource;
  readonly object: KubeObject;
}

const MAX_REMEMBERED_DELETIONS = 4096;

const ownersOf = (object: KubeObject | undefined) => object?.metadata.ownerReferences ?? [];
const isWaiting = (object: KubeObject) => isWaitingOn(object, ORPHAN) || isWaitingOn(object, FOREGROUND);

/** Who owns whom, by uid, over every kind. */
export class OwnerGraph {
  readonly #vertices = new Map<string, Vertex>();
  readonly #dependents = new Map<string, Set<string>>();
  readonly #deleted = new Set<string>();

  get(uid: string): Vertex | undefined {
    return this.#vertices.get(uid);
  }

  /** True only if its deletion was seen lately. An object that is merely not here may be on its way. */
  wasDeleted(uid: string): boolean {
    return this.#deleted.has(uid);
  }

  /** A reference from another namespace makes no dependent. */
  dependentsOf({ metadata: { uid, namespace } }: KubeObject): Vertex[] {
    const all = [...(this.#dependents.get(uid) ?? [])].flatMap((dependent) => this.get(dependent) ?? []);
    return all.filter(({ object }) => !namespace || object.metadata.namespace === namespace);
  }

  /** The uids of the objects with an owner that is not here. */
  unresolved(): string[] {
    return [...this.#dependents].flatMap(([owner, dependents]) => (this.#vertices.has(owner) ? [] : [...dependents]));
  }

  /** Takes in a change, and gives the uids of the objects that may need work because of it. */
  apply({ type, object, previous, kind }: CatalogChange): string[] {
    const { uid } = object.metadata;
    const isGone = type === 'deleted' || type === 'stopped';
    const relinked = isGone || !equalJson(ownersOf(object), ownersOf(previous));
    if (isGone) this.#vertices.delete(uid);
    else this.#vertices.set(uid, { resource: kind.resource, object });
    if (type === 'deleted') this.#rememberDeletion(uid);
    else this.#deleted.delete(uid);
    if (relinked) this.#link(uid, ownersOf(previous), isGone ? [] : ownersOf(object));

    const woken = isGone || isWaitingOn(object, FOREGROUND) ? [...(this.#dependents.get(uid) ?? [])] : [];
    if (
      !isGone &&
      (isWaiting(object) || (relinked && !ownersOf(object).every((owner) => this.#isSolid(owner, object))))
    )
      woken.push(uid);
    for (const owner of relinked ? [...ownersOf(previous), ...ownersOf(object)] : []) {
      const vertex = this.get(owner.uid);
      if (vertex && isWaiting(vertex.object)) woken.push(owner.uid);
    }
    return woken;
  }

  #isSolid({ uid, name }: OwnerReference, { metadata: { namespace } }: KubeObject): boolean {
    const owner = this.get(uid)?.object;
    return owner?.metadata.name === name && !isDeleting(owner) && (owner.metadata.namespace ?? namespace) === namespace;
  }

  #link(uid: string, before: readonly { uid: string }[], after: readonly { uid: string }[]): void {
    for (const owner of before) {
      const dependents = this.#dependents.get(owner.uid);
      if (dependents?.delete(uid) && dependents.size === 0) this.#dependents.delete(owner.uid);
    }
    for (const owner of after)
      this.#dependents.set(owner.uid, (this.#dependents.get(owner.uid) ?? new Set<string>()).add(uid));
  }

  #rememberDeletion(uid: string): void {
    const [oldest] = this.#deleted.add(uid);
    if (oldest && this.#deleted.size > MAX_REMEMBERED_DELETIONS) this.#deleted.delete(oldest);
  }
}
