import { badRequest, type LabelSelector, matchesSelector, parseFieldSelector, parseSelector } from '@coracle/api';
import type { Attributes } from '@coracle/api/access';
import type { Kind } from '@coracle/kinds';
import type { CachedEntry } from '../storage/cache/entry.ts';

const NODE_FIELD = 'spec.nodeName';

/** Which objects a list or a watch is about. */
export class Selection {
  readonly #kind: Kind;
  readonly #labels: LabelSelector | undefined;
  /** By field, so that however long the selector is, each is read once. */
  readonly #fields = new Map<string, { wanted: Set<string>; refused: Set<string> }>();

  constructor(kind: Kind, { labelSelector, fieldSelector }: Pick<Attributes, 'labelSelector' | 'fieldSelector'>) {
    this.#kind = kind;
    this.#labels = labelSelector ? parseSelector(labelSelector) : undefined;
    const known = ['metadata.name', 'metadata.namespace', ...(kind.fields?.names ?? [])];
    for (const { field, value, equal } of fieldSelector ? parseFieldSelector(fieldSelector) : []) {
      if (!known.includes(field)) throw badRequest(`field label not supported: ${field}`);
      const values = this.#fields.get(field) ?? { wanted: new Set(), refused: new Set() };
      this.#fields.set(field, values);
      values[equal ? 'wanted' : 'refused'].add(value);
    }
  }

  get isEverything(): boolean {
    return !this.#labels && this.#fields.size === 0;
  }

  /** The value that the selector demands of a field, if it does. */
  demanded(name: string): string | undefined {
    const [value] = this.#fields.get(name)?.wanted ?? [];
    return value;
  }

  /** The node whose objects these are, if the stored objects can be indexed by it. */
  get node(): string | undefined {
    return this.#kind.conversion || this.#kind.afterRead ? undefined : this.demanded(NODE_FIELD);
  }

  /** Takes an entry in the served version. */
  matches(entry: CachedEntry): boolean {
    if (this.#labels && !matchesSelector(this.#labels, entry.labels)) return false;
    for (const [field, { wanted, refused }] of this.#fields) {
      const value = this.#read(entry, field) ?? '';
      if (refused.has(value) || wanted.size > (wanted.has(value) ? 1 : 0)) return false;
    }
    return true;
  }

  #read(entry: CachedEntry, field: string): string | undefined {
    if (field === 'metadata.name') return entry.name;
    if (field === 'metadata.namespace') return entry.namespace;
    if (field === NODE_FIELD) return entry.nodeName;
    return this.#kind.fields && entry.fields(this.#kind.fields)[field];
  }
}
