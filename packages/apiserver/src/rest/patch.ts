import { cloneJson, fieldError, type KubeObject, notFound } from '@coracle/api';
import { applyConfiguration, recordUpdate } from '../apply/managed-fields.ts';
import type { Kind } from '../kinds/kind.ts';
import { type Patch, parsePatch } from '../patch/patch.ts';
import type { Reply } from '../pipeline/request.ts';
import { type ClientCall, shapeFor, subjectOf } from './backend.ts';
import { fieldWriter, place } from './decode.ts';
import { decodeOptionsFor } from './decode-options.ts';
import { booleanIn, refuseOptions, type WriteOptions, writeOptionsOf } from './options.ts';
import { negotiate } from './presentation.ts';
import { attemptUpdate, createInstead, decodeCurrent, replyWith } from './update.ts';
import { withCurrent, writeOf } from './write.ts';

export async function patch(call: ClientCall): Promise<Reply> {
  const { kind, request } = call;
  const presentation = negotiate(kind, request);
  const options = writeOptionsOf(request, 'PatchOptions');
  const parsed = await readPatch(call, kind, options);
  const force = booleanIn(request.query, 'force') ?? false;
  const write = writeOf(call, options);
  const writer = fieldWriter(call, options.manager);

  const written = await withCurrent(write, async (current) => {
    const mayCreate = parsed.type === 'apply' && !call.subresource;
    if (!current && !mayCreate) throw notFound(subjectOf(kind), call.name);
    request.enter('decoding');
    const old = current && (await decodeCurrent(kind, current, request));
    await request.giveWay();
    const object = await patched(parsed, old, (configuration) =>
      applyConfiguration(configuration, old, { ...writer, force }, request),
    );
    // An applied configuration may leave out the name that the path gives.
    if (parsed.type === 'apply') object.metadata.name ||= call.name;
    place(call, kind, object);
    await request.giveWay();
    await kind.defaults?.(object, request);
    await request.giveWay();
    if (parsed.type === 'classic') await recordUpdate(object, old, writer, request);
    return current && old ? attemptUpdate(write, current, old, object) : createInstead(write, object);
  });
  return replyWith(kind, presentation, written);
}

export async function readPatch(
  { request }: ClientCall,
  kind: Kind,
  { fieldValidation }: WriteOptions,
): Promise<Patch> {
  request.enter('decoding');
  const { incoming, query } = request;
  const options = decodeOptionsFor(request, fieldValidation);
  const parsed = await parsePatch(await request.readBody(), incoming.headers['content-type'], shapeFor(kind), options);
  if (parsed.type === 'apply' && !query.get('fieldManager')) {
    refuseOptions('PatchOptions', [fieldError.required('fieldManager', 'is required for apply patch')]);
  }
  if (parsed.type === 'classic' && query.has('force')) {
    refuseOptions('PatchOptions', [fieldError.forbidden('force', 'may not be specified for non-apply patch')]);
  }
  return parsed;
}

/** A fresh object. Only an apply can do without a live one. */
export function patched(
  parsed: Patch,
  live: KubeObject | undefined,
  apply: (configuration: KubeObject) => Promise<KubeObject>,
): Promise<KubeObject> {
  if (parsed.type === 'apply') return apply(cloneJson(parsed.configuration));
  if (!live) throw new Error('a patch needs an object to apply to');
  return parsed.applyTo(live);
}
