import { cloneJson, isAlreadyExists, type KubeObject, notFound, type Resource } from '@coracle/api';
import { normalize } from '../decode/normalize.ts';
import type { ApiRequest } from '../pipeline/request.ts';
import { type Backend, collectionFor, pathOf, shapeFor, subjectOf } from './backend.ts';
import { createObject } from './create.ts';
import { place } from './decode.ts';
import { deleteObject } from './delete.ts';
import type { Objects, Target } from './objects.ts';
import { decodeCurrent, raiseGeneration, storeUpdate } from './update.ts';
import { type Write, withCurrent } from './write.ts';

/** The generic verbs without a client. The casts hold because a kind's objects have its resource's type. */
export function serverObjects(backend: Backend): Objects {
  function writeTo(resource: Resource, { namespace = '', name = '' }: Partial<Target>, request?: ApiRequest): Write {
    // A definition's objects must be deleted with it, even if it no longer serves the version that they are stored in.
    const kind = backend.registry.forResource(resource) ?? { resource };
    const dryRun = request?.query.has('dryRun') ?? false;
    return {
      kind,
      namespace: resource.namespaced ? namespace : '',
      name,
      subresource: '',
      request,
      dryRun,
      ...backend,
    };
  }

  const objects: Objects = {
    async create<T extends KubeObject>(resource: Resource<T>, draft: object, request?: ApiRequest) {
      const given = draft as KubeObject;
      const write = writeTo(resource, { namespace: given.metadata.namespace }, request);
      const { entry } = await createObject(write, async () => {
        const object = normalize(given, shapeFor(write.kind));
        place(write, write.kind, object);
        await write.kind.defaults?.(object);
        return object;
      });
      return (await decodeCurrent(write.kind, entry)) as T;
    },

    async ensure(resource, draft) {
      const { metadata } = draft as KubeObject;
      if (collectionFor(writeTo(resource, metadata)).get(pathOf(metadata))) return;
      await objects.create(resource, draft).catch((error) => {
        if (!isAlreadyExists(error)) throw error;
      });
    },

    async update<T extends KubeObject>(
      resource: Resource<T>,
      target: Target,
      change: (object: T) => void | Promise<void>,
      request?: ApiRequest,
    ) {
      const write = writeTo(resource, target, request);
      const { kind } = write;
      let stored: T | undefined;
      const { entry } = await withCurrent(write, async (current) => {
        if (!current) throw notFound(subjectOf(kind), target.name);
        const old = await decodeCurrent(kind, current);
        const draft = cloneJson(old) as T;
        await change(draft);
        const object = normalize(draft, shapeFor(kind));
        raiseGeneration(kind, object, old);
        stored = object;
        return storeUpdate(write, { current, old, object });
      });
      if (!stored || kind.conversion || kind.afterRead) return (await decodeCurrent(kind, entry)) as T;
      // Every binding comes this way, and is spared decoding what it has just encoded.
      stored.metadata.resourceVersion = String(entry.resourceVersion);
      return stored;
    },

    async delete(resource, target, options = {}, request) {
      const write = writeTo(resource, target, request);
      await deleteObject(write, options, write.dryRun || Boolean(options.dryRun?.length));
    },
  };
  return objects;
}
