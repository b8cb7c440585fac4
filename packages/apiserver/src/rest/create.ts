import { randomUUID } from 'node:crypto';
import { alreadyExists, badRequest, generateName, type KubeObject, timestamp } from '@coracle/api';
import { recordUpdate } from '../apply/managed-fields.ts';
import { normalizeInSteps } from '../decode/normalize.ts';
import { paced } from '../decode/steps.ts';
import { validateMetadata } from '../kinds/validation/metadata.ts';
import type { Reply } from '../pipeline/request.ts';
import { type ClientCall, collectionFor, pathOf, shapeFor, subjectOf } from './backend.ts';
import { commit } from './commit.ts';
import { decodeObject, fieldWriter, place } from './decode.ts';
import { Gate, refuseInvalid } from './gate.ts';
import { writeOptionsOf } from './options.ts';
import { negotiate, presentOne } from './presentation.ts';
import { encodeForStorage, serveOne } from './versions.ts';
import { type Attempt, MAX_ATTEMPTS, modified, type Write, type Written, writeOf } from './write.ts';

export async function create(call: ClientCall): Promise<Reply> {
  const { kind, request } = call;
  const presentation = negotiate(kind, request);
  const options = writeOptionsOf(request, 'CreateOptions');
  const { entry } = await createObject(writeOf(call, options), async () => {
    const object = await decodeObject(call, kind, options);
    request.objectName = object.metadata.name;
    if (object.metadata.resourceVersion) throw badRequest('resourceVersion should not be set on objects to be created');
    await recordUpdate(object, undefined, fieldWriter(call, options.manager), request);
    return object;
  });
  return { status: 201, body: presentOne(presentation, await serveOne(kind, entry)) };
}

/** `produce` is called again if a generated name or a claim turns out to be taken. */
export async function createObject(write: Write, produce: () => KubeObject | Promise<KubeObject>): Promise<Written> {
  for (let count = 0; count < MAX_ATTEMPTS; count++) {
    const written = await attemptCreate(write, await produce());
    if (written) return written;
  }
  throw modified(write);
}

/** With a name in `write`, this is an update or an apply that found nothing, and its caller deals with a clash. */
export async function attemptCreate(write: Write, draft: KubeObject): Attempt {
  const { kind, request, storage } = write;
  setSystemFields(draft, undefined);
  const gate = new Gate(write, { operation: 'CREATE', object: draft, oldObject: undefined });
  const admitted = (await gate.mutate()) ?? draft;
  const mayTryAgain = Boolean(write.name || !admitted.metadata.name);
  const object = await prepare(write, admitted);
  const { name } = object.metadata;
  if (request) request.objectName = name;
  await request?.giveWay();

  refuseInvalid(kind, object, [
    ...validateMetadata(kind, object),
    ...((await kind.validate?.(object, undefined, write)) ?? []),
  ]);
  await request?.giveWay();
  for (const warning of kind.warnings?.(object, undefined) ?? []) request?.warn(warning);

  const exists = () => collectionFor(write).get(pathOf(object.metadata)) !== undefined;
  // Asking first keeps a repeated create from being told that its quota is spent.
  if (write.dryRun || exists()) await storage.catchUp();
  if (!exists()) {
    await gate.validate(object);
    const json = await encodeForStorage(kind, object, request);
    const written = await commit(write, {
      current: undefined,
      old: undefined,
      object,
      json,
      companions: gate.companions,
    });
    if (written) return written;
  }
  if (mayTryAgain || !exists()) return undefined;
  request?.enter('storage');
  throw alreadyExists(subjectOf(kind), name);
}

async function prepare(write: Write, object: KubeObject): Promise<KubeObject> {
  const { kind } = write;
  const { metadata } = object;
  place(write, kind, object);
  setSystemFields(object, { uid: randomUUID(), creationTimestamp: timestamp() });
  metadata.generation = kind.generationOf ? 1 : undefined;
  if (!metadata.name && metadata.generateName) metadata.name = generateName(metadata.generateName);
  if (kind.subresources?.status && !kind.createsWithStatus) Object.assign(object, { status: undefined });
  await write.request?.giveWay();
  await kind.prepareCreate?.(object, write);
  return paced(normalizeInSteps(object, shapeFor(kind)), write.request);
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
