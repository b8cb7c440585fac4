// PUT. The client sends the whole object, usually with the resourceVersion that it read, and gets a 409 if the object
// has changed since. A patch ends here too, once it has been applied to the stored object.
// Upstream's counterpart is k8s.io/apiserver/pkg/endpoints/handlers/update.go.

import { cloneJson, equalJson, fieldError, invalid, type KubeObject, notFound } from '@coracle/api';
import type { Kind } from '@coracle/kinds';
import { keepTimesIfUnchanged, normalizeInSteps, paced, recordUpdate, type Steps } from '@coracle/schema';
import { negotiate } from '../read/presentation.ts';
import { type Call, type ClientCall, groupOf, shapeFor, subjectOf } from '../request/call.ts';
import type { Reply } from '../request/request.ts';
import { refusalBy } from '../request/stages.ts';
import { modified } from '../write/concurrency.ts';
import { decodeObject, dedupeOwners, place } from '../write/decode.ts';
import { checkPreconditions } from '../write/deletion.ts';
import { fieldWriter } from '../write/field-writer.ts';
import { partOf, validate } from '../write/validate.ts';
import { type Change, write } from '../write/write.ts';
import { withWriteOptions } from '../write/write-options.ts';
import { creatingInstead } from './create.ts';
import { replyWith } from './reply.ts';

export async function update(plain: ClientCall): Promise<Reply> {
  const { kind, request, name } = plain;
  const presentation = negotiate(kind, request);
  const call = withWriteOptions(plain, 'UpdateOptions');
  const written = await write(call, async (old) => {
    const draft = await decodeObject(call, kind);
    if (old) checkIdentity(call, draft, old);
    else if (!kind.createOnUpdate || call.subresource) throw notFound(subjectOf(kind), name);
    await recordUpdate(draft, old, fieldWriter(call), request);
    return old ? updating(call, draft, old) : creatingInstead(call, draft);
  });
  return replyWith(kind, presentation, written);
}

/** As with none at all, `0` makes an update unconditional. */
const versionNamedBy = ({ metadata }: KubeObject) => (metadata.resourceVersion === '0' ? '' : metadata.resourceVersion);

function checkIdentity({ kind, name }: Call, draft: KubeObject, old: KubeObject): void {
  checkPreconditions(kind, old, { uid: draft.metadata.uid });
  if (!kind.updateNeedsVersion || versionNamedBy(draft)) return;
  const fault = fieldError.invalid('metadata.resourceVersion', 0, 'must be specified for an update');
  throw invalid({ group: groupOf(kind), kind: kind.resource.plural }, name, [fault]);
}

export function updating(call: Call, draft: KubeObject, old: KubeObject): Change {
  const read = versionNamedBy(draft);
  if (read && read !== old.metadata.resourceVersion) throw refusalBy('storage', call, modified(call));
  keepSystemFields(draft, old);
  return {
    operation: 'UPDATE',
    draft,
    prepare: (mutated) => prepare(call, mutated, old),
    validate: (object) => validate(call, object, old),
  };
}

/** People write the spec and controllers the status, each through a path of its own that cannot change the other. */
async function prepare(call: Call, draft: KubeObject, old: KubeObject): Promise<KubeObject> {
  const { kind } = call;
  const isStatus = call.subresource === 'status' || call.subresource === 'approval';
  place(call, kind, draft);
  dedupeOwners(call, draft, true);
  keepSystemFields(draft, old);
  let object = draft;
  if (isStatus) object = withStatusOf(draft, { ...cloneJson(old), metadata: draft.metadata });
  else if (kind.subresources?.status) object = withStatusOf(old, draft);
  kind.dropDisabledFields?.(object, old);
  const part = partOf(call);
  await (part ? part.prepare?.(object, old, call) : kind.prepareUpdate?.(object, old, call));
  return paced(settle(kind, object, old, isStatus), call.request);
}

function* settle(kind: Kind, draft: KubeObject, old: KubeObject, isStatus: boolean): Steps<KubeObject> {
  const object = yield* normalizeInSteps(draft, shapeFor(kind), { keepsNulls: true });
  yield;
  keepTimesIfUnchanged(object, old);
  yield;
  if (!isStatus) raiseGeneration(kind, object, old);
  return object;
}

/** A controller reports the generation that it has acted on, which is how a client knows that a status is current. */
export function raiseGeneration(kind: Kind, object: KubeObject, old: KubeObject): void {
  if (!kind.generationOf || equalJson(kind.generationOf(object), kind.generationOf(old))) return;
  object.metadata.generation = (old.metadata.generation ?? 0) + 1;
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
