import { cloneJson, isAlreadyExists, type KubeObject, notFound, type Pod, Pods, type Resource } from '@coracle/api';
import { normalize } from '@coracle/schema';
import { type Call, collectionFor, pathOf, shapeFor, subjectOf } from '../request/call.ts';
import type { Objects, Target } from '../request/objects.ts';
import type { ApiRequest } from '../request/request.ts';
import { inStage } from '../request/stages.ts';
import { decodeWithSharedParts } from '../storage/format/shared-parts.ts';
import { store } from '../write/commit.ts';
import { retryOnConflict } from '../write/concurrency.ts';
import { complete, decodeStored } from '../write/decode.ts';
import { write } from '../write/write.ts';
import { creating } from './create.ts';
import { deleteObject } from './delete.ts';
import { raiseGeneration } from './update.ts';

/** The generic verbs without a client. The casts hold because a kind's objects have its resource's type. */
export function serverObjects(backend: Pick<Call, 'storage' | 'registry' | 'locks'>): Objects {
  function callFor(resource: Resource, { namespace = '', name = '' }: Partial<Target>, request?: ApiRequest): Call {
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
      const call = callFor(resource, { namespace: given.metadata.namespace }, request);
      const { entry } = await write(call, async () => {
        const object = normalize(given, shapeFor(call.kind));
        await complete(call, call.kind, object);
        return creating(call, object);
      });
      return (await decodeStored(call, entry)) as T;
    },

    async ensure(resource, draft) {
      const { metadata } = draft as KubeObject;
      if (collectionFor(callFor(resource, metadata)).get(pathOf(metadata))) return;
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
      const call = callFor(resource, target, request);
      const { kind } = call;
      const { entry } = await retryOnConflict(call, async (current) => {
        if (!current) throw notFound(subjectOf(kind), target.name);
        const old = await decodeStored(call, current);
        const draft = cloneJson(old) as T;
        await change(draft);
        const object = normalize(draft, shapeFor(kind));
        raiseGeneration(kind, object, old);
        return inStage('storage', call, () => store(call, { current, old, object }));
      });
      return (await decodeStored(call, entry)) as T;
    },

    async amendPod(target, change, request) {
      const call = callFor(Pods, target, request);
      await retryOnConflict(call, async (current) => {
        if (!current) throw notFound(subjectOf(call.kind), target.name);
        const old = decodeWithSharedParts(current.bytes) ?? ((await decodeStored(call, current)) as Pod);
        const canonical = new Set([
          old.metadata,
          ...Object.values(old.spec).filter((part) => typeof part === 'object'),
        ]);
        const object = normalize(change(old), shapeFor(call.kind), { canonical });
        return inStage('storage', call, () => store(call, { current, old, object }));
      });
    },

    async delete(resource, target, options = {}, request) {
      await deleteObject(callFor(resource, target, request), options);
    },
  };
  return objects;
}
