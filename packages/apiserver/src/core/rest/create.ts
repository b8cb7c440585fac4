// POST. The server gives a new object its identity: a uid that no later object of the same name will share. Owner
// references go by that uid, so a namesake never inherits another object's dependents.
// Upstream's counterpart is k8s.io/apiserver/pkg/endpoints/handlers/create.go.

import { randomUUID } from 'node:crypto';
import { alreadyExists, badRequest, generateName, type KubeObject, timestamp } from '@coracle/api';
import { recordUpdate } from '@coracle/schema';
import { negotiate } from '../read/presentation.ts';
import { type Call, type ClientCall, collectionFor, pathOf, subjectOf } from '../request/call.ts';
import type { Reply } from '../request/request.ts';
import { inStage } from '../request/stages.ts';
import type { CachedEntry } from '../storage/cache/entry.ts';
import { LostRace } from '../write/concurrency.ts';
import { decodeObject, dedupeOwners, place } from '../write/decode.ts';
import { checkPreconditions } from '../write/deletion.ts';
import { fieldWriter } from '../write/field-writer.ts';
import { decodeUnlessSimilar, normalizeNew } from '../write/similar-pods.ts';
import { validate } from '../write/validate.ts';
import { type Change, write } from '../write/write.ts';
import { withWriteOptions } from '../write/write-options.ts';
import { replyWith } from './reply.ts';

export async function create(plain: ClientCall): Promise<Reply> {
  const { kind, request } = plain;
  const presentation = negotiate(kind, request);
  const call = withWriteOptions(plain, 'CreateOptions');
  const written = await write(call, async () => {
    const draft = await decodeUnlessSimilar(call, () => decodeNew(call));
    const isCopy = Number(draft.metadata.resourceVersion ?? 0) > 0;
    const change = creating(call, draft);
    // In Kubernetes it is storage that refuses this, so a dry run passes, and any other fault is named first.
    return isCopy && !call.dryRun ? { ...change, beforeStoring: refuseCopy } : change;
  });
  return replyWith(kind, presentation, written);
}

async function decodeNew(call: ClientCall): Promise<KubeObject> {
  const draft = await decodeObject(call, call.kind);
  call.request.objectName = draft.metadata.name;
  await recordUpdate(draft, undefined, fieldWriter(call), call.request);
  return draft;
}

async function refuseCopy(): Promise<never> {
  throw badRequest('resourceVersion should not be set on objects to be created');
}

/** An update or an apply that finds nothing needs the permission to create as well. */
export async function creatingInstead(call: ClientCall, draft: KubeObject): Promise<Change> {
  const { request, kind, name, authorizer } = call;
  await inStage('authorization', call, () => authorizer.authorize(request, { ...request.attributes, verb: 'create' }));
  // An object with a uid was read from a server, so it has been deleted since.
  if (draft.metadata.uid) checkPreconditions(kind, { metadata: { name, uid: '' } }, { uid: draft.metadata.uid });
  return creating(call, draft);
}

export function creating(call: Call, draft: KubeObject): Change {
  setSystemFields(draft, undefined);
  let isNameGenerated = false;
  return {
    operation: 'CREATE',
    draft,
    prepare(mutated) {
      isNameGenerated = !mutated.metadata.name;
      return prepare(call, mutated);
    },
    validate: (object) => validate(call, object, undefined),
    async beforeStoring(object) {
      const namesake = await inStage('storage', call, () => findNamesake(call, object));
      if (!namesake) return;
      // Another name can be drawn, and an update or an apply can go on with the object that has appeared.
      if (isNameGenerated || call.name) throw new LostRace();
      const error = alreadyExists(subjectOf(call.kind), object.metadata.name);
      if (JSON.parse(namesake.metadata.toString()).deletionTimestamp)
        error.message = `object is being deleted: ${error.message}`;
      throw error;
    },
  };
}

async function prepare(call: Call, object: KubeObject): Promise<KubeObject> {
  const { kind, request } = call;
  const { metadata } = object;
  place(call, kind, object);
  dedupeOwners(call, object, true);
  setSystemFields(object, { uid: randomUUID(), creationTimestamp: timestamp() });
  metadata.generation = kind.generationOf ? 1 : undefined;
  if (!metadata.name && metadata.generateName) metadata.name = generateName(metadata.generateName);
  if (kind.subresources?.status && !kind.createsWithStatus) Object.assign(object, { status: undefined });
  kind.dropDisabledFields?.(object, undefined);
  await kind.prepareCreate?.(object, call);
  if (request) request.objectName = metadata.name;
  return normalizeNew(call, object);
}

/** etcd would refuse the name too. Asking first keeps a repeated create from being told that its quota is spent. */
async function findNamesake(call: Call, { metadata }: KubeObject): Promise<CachedEntry | undefined> {
  const cached = () => collectionFor(call).get(pathOf(metadata));
  if (call.dryRun || cached()) await call.storage.catchUp();
  return cached();
}

function setSystemFields(
  { metadata }: KubeObject,
  fields: { uid: string; creationTimestamp: string } | undefined,
): void {
  Object.assign(metadata, {
    uid: fields?.uid,
    creationTimestamp: fields?.creationTimestamp,
    resourceVersion: undefined,
    deletionTimestamp: undefined,
    deletionGracePeriodSeconds: undefined,
    selfLink: undefined,
  });
}
