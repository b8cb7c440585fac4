import type { PassedRequest } from '@coracle/api';
import type { Change, Origin } from '../../core/storage/format/store.ts';
import type { Difference } from './fields.ts';
import { secretDifferences } from './secret-fields.ts';

/** One change to one object. Only a Secret is decoded before somebody asks. */
export interface Recorded {
  readonly type: Change['type'];
  readonly collection: string;
  readonly namespace: string;
  readonly name: string;
  /** Unique across kinds, so it is all that is needed of a cause. */
  readonly version: number;
  readonly origin: Origin;
  /** Shared with the cache. Absent for a Secret and for a large object. */
  readonly after: Buffer | undefined;
  readonly before: Buffer | undefined;
  /** What changed in a Secret, with fingerprints for values. */
  readonly secretFields?: readonly Difference[];
  /** These are present if this API server took the request. */
  request?: PassedRequest;
  manager?: string;
}

const MAX_CHANGES = 8192;
const MAX_BYTES = 16 * 2 ** 20;
const MAX_OBJECT = 128 * 2 ** 10;

/** A write is answered within this many changes of being recorded, or else goes without its request. */
const MAX_LOOK_BACK = 1024;

const FINGERPRINT_BYTES = 200;

const weightOf = ({ after, before, secretFields = [] }: Recorded) =>
  secretFields.reduce(
    (sum, { path }) => sum + path.length + FINGERPRINT_BYTES,
    (after?.length ?? 0) + (before?.length ?? 0),
  );

/** The latest changes to all objects, in a ring. */
export class History {
  readonly #ring = new Array<Recorded | undefined>(MAX_CHANGES);
  #first = 0;
  #next = 0;
  #bytes = 0;

  record({ type, collection, entry, previous, origin }: Change): void {
    // Heartbeats would push everything else out.
    if (collection === 'leases.coordination.k8s.io' || (collection === 'events' && type !== 'ADDED')) return;
    const size = Math.max(entry.bytes.length, previous?.bytes.length ?? 0);
    const isOpaque = collection === 'secrets' || size > MAX_OBJECT;
    const isSecretEdit = collection === 'secrets' && type === 'MODIFIED' && size <= MAX_OBJECT;
    const recorded: Recorded = {
      type,
      collection,
      namespace: entry.namespace,
      name: entry.name,
      version: entry.resourceVersion,
      origin,
      after: isOpaque ? undefined : entry.bytes,
      before: isOpaque ? undefined : previous?.bytes,
      secretFields: isSecretEdit && previous ? secretDifferences(previous.bytes, entry.bytes) : undefined,
    };
    this.#bytes += weightOf(recorded);
    while (this.#bytes > MAX_BYTES || this.#next - this.#first >= MAX_CHANGES) this.#dropOldest();
    this.#ring[this.#next++ % MAX_CHANGES] = recorded;
  }

  /** Finds a change that has only just been made. */
  recent(version: number): Recorded | undefined {
    for (let at = this.#next - 1; at >= Math.max(this.#first, this.#next - MAX_LOOK_BACK); at--) {
      const recorded = this.#ring[at % MAX_CHANGES];
      if (recorded && recorded.version <= version) return recorded.version === version ? recorded : undefined;
    }
    return undefined;
  }

  /** The oldest first. */
  all(): Recorded[] {
    const start = this.#first % MAX_CHANGES;
    return [...this.#ring.slice(start), ...this.#ring.slice(0, start)].filter((each) => each !== undefined);
  }

  #dropOldest(): void {
    const at = this.#first++ % MAX_CHANGES;
    const oldest = this.#ring[at];
    if (oldest) this.#bytes -= weightOf(oldest);
    this.#ring[at] = undefined;
  }
}
