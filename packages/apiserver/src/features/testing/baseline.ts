// The objects of a cluster at one moment, and the writes that bring them back. These go straight to storage, so no
// finalizer, webhook or quota has a say. They are ordinary changes all the same, which every watch reports.
import { CustomResourceDefinitions, Leases } from '@coracle/api';
import type { Registry } from '../../core/request/registry.ts';
import type { CachedEntry } from '../../core/storage/cache/entry.ts';
import { collectionOf, encodeObject, withResourceVersion } from '../../core/storage/format/format.ts';
import type { Commit, Storage } from '../../core/storage/storage.ts';
import { isRenewal } from './writes.ts';

export const RESET_WRITER = 'system:coracle-reset';

const DEFINITIONS = collectionOf(CustomResourceDefinitions);

interface Difference {
  readonly collection: string;
  readonly path: string;
  readonly current: CachedEntry | undefined;
  readonly saved: CachedEntry | undefined;
}

export class Baseline {
  readonly #storage: Storage;
  readonly #registry: Registry;
  readonly #saved = new Map<string, Map<string, CachedEntry>>();

  constructor(storage: Storage, registry: Registry) {
    this.#storage = storage;
    this.#registry = registry;
    for (const collection of storage.cache.collections())
      this.#saved.set(collection.name, new Map(collection.list().map((entry) => [entry.path, entry])));
  }

  hasLease(path: string): boolean {
    return this.#saved.get(collectionOf(Leases))?.has(path) ?? false;
  }

  /** Nobody else may write meanwhile, except to renew a Lease. */
  async restore(): Promise<void> {
    for (let left = this.#differences(); left.length > 0; left = this.#differences()) {
      const commits = left.flatMap((difference) => this.#commitFor(difference) ?? []);
      if (commits.length === 0) throw new Error(`cannot take back the addresses or names of ${left[0]?.path}`);
      // A definition's watches end with it, and must first report that its objects are gone.
      const first = commits.filter(({ object }) => !object.json && object.collection !== DEFINITIONS);
      const mustWait = first.length > 0 && commits.some(({ object }) => object.collection === DEFINITIONS);
      await Promise.all((mustWait ? first : commits).map((commit) => this.#storage.commit(commit)));
    }
  }

  #differences(): Difference[] {
    return [...this.#storage.cache.collections()].flatMap((stored) => {
      const saved = this.#saved.get(stored.name);
      const paths = new Set([...(saved?.keys() ?? []), ...stored.list().map(({ path }) => path)]);
      return [...paths]
        .map((path) => ({ collection: stored.name, path, current: stored.get(path), saved: saved?.get(path) }))
        .filter((each) => !isSame(each));
    });
  }

  /** A namesake is deleted first. So is an object that wants a claim back from another, which frees its own. */
  #commitFor({ collection, path, current, saved }: Difference): Commit | undefined {
    const origin = { time: Date.now(), writer: RESET_WRITER, cause: '' };
    const [held, wanted] = [this.#claimsOf(collection, current), this.#claimsOf(collection, saved)];
    const claim = wanted.filter((each) => !held.includes(each));
    const isBlocked = claim.some((each) => this.#storage.claimant(each) !== undefined);
    if (current && (!saved || isBlocked || saved.object.metadata.uid !== current.peek().metadata.uid))
      return { object: { collection, path, current, json: undefined }, release: held, origin };
    if (!saved || isBlocked) return undefined;
    const release = held.filter((each) => !wanted.includes(each));
    return { object: { collection, path, current, json: encodeObject(saved.object) }, claim, release, origin };
  }

  #claimsOf(collection: string, entry: CachedEntry | undefined): string[] {
    const kind = this.#registry.all().find(({ resource, claims }) => claims && collectionOf(resource) === collection);
    return [...new Set(entry && kind?.claims?.(entry.peek()))];
  }
}

function isSame({ collection, current, saved }: Difference): boolean {
  if (!current || !saved) return false;
  if (current === saved || withResourceVersion(saved.bytes, current.resourceVersion).equals(current.bytes)) return true;
  return isRenewal(collection, saved, current);
}
