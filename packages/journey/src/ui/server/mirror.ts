// The page's copy of the cluster. A watch outlives the right to it, in Kubernetes as here, so nothing is taken from the
// copy unless the API server has confirmed that right since the copy last changed.
import { ApiError, isForbidden, type KubeObject, type Resource, SelfSubjectAccessReviews } from '@coracle/api';
import { type Client, childAbort, Informer, onAbort, pause } from '@coracle/client';
import { groupBy } from '../../observe/facts.ts';
import { NODE_LEASES } from '../../observe/heartbeat.ts';
import type { Source } from '../../observe/source.ts';
import { groupOf, qualifiedName, travels } from '../../subject.ts';

/** A right is confirmed this often even if nothing changes. */
const REVIEW_MS = { ofWorkloads: 4000, ofOthers: 20_000 };
const RECOVERY_MS = 15_000;
const UNUSED_MS = 60_000;

/** A failure reaches the page through `list`. */
const silent = { debug() {}, info() {}, warn() {}, error() {} };

/** One round of questions, in which each right is confirmed once. */
export interface Round extends Source {
  /** For the kinds whose names and deletions alone matter, while the rest can be large or secret. */
  listMetadata(resource: Resource, namespace: string): Promise<readonly KubeObject[]>;
}

interface Wanted {
  resource: Resource;
  /** Empty for all. */
  namespace: string;
  metadataOnly?: boolean;
}

type Objects = Pick<Informer, 'list' | 'inNamespace'>;

interface Copy {
  informer?: Informer;
  stop?: AbortController;
  review?: { isAllowed: Promise<boolean>; at: number };
  wasAllowed?: boolean;
  changedAt: number;
  usedAt: number;
}

/** Asked, not tried: a refused request would be listed in the journal. */
export async function mayI(client: Client, verb: string, resource: Resource, where: object): Promise<boolean> {
  const resourceAttributes = { verb, group: groupOf(resource), resource: resource.plural, ...where };
  const { status } = await client.create(SelfSubjectAccessReviews, { metadata: {}, spec: { resourceAttributes } });
  return status?.allowed === true;
}

export class Mirror {
  /** Rises with every change to what it holds. */
  version = 0;
  readonly #client: Client;
  readonly #signal: AbortSignal;
  readonly #spansNamespaces: boolean;
  readonly #copies = new Map<string, Copy>();
  #rightsChangedAt = 0;
  #recoversAt = 0;

  constructor(client: Client, signal: AbortSignal, spansNamespaces: boolean) {
    this.#client = client;
    this.#signal = signal;
    this.#spansNamespaces = spansNamespaces;
    const sweeper = setInterval(() => this.#dropUnused(), UNUSED_MS / 4);
    onAbort(signal, () => clearInterval(sweeper));
  }

  /** `scope` is empty for all namespaces. Such a round never asks about them one by one, since they may be thousands. */
  round(scope: string): Round {
    const informers = new Map<string, Promise<Objects | undefined>>();
    const follow = (wanted: Wanted) => {
      if (!informers.has(keyOf(wanted))) informers.set(keyOf(wanted), this.#follow(wanted));
      return informers.get(keyOf(wanted));
    };
    const list = async (resource: Resource, where: string, metadataOnly = false) => {
      const namespace = resource.namespaced ? where : '';
      if (resource.kind === 'Lease' && namespace === NODE_LEASES && performance.now() < this.#recoversAt) return [];
      const wanted = { resource, namespace, metadataOnly };
      const informer =
        (this.#spansNamespaces || !namespace ? await follow({ ...wanted, namespace: '' }) : undefined) ??
        (namespace && scope ? await follow(wanted) : undefined);
      if (!informer) throw new ApiError(403, 'Forbidden', `you may not list ${qualifiedName(resource)}`);
      return namespace ? informer.inNamespace(namespace) : informer.list();
    };
    return {
      // An informer's key names the resource, and so the type.
      list: list as Source['list'],
      listMetadata: (resource, namespace) => list(resource, namespace, true),
    };
  }

  /** No node can renew its Lease during an outage, so for a while an old one says nothing about its node. */
  noteOutage(): void {
    this.#recoversAt = performance.now() + RECOVERY_MS;
  }

  mayList(wanted: Wanted): Promise<boolean> {
    const { resource, namespace } = wanted;
    const copy = this.#copyOf(wanted);
    const now = performance.now();
    const standsMs = travels(resource) ? REVIEW_MS.ofWorkloads : REVIEW_MS.ofOthers;
    if (!copy.review || copy.review.at < Math.max(copy.changedAt, this.#rightsChangedAt, now - standsMs)) {
      const isAllowed = mayI(this.#client, 'list', resource, { namespace });
      copy.review = { isAllowed, at: now };
      isAllowed.then(
        (answer) => {
          // Rights come and go together, as one binding gives many.
          if (copy.wasAllowed === !answer) this.#rightsChangedAt = now;
          copy.wasAllowed = answer;
        },
        // The caller gets the failure, and the next one asks again.
        () => delete copy.review,
      );
    }
    return copy.review.isAllowed;
  }

  async #follow(wanted: Wanted): Promise<Objects | undefined> {
    const { resource, namespace } = wanted;
    const copy = this.#copyOf(wanted);
    if (!(await this.mayList(wanted))) return this.#drop(copy);
    if (!copy.informer && !(await mayI(this.#client, 'watch', resource, { namespace }))) return this.#listOnce(wanted);
    const informer = copy.informer ?? this.#start(copy, wanted);
    while (!informer.hasSynced && !informer.lastError && copy.informer === informer && !this.#signal.aborted)
      await Promise.race([informer.synced, pause(25)]);
    const { lastError } = informer;
    if (isForbidden(lastError)) this.#drop(copy);
    if (lastError) throw lastError;
    return informer.hasSynced ? informer : undefined;
  }

  /** For a reader who may list but not watch. */
  async #listOnce({ resource, ...selection }: Wanted): Promise<Objects> {
    const { items } = await this.#client.list(resource, selection);
    const byNamespace = groupBy(items, ({ metadata }) => metadata.namespace);
    return { list: () => items, inNamespace: (namespace) => byNamespace.get(namespace) ?? [] };
  }

  #start(copy: Copy, { resource, namespace, metadataOnly }: Wanted): Informer {
    copy.stop = childAbort(this.#signal);
    copy.informer = new Informer(this.#client, resource, {
      namespace: namespace || undefined,
      metadataOnly,
      // kubectl keeps a copy of the whole object in an annotation.
      transform: (object) => (metadataOnly ? { ...object, metadata: { ...object.metadata, annotations: {} } } : object),
      signal: copy.stop.signal,
      log: silent,
    });
    copy.informer.subscribe(({ type }) => {
      copy.changedAt = performance.now();
      // Heartbeats never cease, and only their absence is news.
      if (resource.kind !== 'Lease' || type !== 'modified') this.version++;
    });
    return copy.informer;
  }

  #copyOf(wanted: Wanted): Copy {
    const copy = this.#copies.get(keyOf(wanted)) ?? { changedAt: 0, usedAt: 0 };
    this.#copies.set(keyOf(wanted), copy);
    copy.usedAt = performance.now();
    return copy;
  }

  #drop(copy: Copy): undefined {
    copy.stop?.abort();
    copy.informer = undefined;
  }

  #dropUnused(): void {
    for (const [key, copy] of this.#copies) {
      if (copy.usedAt > performance.now() - UNUSED_MS) continue;
      this.#drop(copy);
      this.#copies.delete(key);
    }
  }
}

const keyOf = ({ resource: { apiVersion, plural }, namespace, metadataOnly = false }: Wanted) =>
  [apiVersion, plural, namespace, metadataOnly].join();

/** For a list's `catch`: it is absent if the kind is refused or not served. */
export function ifUnlisted(error: unknown): undefined {
  if (error instanceof ApiError && [403, 404].includes(error.code)) return undefined;
  throw error;
}
