// A subresource is a path below an object, with a permission of its own: a scheduler may bind pods and not edit them.

import { cloneJson, type KubeObject, notFound } from '@coracle/api';
import type { Kind, ViewSubresource } from '@coracle/kinds';
import { applyConfiguration, lendEntries, patchTypeOf, recordUpdate, returnEntries } from '@coracle/schema';
import { find, read } from '../read/get.ts';
import { type ClientCall, shapeFor, subjectOf } from '../request/call.ts';
import { booleanIn } from '../request/options.ts';
import type { Reply } from '../request/request.ts';
import type { ActionSubresource, ConnectSubresource } from '../request/served-kind.ts';
import { inStage, refusalBy } from '../request/stages.ts';
import { AdmissionRun } from '../write/admission.ts';
import { modified } from '../write/concurrency.ts';
import { complete, decodeObject, decodeStored, place } from '../write/decode.ts';
import { checkPreconditions } from '../write/deletion.ts';
import { fieldWriter } from '../write/field-writer.ts';
import { refuseInvalid } from '../write/validate.ts';
import { write } from '../write/write.ts';
import { withWriteOptions } from '../write/write-options.ts';
import { patched, readPatch } from './patch.ts';
import { SUCCESS } from './reply.ts';
import { updating } from './update.ts';

const CREATED = { ...SUCCESS, code: 201 };

type View = ViewSubresource<KubeObject, KubeObject>;

export async function getView(call: ClientCall, view: View): Promise<Reply> {
  return { body: view.read((await read(call)).decode()) };
}

/** Admission sees the view, as the client sent it. The object then takes the path of an ordinary update. */
export async function updateView(plain: ClientCall, view: View): Promise<Reply> {
  const call = withWriteOptions(plain, 'UpdateOptions');
  const produce = await readViewChange(call, view.kind);
  const unadmitted = { ...call, admission: undefined };
  const { entry } = await write(unadmitted, async (old) => {
    if (!old) throw notFound(subjectOf(call.kind), call.name);
    const oldView = view.read(old);
    lendEntries(old, view.path, oldView);
    const draft = await produce(oldView);
    checkPreconditions(call.kind, old, { uid: draft.metadata.uid });
    const read = draft.metadata.resourceVersion;
    const admitted = await admitBody(call, view.kind, draft, oldView, () => {
      if (read && read !== old.metadata.resourceVersion) throw refusalBy('storage', call, modified(call));
    });
    const object = await inStage('decoding', call, () => cloneJson(old));
    view.write(object, admitted);
    await complete(call, call.kind, object);
    returnEntries(object, view.path, admitted);
    return updating(unadmitted, object, old);
  });
  return { body: view.read(await decodeStored(call, entry)) };
}

/** Reads the body once, and says how each attempt makes the new view, with its managers. */
async function readViewChange(call: ClientCall, kind: Kind): Promise<(live: KubeObject) => Promise<KubeObject>> {
  const { request } = call;
  const isPatch = request.attributes.verb === 'patch';
  // The view takes only those types of patch that its object does.
  if (isPatch) patchTypeOf(request.incoming.headers['content-type'], shapeFor(call.kind));
  const parsed = isPatch ? await readPatch(call, kind) : undefined;
  const writer = { ...fieldWriter({ ...call, kind }), force: booleanIn(request.query, 'force') ?? false };
  return async (live) => {
    const view = parsed
      ? await patched(parsed, live, (configuration) => applyConfiguration(configuration, live, writer, request))
      : await decodeObject(call, kind);
    place(call, kind, view);
    if (parsed?.type !== 'apply') await recordUpdate(view, live, writer, request);
    return view;
  };
}

export async function act(call: ClientCall, action: ActionSubresource<KubeObject>): Promise<Reply> {
  const body = await readCreated(call, action.kind);
  const result = await inStage('storage', call, () => action.create(body, call.request));
  return { status: 201, body: result ?? CREATED };
}

/** The body of a POST that stores nothing itself: decoded, admitted and valid. */
export async function readCreated(plain: ClientCall, kind: Kind): Promise<KubeObject> {
  const call = withWriteOptions(plain, 'CreateOptions');
  const draft = await decodeObject({ ...call, name: '' }, kind);
  // A TokenRequest usually comes without the name that its path gives.
  if (call.name) draft.metadata.name ||= call.name;
  place(call, kind, draft);
  return admitBody(call, kind, draft, undefined);
}

async function admitBody(
  call: ClientCall,
  kind: Kind,
  draft: KubeObject,
  old: KubeObject | undefined,
  onceValid?: () => void,
): Promise<KubeObject> {
  const admission = new AdmissionRun(call, old ? 'UPDATE' : 'CREATE', draft, old, kind);
  const object = await inStage('mutation', call, () => admission.mutate());
  const faults = await inStage('validation', call, () => kind.validate?.(object, old, call));
  refuseInvalid(kind, object, faults ?? []);
  onceValid?.();
  await inStage('admission', call, () => admission.admit(object));
  return object;
}

export async function connect(call: ClientCall, target: ConnectSubresource<KubeObject>): Promise<Reply | undefined> {
  const { request, storage } = call;
  const name = target.objectName?.(call.name) ?? call.name;
  if (target.options) {
    // Admission treats the options as the object, although they have no metadata.
    const object = target.options(request) as KubeObject;
    const resource = { apiVersion: 'v1', kind: target.kindName, plural: call.kind.resource.plural, namespaced: false };
    const admission = new AdmissionRun({ ...call, name, dryRun: false }, 'CONNECT', object, undefined, { resource });
    const mutated = await inStage('mutation', call, () => admission.mutate());
    await inStage('admission', call, () => admission.admit(mutated));
  }
  // The query belongs to the far end, so a resourceVersion in it is not ours to read.
  await inStage('storage', call, () => storage.catchUp());
  const object = (await find({ ...call, name })).decode();
  return inStage('response', call, () => target.connect(object, request));
}
