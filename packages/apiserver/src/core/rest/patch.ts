// PATCH. The client sends only what it wants changed, and the server applies that to whatever is stored, so two writers
// of different fields never conflict. `kubectl apply` sends a patch too.
// Upstream's counterpart is k8s.io/apiserver/pkg/endpoints/handlers/patch.go.

import { cloneJson, fieldError, type KubeObject, notFound } from '@coracle/api';
import type { Kind } from '@coracle/kinds';
import { applyConfiguration, type Patch, parsePatch, recordUpdate } from '@coracle/schema';
import { negotiate } from '../read/presentation.ts';
import { type ClientCall, shapeFor, subjectOf } from '../request/call.ts';
import { booleanIn, refuseOptions } from '../request/options.ts';
import type { Reply } from '../request/request.ts';
import { complete } from '../write/decode.ts';
import { fieldWriter } from '../write/field-writer.ts';
import { write } from '../write/write.ts';
import { decodeOptionsFor, withWriteOptions } from '../write/write-options.ts';
import { creatingInstead } from './create.ts';
import { replyWith } from './reply.ts';
import { updating } from './update.ts';

export async function patch(plain: ClientCall): Promise<Reply> {
  const { kind, request, name } = plain;
  const presentation = negotiate(kind, request);
  const call = withWriteOptions(plain, 'PatchOptions');
  const writer = fieldWriter(call);
  const parsed = await readPatch(call, kind);
  const force = booleanIn(request.query, 'force') ?? false;
  const mayCreate = parsed.type === 'apply' && !call.subresource;

  const written = await write(call, async (old) => {
    if (!old && !mayCreate) throw notFound(subjectOf(kind), name);
    const draft = await patched(parsed, old, (configuration) =>
      applyConfiguration(configuration, old, { ...writer, force }, request),
    );
    await complete(call, kind, draft);
    if (parsed.type === 'classic') await recordUpdate(draft, old, writer, request);
    return old ? updating(call, draft, old) : creatingInstead(call, draft);
  });
  return replyWith(kind, presentation, written);
}

export async function readPatch({ request }: ClientCall, kind: Kind): Promise<Patch> {
  const { incoming, query } = request;
  const body = await request.readBody();
  const parsed = await parsePatch(body, incoming.headers['content-type'], shapeFor(kind), decodeOptionsFor(request));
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
