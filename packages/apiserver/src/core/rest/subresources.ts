// A subresource is a path below an object, with a permission of its own: a scheduler may bind pods and not edit them.
import { cloneJson, type KubeObject, notFound } from '@coracle/api';
import type { Kind, ViewSubresource } from '@coracle/kinds';
import { applyConfiguration, recordUpdate, recordViewApply } from '@coracle/schema';
import { find, read } from '../read/get.ts';
import { type ClientCall, subjectOf } from '../request/call.ts';
import { booleanIn } from '../request/options.ts';
import type { Reply } from '../request/request.ts';
import type { ActionSubresource, ConnectSubresource } from '../request/served-kind.ts';
import { inStage } from '../request/stages.ts';
import { AdmissionRun } from '../write/admission.ts';
import { modified } from '../write/concurrency.ts';
import { decodeObject, decodeStored, fieldWriter, place } from '../write/decode.ts';
import { checkPreconditions } from '../write/deletion.ts';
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
  const { produce, record } = await readViewChange(call, view.kind);
  const unadmitted = { ...call, admission: undefined };
  const { entry } = await write(unadmitted, async (old) => {
    if (!old) throw notFound(subjectOf(call.kind), call.name);
    const oldView = view.read(old);
    const draft = await produce(oldView);
    checkPreconditions(call.kind, old, { uid: draft.metadata.uid });
    if ((draft.metadata.resourceVersion || old.metadata.resourceVersion) !== old.metadata.resourceVersion) {
      throw modified(call);
    }
    const admitted = await admitBody(call, view.kind, draft, oldView);
    const object = await inStage('decoding', call, () => cloneJson(old));
    view.write(object, admitted);
    await record(object, old);
    return updating(unadmitted, object, old);
  });
  return { body: view.read(await decodeStored(call, entry)) };
}

/** Reads the body once, and says how each attempt makes the new view and records its manager on the object. */
async function readViewChange(call: ClientCall, kind: Kind) {
  const { attributes, query } = call.request;
  const parsed = attributes.verb === 'patch' ? await readPatch(call, kind) : undefined;
  return {
    async produce(live: KubeObject): Promise<KubeObject> {
      if (!parsed) return decodeObject(call, kind);
      // Conflicts are found on the object: a view has no managers of its own.
      const writer = { ...fieldWriter({ ...call, kind, subresource: '' }), force: true };
      const view = await patched(parsed, live, (configuration) =>
        applyConfiguration(configuration, live, writer, call.request),
      );
      place(call, kind, view);
      return view;
    },
    async record(object: KubeObject, old: KubeObject): Promise<void> {
      const writer = fieldWriter(call);
      if (parsed?.type === 'apply')
        recordViewApply(object, old, { ...writer, force: booleanIn(query, 'force') ?? false });
      else await recordUpdate(object, old, writer, call.request);
    },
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
): Promise<KubeObject> {
  const admission = new AdmissionRun(call, old ? 'UPDATE' : 'CREATE', draft, old, kind);
  const object = await inStage('mutation', call, () => admission.mutate());
  const faults = await inStage('validation', call, () => kind.validate?.(object, old, call));
  refuseInvalid(kind, object, faults ?? []);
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
