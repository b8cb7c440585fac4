import { cloneJson, type KubeObject, notFound } from '@coracle/api';
import { applyConfiguration, recordUpdate, recordViewApply } from '../apply/managed-fields.ts';
import type { ActionSubresource, ConnectSubresource, Kind, ViewSubresource } from '../kinds/kind.ts';
import type { Reply } from '../pipeline/request.ts';
import { type ClientCall, subjectOf } from './backend.ts';
import { decodeObject, fieldWriter, place } from './decode.ts';
import { SUCCESS } from './delete.ts';
import { checkPreconditions } from './deletion.ts';
import { Gate, refuseInvalid } from './gate.ts';
import { find, read } from './get.ts';
import { booleanIn, type WriteOptions, writeOptionsOf } from './options.ts';
import { patched, readPatch } from './patch.ts';
import { attemptUpdate, decodeCurrent } from './update.ts';
import { modified, type Write, withCurrent, writeOf } from './write.ts';

const CREATED = { ...SUCCESS, code: 201 };

type View = ViewSubresource<KubeObject, KubeObject>;

export async function getView(call: ClientCall, view: View): Promise<Reply> {
  return { body: view.read((await read(call)).decode()) };
}

/** Admission sees the view, as the client sent it. The object then takes the path of an ordinary update. */
export async function updateView(call: ClientCall, view: View): Promise<Reply> {
  const { kind, request } = call;
  const options = writeOptionsOf(request, 'UpdateOptions');
  const write = writeOf(call, options);
  const { produce, record } = await readViewChange(call, view.kind, options);
  const { entry } = await withCurrent(write, async (current) => {
    if (!current) throw notFound(subjectOf(kind), call.name);
    const old = await decodeCurrent(kind, current, request);
    const oldView = view.read(old);
    const draft = await produce(oldView);
    checkPreconditions(kind, old, { uid: draft.metadata.uid });
    if ((draft.metadata.resourceVersion || old.metadata.resourceVersion) !== old.metadata.resourceVersion) {
      throw modified(call);
    }
    await request.giveWay();
    const object = cloneJson(old);
    view.write(object, await admitBody(write, view.kind, draft, oldView));
    await record(object, old);
    return attemptUpdate({ ...write, admission: undefined }, current, old, object);
  });
  return { body: view.read(await decodeCurrent(kind, entry, request)) };
}

/** Reads the body once, and says how each attempt makes the new view and records its manager on the object. */
async function readViewChange(call: ClientCall, kind: Kind, options: WriteOptions) {
  const { attributes, query } = call.request;
  const parsed = attributes.verb === 'patch' ? await readPatch(call, kind, options) : undefined;
  return {
    async produce(live: KubeObject): Promise<KubeObject> {
      if (!parsed) return decodeObject(call, kind, options);
      // Conflicts are found on the object: a view has no managers of its own.
      const writer = { ...fieldWriter({ kind, subresource: '' }, options.manager), force: true };
      const view = await patched(parsed, live, (configuration) =>
        applyConfiguration(configuration, live, writer, call.request),
      );
      place(call, kind, view);
      return view;
    },
    async record(object: KubeObject, old: KubeObject): Promise<void> {
      const writer = fieldWriter(call, options.manager);
      if (parsed?.type === 'apply')
        recordViewApply(object, old, { ...writer, force: booleanIn(query, 'force') ?? false });
      else await recordUpdate(object, old, writer, call.request);
    },
  };
}

export async function act(call: ClientCall, action: ActionSubresource<KubeObject>): Promise<Reply> {
  const result = await action.create(await readCreated(call, action.kind), call.request);
  return { status: 201, body: result ?? CREATED };
}

/** The body of a POST that stores nothing itself: decoded, admitted and valid. */
export async function readCreated(call: ClientCall, kind: Kind): Promise<KubeObject> {
  const options = writeOptionsOf(call.request, 'CreateOptions');
  const draft = await decodeObject({ ...call, name: '' }, kind, options);
  // A TokenRequest usually comes without the name that its path gives.
  if (call.name) draft.metadata.name ||= call.name;
  place(call, kind, draft);
  return admitBody(writeOf(call, options), kind, draft, undefined);
}

async function admitBody(
  write: Write,
  kind: Kind,
  draft: KubeObject,
  old: KubeObject | undefined,
): Promise<KubeObject> {
  const gate = new Gate(write, {
    operation: old ? 'UPDATE' : 'CREATE',
    object: draft,
    oldObject: old,
    objectKind: kind,
  });
  const object = (await gate.mutate()) ?? draft;
  refuseInvalid(kind, object, (await kind.validate?.(object, old, write)) ?? []);
  await gate.validate(object);
  return object;
}

export async function connect(call: ClientCall, target: ConnectSubresource<KubeObject>): Promise<Reply | undefined> {
  const { request, storage } = call;
  const name = target.objectName?.(call.name) ?? call.name;
  if (target.options) {
    // Admission treats the options as the object, although they have no metadata.
    const object = target.options(request) as KubeObject;
    const resource = { apiVersion: 'v1', kind: target.kindName, plural: call.kind.resource.plural, namespaced: false };
    const review = { operation: 'CONNECT', object, oldObject: undefined, objectKind: { resource } } as const;
    const gate = new Gate({ ...call, name, dryRun: false }, review);
    await gate.mutate();
    await gate.validate();
  }
  // The query belongs to the far end, so a resourceVersion in it is not ours to read.
  request.enter('storage');
  await storage.catchUp();
  const object = (await find({ ...call, name })).decode();
  request.enter('response');
  return target.connect(object, request);
}
