// An API server in memory, which answers within the same moment. What is particular to a kind (its defaults,
// validation and grace period) and the merging of patches are the real server's code.
import { Readable } from 'node:stream';
import {
  alreadyExists,
  conflict,
  equalJson,
  forbidden,
  invalid,
  type KubeObject,
  matchesFields,
  notFound,
  parseFieldSelector,
  timestamp,
} from '@coracle/api';
import type { Client } from '@coracle/client';
import type { Kind } from '@coracle/kinds';
import { normalize, parsePatch, shapeOf } from '@coracle/schema';
import { kindOfPlural } from './kinds.ts';

/** A create has no `before`, and the removal of an object no `after`. */
export interface StoredChange {
  readonly before?: KubeObject;
  readonly after?: KubeObject;
}

type RawRequest = NonNullable<Parameters<Client['request']>[2]>;
type Stored = KubeObject & { status?: unknown };
type Body = Stored & { gracePeriodSeconds?: number; target?: { name: string } };

const PATH = /^\/(?:api|apis\/[^/]+)\/v1\w*(?:\/namespaces\/[^/]+(?=\/))?\/([^/]+)(?:\/([^/]+))?(?:\/([^/]+))?$/;
const WRITE = { dryRun: false };

/** It holds one namespace. */
export class MemoryApiServer {
  /** Every change so far. An object's resourceVersion is the number of its last one. */
  readonly changes: StoredChange[] = [];
  /** By plural, why none may be created. */
  readonly refusals = new Map<string, string>();
  readonly #objects = new Map<string, Stored>();
  readonly #watches = new Set<() => void>();
  #lagging = new Set<string>();

  /** The watches of these plurals deliver nothing, and all others catch up. */
  lag(plurals: string[]): void {
    this.#lagging = new Set(plurals);
    for (const deliver of this.#watches) deliver();
  }

  async request(method: string, path: string, options: RawRequest = {}): Promise<unknown> {
    const [, plural = '', name, subresource] = PATH.exec(path) ?? [];
    const kind = kindOfPlural(plural);
    if (!kind) throw notFound({ group: '', resource: plural }, '');
    const body: Body = JSON.parse(JSON.stringify(options.body ?? {}));
    if (!name) return structuredClone(method === 'GET' ? this.#list(kind, options) : await this.#create(kind, body));

    const old = this.#objects.get(`${kind.resource.kind}/${name}`);
    if (!old) throw notFound(resourceOf(kind), name);
    if (method === 'GET') return structuredClone(old);
    if (method === 'DELETE') return structuredClone(this.#delete(kind, old, body.gracePeriodSeconds));
    if (subresource === 'binding') return structuredClone(await this.#bind(kind, old, body));
    const proposed = method === 'PATCH' ? await patched(old, body, options.contentType) : body;
    return structuredClone(await this.#update(kind, old, proposed, subresource));
  }

  watch(path: string, options: RawRequest = {}): Readable {
    const [, plural = ''] = PATH.exec(path) ?? [];
    const selects = selectorOf(kindOfPlural(plural), options);
    const stream = new Readable({ read() {}, signal: options.signal });
    let delivered = Number(options.query?.resourceVersion);
    const deliver = () => {
      if (this.#lagging.has(plural)) return;
      for (const { before, after } of this.changes.slice(delivered)) {
        const resourceVersion = String(++delivered);
        const last = selects(after) ? after : selects(before) && before;
        if (!last) continue;
        const type = last === before ? 'DELETED' : selects(before) ? 'MODIFIED' : 'ADDED';
        stream.push(
          `${JSON.stringify({ type, object: { ...last, metadata: { ...last.metadata, resourceVersion } } })}\n`,
        );
      }
    };
    this.#watches.add(deliver);
    stream.on('close', () => this.#watches.delete(deliver));
    deliver();
    return stream;
  }

  #list(kind: Kind, options: RawRequest) {
    const items = [...this.#objects.values()].filter(selectorOf(kind, options));
    return { metadata: { resourceVersion: String(this.changes.length) }, items };
  }

  async #create(kind: Kind, body: Body): Promise<Stored> {
    const object = decode(kind, body);
    const { name } = object.metadata;
    const refusal = this.refusals.get(kind.resource.plural);
    if (refusal) throw forbidden(resourceOf(kind), name, refusal);
    object.metadata.uid = `00000000-0000-0000-0000-${String(this.changes.length).padStart(12, '0')}`;
    object.metadata.creationTimestamp = timestamp();
    if (kind.generationOf) object.metadata.generation = 1;
    await kind.prepareCreate?.(object, WRITE);
    refuseInvalid(kind, name, await kind.validate?.(object, undefined, WRITE));
    if (this.#objects.has(`${object.kind}/${name}`)) throw alreadyExists(resourceOf(kind), name);
    return this.#store(undefined, object);
  }

  async #update(kind: Kind, old: Stored, proposed: Stored, subresource: string | undefined): Promise<Stored> {
    const { name, resourceVersion = old.metadata.resourceVersion } = proposed.metadata;
    const decoded = decode(kind, proposed);
    const status = subresource === 'status' ? kind.subresources?.status : undefined;
    const object = status
      ? { ...old, metadata: decoded.metadata, status: decoded.status }
      : { ...decoded, ...('status' in old && { status: old.status }) };
    const validate = status?.type === 'part' ? status.validate : kind.validate;
    refuseInvalid(kind, name, await validate?.(object, old, WRITE));
    if (resourceVersion !== this.#objects.get(`${old.kind}/${name}`)?.metadata.resourceVersion) {
      throw conflict(resourceOf(kind), name, 'the object has been modified');
    }
    if (!status && !equalJson(kind.generationOf?.(object), kind.generationOf?.(old))) {
      object.metadata.generation = Number(old.metadata.generation) + 1;
    }
    return this.#store(old, object);
  }

  async #bind(kind: Kind, pod: Stored, { target }: Body): Promise<Stored> {
    const conditions = [{ type: 'PodScheduled', status: 'True', reason: null, message: null }];
    const patch = { spec: { nodeName: target?.name }, status: { conditions } };
    return this.#store(pod, decode(kind, await patched(pod, patch, 'application/strategic-merge-patch+json')));
  }

  #delete(kind: Kind, old: Stored, requested: number | undefined): Stored {
    const seconds = kind.deletion?.gracePeriod?.(old, requested) ?? 0;
    if (seconds >= Number(old.metadata.deletionGracePeriodSeconds ?? Infinity)) return old;
    const deletion = { deletionTimestamp: timestamp(Date.now() + seconds * 1000), deletionGracePeriodSeconds: seconds };
    return this.#store(old, { ...old, metadata: { ...old.metadata, ...deletion } });
  }

  /** An object whose grace period is over goes with its last finalizer. */
  #store(before: Stored | undefined, object: Stored): Stored {
    if (before && equalJson(before, object)) return before;
    const metadata = { ...object.metadata, resourceVersion: String(this.changes.length + 1) };
    const isGone = metadata.deletionGracePeriodSeconds === 0 && !metadata.finalizers?.length;
    const [key, after] = [`${object.kind}/${metadata.name}`, { ...object, metadata }];
    if (isGone) this.#objects.delete(key);
    else this.#objects.set(key, after);
    this.changes.push({ before, after: isGone ? undefined : after });
    for (const deliver of this.#watches) deliver();
    return after;
  }
}

const resourceOf = ({ resource }: Kind) => ({ group: '', resource: resource.plural });

function decode(kind: Kind, body: Stored): Stored {
  const object = normalize(structuredClone(body), shapeOf(body.apiVersion, body.kind));
  kind.defaults?.(object);
  return object;
}

async function patched(old: Stored, body: object, contentType: string | undefined): Promise<Stored> {
  const options = { fieldValidation: 'Strict', warn() {}, pace: { expectLongWork() {}, giveWay: () => undefined } };
  const patch = await parsePatch(
    Buffer.from(JSON.stringify(body)),
    contentType,
    shapeOf(old.apiVersion, old.kind),
    options,
  );
  if (patch.type === 'apply') throw new Error('transcripts have no server-side apply');
  return patch.applyTo(old);
}

function refuseInvalid({ resource }: Kind, name: string, errors: Parameters<typeof invalid>[2] = []): void {
  if (errors.length > 0) throw invalid({ group: '', kind: resource.kind }, name, errors);
}

function selectorOf(kind: Kind | undefined, { query }: RawRequest) {
  const requirements = parseFieldSelector(String(query?.fieldSelector ?? ''));
  return (object: KubeObject | undefined): object is KubeObject => {
    if (!kind || object?.kind !== kind.resource.kind) return false;
    const fields: Record<string, string | undefined> = {
      'metadata.name': object.metadata.name,
      ...kind.fields?.read(object),
    };
    return matchesFields(requirements, (field) => fields[field]);
  };
}
