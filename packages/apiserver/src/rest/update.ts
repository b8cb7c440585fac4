import { cloneJson, equalJson, fieldError, invalid, type KubeObject, notFound } from '@coracle/api';
import { keepTimesIfUnchanged, recordUpdate } from '../apply/managed-fields.ts';
import { parseInPieces } from '../decode/json-pieces.ts';
import { normalizeInSteps } from '../decode/normalize.ts';
import { paced } from '../decode/steps.ts';
import type { Kind, PartSubresource } from '../kinds/kind.ts';
import { validateMetadata } from '../kinds/validation/metadata.ts';
import type { Pace, Reply } from '../pipeline/request.ts';
import type { CachedEntry } from '../storage/entry.ts';
import { withResourceVersion } from '../storage/format.ts';
import { type ClientCall, groupOf, shapeFor, subjectOf } from './backend.ts';
import { commit, type Plan } from './commit.ts';
import { attemptCreate } from './create.ts';
import { decodeObject, fieldWriter, place } from './decode.ts';
import { checkPreconditions, isReadyToGo } from './deletion.ts';
import { Gate, refuseInvalid } from './gate.ts';
import { writeOptionsOf } from './options.ts';
import { negotiate, type Presentation, presentOne } from './presentation.ts';
import { encodeForStorage, serveOne } from './versions.ts';
import { type Attempt, modified, type Write, type Written, withCurrent, writeOf } from './write.ts';

export async function update(call: ClientCall): Promise<Reply> {
  const { kind, request, name } = call;
  const presentation = negotiate(kind, request);
  const options = writeOptionsOf(request, 'UpdateOptions');
  const write = writeOf(call, options);
  const written = await withCurrent(write, async (current) => {
    const object = await decodeObject(call, kind, options);
    const { uid, resourceVersion } = object.metadata;
    if (!current) {
      if (!kind.createOnUpdate || call.subresource) throw notFound(subjectOf(kind), name);
      await recordUpdate(object, undefined, fieldWriter(call, options.manager), request);
      return createInstead(write, object);
    }
    const old = await decodeCurrent(kind, current, request);
    checkPreconditions(kind, old, { uid });
    if (kind.updateNeedsVersion && (!resourceVersion || resourceVersion === '0')) {
      const error = fieldError.invalid('metadata.resourceVersion', 0, 'must be specified for an update');
      throw invalid({ group: groupOf(kind), kind: kind.resource.plural }, name, [error]);
    }
    await recordUpdate(object, old, fieldWriter(call, options.manager), request);
    return attemptUpdate(write, current, old, object);
  });
  return replyWith(kind, presentation, written);
}

export async function replyWith(kind: Kind, presentation: Presentation, { entry, effect }: Written): Promise<Reply> {
  return { status: effect === 'created' ? 201 : 200, body: presentOne(presentation, await serveOne(kind, entry)) };
}

export async function decodeCurrent(kind: Kind, current: CachedEntry, pace?: Pace): Promise<KubeObject> {
  const { bytes } = await serveOne(kind, current);
  // Only valid objects are stored.
  return (await paced(parseInPieces(bytes.toString()), pace)) as KubeObject;
}

/** An update or an apply that would create needs the permission to create as well. */
export async function createInstead(write: Write & ClientCall, object: KubeObject): Attempt {
  const { request, kind, name } = write;
  request.enter('authorization');
  await write.authorizer.authorize(request, { ...request.attributes, verb: 'create' });
  // An object with a uid was read from a server, so it has been deleted since.
  if (object.metadata.uid) checkPreconditions(kind, { metadata: { name, uid: '' } }, { uid: object.metadata.uid });
  return attemptCreate({ ...write, options: { ...write.options, kind: 'CreateOptions' } }, object);
}

export async function attemptUpdate(write: Write, current: CachedEntry, old: KubeObject, draft: KubeObject): Attempt {
  const { kind, request } = write;
  const { resourceVersion } = draft.metadata;
  // As with none at all, `0` makes the update unconditional.
  if (resourceVersion && resourceVersion !== '0' && resourceVersion !== old.metadata.resourceVersion) {
    request?.enter('storage');
    throw modified(write);
  }
  keepSystemFields(draft, old);
  const options = write.options && { ...write.options, kind: 'UpdateOptions' };
  const gate = new Gate({ ...write, options }, { operation: 'UPDATE', object: draft, oldObject: old });
  const part = partOf(write);
  const object = await prepare(write, part, (await gate.mutate()) ?? draft, old);
  await request?.giveWay();

  const errors = await (part ? part.validate?.(object, old, write) : kind.validate?.(object, old, write));
  refuseInvalid(kind, object, [...validateMetadata(kind, object, old), ...(errors ?? [])]);
  await request?.giveWay();
  if (!part) for (const warning of kind.warnings?.(object, old) ?? []) request?.warn(warning);
  await gate.validate(object);
  return storeUpdate(write, { current, old, object, companions: gate.companions });
}

/** Writes nothing if nothing changed, and deletes an object that has lost the last thing that held it. */
export async function storeUpdate(write: Write, plan: Omit<Plan, 'json'> & { current: CachedEntry }): Attempt {
  const { current, object } = plan;
  if (isReadyToGo(write.kind, object)) return commit(write, { ...plan, json: undefined, companions: [] });
  const json = await encodeForStorage(write.kind, object, write.request);
  const isSame = !current.needsRewrite && withResourceVersion(json, current.resourceVersion).equals(current.bytes);
  return isSame ? { entry: current, effect: 'none' } : commit(write, { json, ...plan });
}

export function raiseGeneration(kind: Kind, object: KubeObject, old: KubeObject): void {
  if (!kind.generationOf || equalJson(kind.generationOf(object), kind.generationOf(old))) return;
  object.metadata.generation = (old.metadata.generation ?? 0) + 1;
}

function partOf({ kind, subresource }: Write): PartSubresource<KubeObject> | undefined {
  const found = subresource ? kind.subresources?.[subresource] : undefined;
  return found?.type === 'part' ? found : undefined;
}

async function prepare(
  write: Write,
  part: PartSubresource<KubeObject> | undefined,
  draft: KubeObject,
  old: KubeObject,
) {
  const { kind } = write;
  const isStatus = write.subresource === 'status' || write.subresource === 'approval';
  place(write, kind, draft);
  keepSystemFields(draft, old);
  await write.request?.giveWay();
  let object = draft;
  if (isStatus) object = withStatusOf(draft, { ...cloneJson(old), metadata: draft.metadata });
  else if (kind.subresources?.status) object = withStatusOf(old, draft);
  await (part ? part.prepare?.(object, old, write) : kind.prepareUpdate?.(object, old, write));
  object = await paced(normalizeInSteps(object, shapeFor(kind)), write.request);
  await write.request?.giveWay();
  keepTimesIfUnchanged(object, old);
  await write.request?.giveWay();
  if (!isStatus) raiseGeneration(kind, object, old);
  return object;
}

function withStatusOf(source: KubeObject & { status?: unknown }, target: KubeObject): KubeObject {
  return Object.assign(target, { status: cloneJson(source.status) });
}

function keepSystemFields({ metadata }: KubeObject, { metadata: old }: KubeObject): void {
  metadata.uid ||= old.uid;
  metadata.resourceVersion = old.resourceVersion;
  metadata.creationTimestamp = old.creationTimestamp;
  metadata.generation = old.generation;
  metadata.deletionTimestamp = old.deletionTimestamp ?? metadata.deletionTimestamp;
  metadata.deletionGracePeriodSeconds ??= old.deletionGracePeriodSeconds;
  metadata.selfLink = undefined;
}
