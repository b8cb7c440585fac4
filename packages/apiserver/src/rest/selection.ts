import {
  badRequest,
  type FieldRequirement,
  type LabelSelector,
  matchesFields,
  matchesSelector,
  parseFieldSelector,
  parseSelector,
} from '@coracle/api';
import type { Kind } from '../kinds/kind.ts';
import type { Attributes } from '../pipeline/request.ts';
import type { CachedEntry } from '../storage/entry.ts';

const NODE_FIELD = 'spec.nodeName';

/** Which objects a list or a watch is about. */
export class Selection {
  readonly #kind: Kind;
  readonly #labels: LabelSelector | undefined;
  readonly #fields: FieldRequirement[];

  constructor(kind: Kind, { labelSelector, fieldSelector }: Pick<Attributes, 'labelSelector' | 'fieldSelector'>) {
    this.#kind = kind;
    this.#labels = labelSelector ? parseSelector(labelSelector) : undefined;
    this.#fields = fieldSelector ? parseFieldSelector(fieldSelector) : [];
    const known = ['metadata.name', 'metadata.namespace', ...(kind.fields?.names ?? [])];
    const unknown = this.#fields.find(({ field }) => !known.includes(field));
    if (unknown) throw badRequest(`field label not supported: ${unknown.field}`);
  }

  get isEverything(): boolean {
    return !this.#labels && this.#fields.length === 0;
  }

  /** The value that the selector demands of a field, if it does. */
  demanded(name: string): string | undefined {
    return this.#fields.find(({ field, equal }) => equal && field === name)?.value;
  }

  /** The node whose objects these are, if the stored objects can be indexed by it. */
  get node(): string | undefined {
    return this.#kind.conversion || this.#kind.afterRead ? undefined : this.demanded(NODE_FIELD);
  }

  /** Takes an entry in the served version. */
  matches(entry: CachedEntry): boolean {
    if (this.#labels && !matchesSelector(this.#labels, entry.labels)) return false;
    return this.#fields.length === 0 || matchesFields(this.#fields, (field) => this.#read(entry, field));
  }

  #read(entry: CachedEntry, field: string): string | undefined {
    if (field === 'metadata.name') return entry.name;
    if (field === 'metadata.namespace') return entry.namespace;
    if (field === NODE_FIELD) return entry.nodeName;
    return this.#kind.fields && entry.fields(this.#kind.fields)[field];
  }
}
