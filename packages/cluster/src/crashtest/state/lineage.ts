// An object that is deleted and made again looks the same, but a claim has lost its data and a Service its address.
// Only its uid tells, and that can be held only against the same run's.
import { type KubeObject, objectKey } from '@coracle/api';

/** Objects of one `generateName` stand in for each other. */
function identityOf(resource: string, { metadata }: KubeObject): string {
  const name = metadata.generateName ? `${metadata.generateName}*` : metadata.name;
  return `${resource} ${objectKey({ ...metadata, name })}`;
}

type Objects = Iterable<readonly [resource: string, objects: readonly KubeObject[]]>;

/** An object that has taken the place of another. `identity` is the same in every run. */
export interface Replacement {
  identity: string;
  resource: string;
  object: KubeObject;
}

/** The objects that a step began with, and the first of each name that came in it. */
export class Lineage {
  readonly #originals = new Map<string, Set<string | undefined>>();

  constructor(atStart: Objects = []) {
    for (const [resource, objects] of atStart) {
      for (const object of objects) {
        const identity = identityOf(resource, object);
        this.#originals.set(identity, (this.#originals.get(identity) ?? new Set()).add(object.metadata.uid));
      }
    }
  }

  /** Of two new objects with generated names, an operator may rightly keep either. */
  saw(resource: string, object: KubeObject): void {
    const { generateName, uid } = object.metadata;
    const identity = identityOf(resource, object);
    if (uid && !generateName && !this.#originals.has(identity)) this.#originals.set(identity, new Set([uid]));
  }

  replacementsIn(state: Objects): Replacement[] {
    const all = [...state].flatMap(([resource, objects]) =>
      objects.map((object) => ({ identity: identityOf(resource, object), resource, object })),
    );
    const survivors = all.filter(({ identity, object }) => this.#originals.get(identity)?.has(object.metadata.uid));
    const kept = new Set(survivors.map(({ identity }) => identity));
    return all.filter(({ identity }) => this.#originals.has(identity) && !kept.has(identity));
  }
}
